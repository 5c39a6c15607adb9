"""Learners of the user's own, in the one attempt loop."""

from collections.abc import Callable

from numpy.random import Generator

from tools.affordance.learner import Learner, Outcome, Pinch, Tip
from tools.affordance.tips import tip_at
from tools.cell.job import Job
from tools.errors import GaveUp
from tools.geometry.pose import Array

MOST_UNREACHED = 200  # contacts in a row. They cost no attempt, so nothing else would end the search


class Workpiece:
    """What a learner may know of the object. It follows the cameras, which look again when a part has moved."""

    def __init__(self, job: Job, propose: Callable[[Array], list[Tip]]) -> None:
        self._survey, self._propose = job.survey, propose
        self.action: str = job.action
        self.progress: float = job.judge.progress()  # before the first attempt
        self.rng: Generator = job.rng

    @property
    def points(self) -> Array:
        """(n, 3): its surface, in the world."""
        return self._survey.points

    @property
    def tips(self) -> list[Tip]:
        """The levers, knobs and handles that its shape suggests, the most promising first."""
        return list(self._propose(self.points))

    def tip_at(self, point: Array) -> Tip:
        """A place to grip, at the point of its surface that is nearest to `point` (3,)."""
        return tip_at(self.points, self.points[((self.points - point) ** 2).sum(axis=1).argmin()], promise=0.1)


MakeLearner = Callable[[Workpiece], Learner[Pinch]]


class Checked:
    """The user's learner, held to the interface."""

    def __init__(self, learner: Learner[Pinch]) -> None:
        if not all(callable(getattr(learner, name, None)) for name in ("ask", "tell")):
            raise GaveUp(f"a learner needs ask() and tell(contact, outcome), which {type(learner).__name__} lacks")
        self._learner, self._unreached = learner, 0

    def ask(self) -> Pinch | None:
        if self._unreached >= MOST_UNREACHED:
            raise GaveUp(f"the learner asked for {MOST_UNREACHED} contacts in a row that I can't reach")
        contact = self._learner.ask()
        if contact is not None and not (isinstance(contact, Pinch) and isinstance(contact.tip, Tip)):
            raise GaveUp(f"the learner's ask() must return Pinch(tip) or None, not this {type(contact).__name__}")
        return contact

    def tell(self, contact: Pinch, outcome: Outcome | None) -> None:
        self._unreached = 0 if outcome else self._unreached + 1
        self._learner.tell(contact, outcome)
