"""What is known about one action on one object: this search's attempts, and the like ones from memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tools.affordance.experience import Experience, setting_of, tip_frame
from tools.affordance.kernel import CLOUD_PITCH
from tools.affordance.learner import Pinch, Tip, Touch
from tools.affordance.predictor import Predictor
from tools.geometry.arc import Arc
from tools.geometry.cloud import downsample
from tools.geometry.pose import Array

RECALLED = 48  # attempts from memory that one search draws on
SHARPNESS = 6
SAME_PART = 0.88  # of the kernel: from here on a remembered motion is worth a try
MIRROR = np.diag([-1.0, 1, 1])

Recall = Callable[[Sequence[Array], int], list[Experience]]


@dataclass(frozen=True, eq=False)
class Advice:
    logit: float  # of success; 0 when nothing like it is known
    motion: Arc | None  # what last worked on a part like it


class Notebook:
    def __init__(self, recall: Recall = lambda subparts, count: [], keep: Callable[[Experience], None] | None = None):
        self._recall, self._keep = recall, keep
        self._recalled: list[Experience] | None = None
        self._own: list[Experience] = []
        self._predictor: Predictor | None = None

    def see(self, points: Array, tips: Sequence[Tip]) -> None:
        """The object's shape now. The first sight of it decides what is recalled."""
        self.cloud = downsample(points, CLOUD_PITCH)
        if self._recalled is None:
            self._recalled = self._recall(
                [setting_of(self.cloud, tip_frame(self.cloud, tip)) for tip in tips[:6]], RECALLED
            )

    @property
    def experiences(self) -> list[Experience]:
        return [*(self._recalled or []), *self._own]

    def note(self, pinch: Pinch, touch: Touch, gain: float) -> None:
        experience = Experience.of(self.cloud, pinch, touch, gain)
        if self._keep:
            self._keep(experience)
        if experience.telling:
            self._own, self._predictor = [*self._own, experience], None

    def advise(self, tips: Sequence[Tip]) -> list[Advice]:
        known = self.experiences
        if not known or not tips:
            return [Advice(0.0, None)] * len(tips)
        self._predictor = self._predictor or Predictor([e.setting for e in known], [e.worked for e in known], SHARPNESS)
        frames = [tip_frame(self.cloud, tip) for tip in tips]
        shapes = [setting_of(self.cloud, T) for T in frames]
        # A left-handed tap teaches as much as a right-handed one.
        likeness = np.stack(
            [self._predictor.likeness([shape @ side for shape in shapes]) for side in (np.eye(3), MIRROR)]
        )
        likeness[1] *= 0.94  # but of two mirror-image handles, the one that worked comes first
        logits, advice = self._predictor.logits(likeness.max(axis=0)), []
        for i, T in enumerate(frames):
            best, motion = likeness[:, i].max(axis=0) * [e.worked for e in known], None
            for j in np.flatnonzero(best > max(SAME_PART, best.max() - 0.03))[-1:]:
                side = MIRROR if likeness[1, i, j] > likeness[0, i, j] else np.eye(3)
                if arc := known[j].motion:  # that stroke may have stopped short; the next must leave room for it all
                    motion = replace(arc, length=arc.length / max(known[j].gain, 0.4)).rotated(T[:3, :3] @ side)
            advice.append(Advice(float(logits[i]), motion))
        return advice
