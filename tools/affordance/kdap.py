"""K-DAP as published: try the frame whose subpart is most likely to afford the action, and learn from the outcome."""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from tools.affordance.demonstrations import demonstration
from tools.affordance.experience import Experience
from tools.affordance.frames import FLIPS, FrameScorer, principal_frames
from tools.affordance.kernel import subpart
from tools.affordance.learner import Outcome, Pinch
from tools.affordance.notebook import Notebook
from tools.affordance.tips import tip_at
from tools.geometry.arc import Arc
from tools.geometry.cloud import near
from tools.geometry.pose import UP, Array, frame, pose


class KDAP:
    """A frame has z along the part and y along the motion. `progress` is the Judge's reading at the start."""

    def __init__(
        self, points: Array, action: str, rng: Generator, progress: float = 0.0, notebook: Notebook | None = None
    ) -> None:
        self._rng, self._progress, self._notebook = rng, progress, notebook or Notebook()
        self._shown = demonstration(action)
        self._out_of_reach: list[Array] = []
        self._stuck: list[Experience] = []
        self.see(points)

    def see(self, points: Array) -> None:
        self._points = points
        self._notebook.see(points, [tip_at(points, at, 0) for at in self._rng.choice(points, 6)])
        self._frames = principal_frames(self._notebook.cloud)
        self._scores: Array | None = None

    def prospects(self) -> tuple[Array, Array]:
        """Places (n, 3), and the probability of success (n,) at each."""
        return self._frames[:, :3, 3], expit(self._score_frames().max(axis=1))

    def ask(self) -> Pinch | None:
        scores = self._score_frames().copy()
        if self._out_of_reach:
            scores[near(self._frames[:, :3, 3], np.array(self._out_of_reach), 0.02)] = -np.inf
        best, flip = np.unravel_index(scores.argmax(), scores.shape)
        if not np.isfinite(scores[best, flip]):
            return None
        self._origin = self._frames[best, :3, 3]
        self._frame = T = self._scorer.refine(
            self._notebook.cloud, self._frames[best] @ pose(rotation=FLIPS[flip]), self._rng
        )
        on_surface = self._points[np.linalg.norm(self._points - T[:3, 3], axis=1).argmin()]
        return Pinch(tip_at(self._points, on_surface, 1.0, T[:3, 2]), "replay", Arc.straight(T[:3, 1], 0.05))

    def tell(self, contact: Pinch, outcome: Outcome | None) -> None:
        if outcome is None:
            self._out_of_reach.append(self._origin)
            return
        gain, self._progress = outcome.score - self._progress, outcome.score
        self._notebook.note(contact, outcome.touch, gain)
        if outcome.touch.motion is None:  # the notebook has no direction for it, but it is a failure of this frame
            self._stuck.append(Experience(subpart(self._notebook.cloud, self._frame), None, 0.0, True))
        self._scores = None

    def _score_frames(self) -> Array:
        """Logits (frames, flips)."""
        if self._scores is None:
            moved = [_along_motion(each, each.motion) for each in self._notebook.experiences if each.motion]
            known = [self._shown, *moved, *self._stuck]
            self._scorer = FrameScorer(known)
            self._scores = self._scorer.logits(self._notebook.cloud, self._frames, FLIPS)
        return self._scores


def _along_motion(experience: Experience, motion: Arc) -> Experience:
    turned = experience.shape @ frame(UP, motion.heading + np.array([0, 1e-6, 0]))
    return Experience(turned, None, experience.gain, True)
