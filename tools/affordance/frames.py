"""K-DAP's search over an object's frames: how likely the subpart at each is to afford an action."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from tools.affordance.experience import Experience
from tools.affordance.kernel import features, subpart, weights
from tools.affordance.predictor import Predictor
from tools.geometry.cloud import thin_out
from tools.geometry.pose import UP, Array, exp, frame, pose

MOST_FRAMES = 1200
# Principal axes have no sign, and the two lesser ones of a rod no order.
FLIPS = np.array(
    [exp(UP * np.pi * turns / 2) @ over for turns in range(4) for over in (np.eye(3), np.diag([1, -1, -1]))]
)
UNTURNED = np.eye(3)[None]


class FrameScorer:
    def __init__(self, known: Sequence[Experience], sharpness: int = 1) -> None:
        self._shapes, self._sharpness = [each.shape for each in known], sharpness
        self.predictor = Predictor(self._shapes, [each.worked for each in known], sharpness)

    def logits(self, cloud: Array, frames: Array, turns: Array = UNTURNED) -> Array:
        """(frames, turns): of success at each frame (4, 4), turned about its own axes by each rotation (3, 3)."""
        if self._sharpness > 1:
            shapes = [subpart(cloud, T) @ turn for T in frames for turn in turns]
            return self.predictor.logits(self.predictor.likeness(shapes)).reshape(len(frames), len(turns))
        scale, v = self.predictor.scale, self.predictor.v.astype(np.float32)
        # The logit is linear in the features, so the stored subparts fold into one vector for each turn.
        folded = np.array([v @ features([shape @ turn.T for shape in self._shapes], scale) for turn in turns])
        batches = np.array_split(frames, len(frames) // 100 + 1)
        return np.concatenate([features([subpart(cloud, T) for T in batch], scale) @ folded.T for batch in batches])

    def refine(self, cloud: Array, T: Array, rng: Generator) -> Array:
        """Stochastic local search, with steps that shrink."""
        for size in (1.0, 0.6, 0.3):
            steps = rng.normal(size=(2, 15, 3)) * size
            tries = np.r_[[T], T @ pose(0.003 * steps[0], exp(0.15 * steps[1]))]
            T = tries[self.predictor.logits(self.predictor.likeness([subpart(cloud, each) for each in tries])).argmax()]
        return T


def principal_frames(cloud: Array) -> Array:
    """(n, 4, 4): a frame at every point. On something as large as a cabinet, at every few."""
    return np.array([principal_frame(cloud, origin) for origin in thin_out(cloud, MOST_FRAMES)])


def principal_frame(cloud: Array, origin: Array) -> Array:
    """Turned to the principal axes of the weighted cloud, with z along the greatest."""
    offsets = subpart(cloud, pose(origin))
    weight = weights(offsets)
    centred = offsets - np.average(offsets, axis=0, weights=weight)
    axes = np.linalg.eigh(centred.T * weight @ centred)[1]
    return pose(origin, frame(axes[:, 2], axes[:, 1]))
