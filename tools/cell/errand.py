"""One `act`, from the first look to the last measurement."""

import time
from dataclasses import dataclass
from functools import partial

from tools.cell.workplace import Workplace
from tools.errors import GaveUp, SetupError, Stopped
from tools.events import Attempted, Result
from tools.perception.choosing import Ambiguous
from tools.skills.attempts import Attempt, AttemptLoop
from tools.skills.judge import SUCCESS, Hear, Judge, Unsure


@dataclass(frozen=True)
class Order:
    """What was asked for, by its own names."""

    object: str | None
    action: str
    target: str | None = None
    method: str = "auto"
    max_attempts: int = 40
    at: tuple[float, float] | None = None  # x and y on the table, to place at
    which: tuple[str, ...] = ()  # words that choose among several of the object's name
    target_which: tuple[str, ...] = ()


class Errand:
    """Subclasses do the work, and set `judge` and `loop` as soon as they have found the object."""

    def __init__(self, place: Workplace, order: Order) -> None:
        self.place, self.order = place, order
        self.judge: Judge | None = None
        self.loop: AttemptLoop | None = None
        self.notes: Result = {}  # whatever else the result should say

    @property
    def attempts(self) -> int:
        return self.loop.count if self.loop else 0

    @property
    def exhausted(self) -> bool:
        return self.attempts >= self.order.max_attempts

    def work(self) -> None:
        """Raises `GaveUp` with the reason, where there is more to say than that nothing worked."""
        raise NotImplementedError

    def run(self) -> Result:
        place, order, reason = self.place, self.order, None
        began, place.arm.peak_force, place.unsaved = place.arm.robot.state().time, 0.0, None
        started = time.time()
        try:
            self.work()
        except (GaveUp, Stopped) as error:
            reason = str(error)
            self.notes |= {"needs_choice": error.name} if isinstance(error, Ambiguous) else {}
            if isinstance(error, Stopped) and place.consent:  # a real cell has not measured what was cut short
                self.judge = None
            if isinstance(error, Unsure):
                self.notes |= {"needs_verdict": True, "question": error.question}
                place.awaiting = order.action, partial(_pass_on, error.hearers)
        except SetupError as error:
            if not self.attempts:
                raise
            reason = f"I could not go on ({str(error).rstrip('.')})"  # the arm has moved, and that must still be told
        try:
            progress = self.judge.progress() if self.judge else 0.0
        except Stopped as error:  # its camera has failed
            progress, reason, self.judge = 0.0, reason or f"I can't measure the outcome, as {error}", None
        # A stopped hand may still be holding the part, and only a part that stays put counts.
        success = progress > SUCCESS and not reason
        if success and place.consent and self.judge:
            place.awaiting = order.action, partial(self._overrule, self.judge, started)
        result = {
            "success": success,
            "object": order.object,
            "action": order.action,
            "target": order.target,
            "method": order.method,
            "attempts": self.attempts,
            "progress": round(progress, 3),
            "robot_seconds": round(place.arm.robot.state().time - began, 1),
            "peak_force": round(place.arm.peak_force, 1),
            "judge": self.judge.name if self.judge else None,
            "reason": None if success else reason or self._why_not(progress),
            "holding": place.holding,
            "not_remembered": place.unsaved,
            **(self.judge.remarks() if self.judge else {}),
            **self.notes,
        }
        return {key: value for key, value in result.items() if value is not None}

    def clear_away(self) -> None:
        if name := self.place.clear_away():
            self.notes["put_down"] = name
        self.place.end_preparation()

    def announce(self, attempt: Attempt) -> None:
        self.place.emit(
            Attempted(self.attempts, self.order.max_attempts, attempt.progress, attempt.success, attempt.note)
        )

    def _overrule(self, judge: Judge, since: float, answer: float) -> None:
        if answer < SUCCESS:
            judge.overrule()
            self.place.known.pop(str(self.order.object), None)
            self.place.memory.overrule(str(self.order.object), self.order.action, since)

    def _why_not(self, progress: float) -> str:
        if self.attempts == 0:
            return "I can't reach any part of it"
        outcome = (
            "nothing that I tried made any progress" if progress < 0.05 else f"it got only {progress:.0%} of the way"
        )
        return outcome if self.exhausted else f"{outcome}, and I have no places left to try"


def _pass_on(hearers: list[Hear], answer: float) -> None:
    for hear in hearers:
        hear(float(answer), "person")
