"""The one attempt loop: ask, plan, move, judge, tell."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from tools.affordance.learner import Contact, Learner, Outcome, Touch
from tools.motion.arm import Arm
from tools.skills.grasp import Approach
from tools.skills.judge import SUCCESS, Episodes, Judge

Tried = TypeVar("Tried", contravariant=True)
SETTLE = 0.5  # s after the retreat, in which a sprung part shows itself


class Skill(Protocol[Tried]):
    def plan(self, contact: Tried) -> Approach | None:
        """How to get there, if the arm can. Nothing moves."""
        ...

    def perform(self, contact: Tried, approach: Approach) -> Touch:
        """One approach, one contact and one retreat."""
        ...


@dataclass(frozen=True, eq=False)
class Attempt(Generic[Contact]):
    contact: Contact
    outcome: Outcome
    progress: float

    @property
    def success(self) -> bool:
        return self.progress > SUCCESS


def attempts(
    arm: Arm,
    learner: Learner[Contact],
    skill: Skill[Contact],
    judge: Judge,
    on_start: Callable[[], None],
    episodes: Episodes | None = None,
) -> Iterator[Attempt[Contact]]:
    """Yields each attempt for as long as the learner has ideas. The world is reset between them only with `episodes`."""
    while (contact := learner.ask()) is not None:
        if episodes:
            episodes.reset()
            arm.sync()
        arm.wait(0.02)  # a stop must get through even while no contact can be reached
        approach = skill.plan(contact)
        if approach is None:
            learner.tell(contact, None)
            continue
        on_start()
        touch = skill.perform(contact, approach)
        arm.wait(SETTLE)
        progress = judge.progress()
        outcome = Outcome(episodes.episode_return() if episodes else progress, touch)
        learner.tell(contact, outcome)
        yield Attempt(contact, outcome, progress)
