"""Finds a demonstrated subpart on a new object, and learns from how the attempts at it go."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from tools.affordance.experience import Experience
from tools.affordance.frames import FLIPS, UNTURNED, FrameScorer, principal_frame, principal_frames
from tools.affordance.kernel import CLOUD_PITCH, subpart
from tools.affordance.learner import Outcome
from tools.affordance.notebook import Recall
from tools.geometry.cloud import downsample
from tools.geometry.pose import Array, pose

RECALLED = 20
SHARPNESS = 4  # so that a failure speaks only for parts very like it, and is not drowned by the demonstration
TRUST = (2.0, 5.0)  # the most that experience may add to the log of a shape's promise, and take from it
SAME_PLACE = 0.015  # m
MOST_ASKED = 120  # of one view of the object


@dataclass(frozen=True, eq=False)
class Proposals:
    frames: Array  # (n, 4, 4)
    promise: Array  # (n,) 0 to 1, from shape alone


class SubpartSearch:
    """An ask-and-tell learner whose contacts are frames (4, 4). `shown` is the demonstration's subpart.

    Without `keep` it learns nothing, and only avoids what it has tried on this view.
    """

    def __init__(self, shown: Array, rng: Generator, recall: Recall, keep: Callable[[Experience], None] | None) -> None:
        self._shown, self._rng, self._recall, self._keep = shown, rng, recall, keep
        self._known: list[Experience] = []
        self.has_seen = False

    def see(self, points: Array, proposals: Proposals | None) -> None:
        """The object as it is now. With no proposals, every frame is one, as in the paper."""
        self._cloud, self._refining = downsample(points, CLOUD_PITCH), proposals is None
        if proposals is None:
            origins = principal_frames(self._cloud)
            self._turns = FLIPS @ principal_frame(self._shown, np.zeros(3))[:3, :3].T
            proposals = Proposals(origins, np.ones(len(origins)))
        else:
            self._turns = UNTURNED
        self._origins = proposals.frames
        self.frames = (proposals.frames[:, None] @ pose(rotation=self._turns)).reshape(-1, 4, 4)
        self._prior = np.repeat(np.log(proposals.promise + 1e-9), len(self._turns))
        if not self._known:
            best = [subpart(self._cloud, T) for T in proposals.frames[np.argsort(-proposals.promise)[:40:8]]]
            recalled = self._recall([self._shown, *best], RECALLED) if self._keep else []
            self._known = [Experience(self._shown, None, 1.0, True), *recalled]
        self._logits: Array | None = None
        self.has_seen = True
        self.reconsider()

    def reconsider(self) -> None:
        """What was out of reach may no longer be."""
        self._open, self._asked = np.ones(len(self.frames), bool), 0

    def prospects(self) -> tuple[Array, Array]:
        """Places (n, 3), and the probability of success (n,) at each."""
        return self.frames[:, :3, 3], expit(self._scores())

    def favourites(self, count: int) -> Array:
        """The best frames at different places. Nothing is asked for."""
        order, chosen = np.argsort(-self._ranks()), list[int]()
        while len(order) and len(chosen) < count:
            chosen.append(order[0])
            order = order[~_alike(self.frames[order], self.frames[order[0]], 0.03, 0.7)]
        return self.frames[chosen]

    def merit(self, T: Array) -> float:
        """From 0 to 1, of one of the proposed frames."""
        return float(expit(self._ranks()[np.abs(self.frames - T).sum(axis=(1, 2)).argmin()]))

    def ask(self) -> Array | None:
        if not self._open.any() or self._asked == MOST_ASKED:
            return None
        T = self.frames[np.where(self._open, self._ranks(), -np.inf).argmax()]
        self._open &= ~_alike(self.frames, T, SAME_PLACE, 0.95)
        self._asked += 1
        return self._scorer.refine(self._cloud, T, self._rng) if self._refining else T

    def tell(self, contact: Array, outcome: Outcome | bool | None) -> None:
        if outcome is not None and self._keep:
            worked = outcome if isinstance(outcome, bool) else outcome.score > 0.9
            self._known.append(experience_at(self._cloud, contact, worked))
            self._keep(self._known[-1])
            self._logits = None

    def _ranks(self) -> Array:
        sway = np.tanh(self._scores())
        return self._prior + sway * np.where(sway > 0, *TRUST)

    def _scores(self) -> Array:
        if self._logits is None:
            self._scorer = FrameScorer(self._known, 1 if self._refining else SHARPNESS)
            self._logits = self._scorer.logits(self._cloud, self._origins, self._turns).ravel()
        return self._logits


def experience_at(cloud: Array, T_world_frame: Array, worked: bool) -> Experience:
    shape = subpart(cloud, T_world_frame)
    return Experience(shape, None, float(worked), True, setting=shape)


def _alike(frames: Array, T: Array, distance: float, cosine: float) -> np.ndarray:
    same_axes: Sequence[Array] = [np.abs(frames[:, :3, 1] @ T[:3, 1]), frames[:, :3, 2] @ T[:3, 2]]
    return (np.linalg.norm(frames[:, :3, 3] - T[:3, 3], axis=1) < distance) & (np.min(same_axes, axis=0) > cosine)
