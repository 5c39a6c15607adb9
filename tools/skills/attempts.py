"""The one attempt loop: ask, plan, move, judge, tell."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from tools.affordance.learner import Contact, Learner, Outcome, Touch
from tools.motion.arm import Arm
from tools.skills.judge import SUCCESS, Episodes, Judge, Unsure
from tools.skills.person import Consent

Tried = TypeVar("Tried", contravariant=True)
Plan = TypeVar("Plan")
SETTLE = 0.5  # s after the retreat, in which a sprung part shows itself


class Skill(Protocol[Tried, Plan]):
    def plan(self, contact: Tried) -> Plan | None:
        """How to get there, if the arm can. Nothing moves."""
        ...

    def perform(self, contact: Tried, approach: Plan) -> Touch:
        """One approach, one contact and one retreat."""
        ...


@dataclass(frozen=True, eq=False)
class Attempt:
    outcome: Outcome
    progress: float

    @property
    def success(self) -> bool:
        return self.progress > SUCCESS

    @property
    def note(self) -> str:
        return self.outcome.touch.note


class AttemptLoop:
    """`count` is the attempts begun, one that was stopped included. A contact that can't be reached costs none."""

    def __init__(self, arm: Arm, judge: Judge, on_start: Callable[[int], None], consent: Consent | None) -> None:
        self._arm, self.judge, self._on_start, self._consent = arm, judge, on_start, consent
        self.count = 0
        self.goes_on = False  # the last attempt's hand is still on the object, and the next motion belongs to it
        self.on_planned: Callable[[Any], None] | None = None  # hears of each contact that is about to be tried

    def run(
        self, learner: Learner[Contact], skill: Skill[Contact, Any], episodes: Episodes | None = None
    ) -> Iterator[Attempt]:
        """Attempts for as long as the learner has ideas. Only with `episodes` is the world reset between them."""
        while (contact := learner.ask()) is not None:
            try:
                attempt = self.once(contact, skill, episodes)
            except Unsure as unsure:
                unsure.hearers.append(partial(self._tell_late, learner, contact))
                raise
            learner.tell(contact, attempt.outcome if attempt else None)
            if attempt:
                yield attempt

    def once(self, contact: Contact, skill: Skill[Contact, Any], episodes: Episodes | None = None) -> Attempt | None:
        if episodes:
            episodes.reset()
            self._arm.sync()
        self._arm.wait(0.02)  # a stop must get through even while no contact can be reached
        approach = skill.plan(contact)
        if approach is None:
            return None
        if self.on_planned:
            self.on_planned(contact)
        if self._consent:
            self._consent.to_touch(approach.T_world_hand[:3, 3], counts=not self.goes_on)
        self.count, self.goes_on = self.count + (not self.goes_on), False
        self._on_start(self.count)
        touch = self._touch = skill.perform(contact, approach)
        self._arm.wait(SETTLE)
        self.judge.attempted(touch)
        progress = self.judge.progress()
        return Attempt(Outcome(episodes.episode_return() if episodes else progress, touch), progress)

    def _tell_late(self, learner: Learner[Contact], contact: Contact, answer: float, by: str) -> None:
        learner.tell(contact, Outcome(self.judge.progress(), self._touch))
