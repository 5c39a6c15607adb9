"""Who says how an attempt went."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from tools.affordance.learner import Touch
from tools.errors import GaveUp
from tools.geometry.pose import Array

SUCCESS = 0.9  # progress past this is done
SENSES = "camera and the arm's forces"  # the name of a real cell's judge

Hear = Callable[[float, str], None]  # an answer from 0 to 1, and whose it is
Witness = Callable[[str, Hear, bool], None]  # puts a question; the last says that the arm felt an end stop


class Unsure(GaveUp):
    """Only the person can tell, and they are not there to ask. `hearers` wait for their next words."""

    def __init__(self, question: str, hear: Hear) -> None:
        super().__init__("I can't tell by myself whether that worked")
        self.question, self.hearers = question, [hear]


class Judge(Protocol):
    name: str  # every result states it
    sure: bool  # False while it has nothing to go by

    def progress(self) -> float:
        """How far one action on one object has come, from 0 to 1. Read once the hand has let go."""
        ...

    def remarks(self) -> dict[str, int]:
        """Counts of balls for the person: `spilled` and, of a pour, `balls` and `left`. No learner hears of them."""
        ...

    def check(self) -> None:
        """The arm is out of the way, before the first attempt or after a success. This may ask the person."""
        ...

    def attempted(self, touch: Touch) -> None:
        """What the arm felt in the attempt that has just ended. This may ask the person."""
        ...

    def overrule(self) -> None:
        """The person says that its verdict was wrong."""
        ...


class Resets(Protocol):
    """Practice with resets, which only a simulator can offer."""

    def reset(self) -> None:
        """Put the world back as it was when practice began, and start an episode."""
        ...

    def close(self) -> None:
        """Put the world back for good."""
        ...


class Episodes(Resets, Protocol):
    def episode_return(self) -> float: ...


class Referee(Protocol):
    """Supplies judges. `name` is what the person asked for, and `points` (n, 3) what the camera took for it."""

    can_reset: bool

    def judge(self, name: str, action: str, points: Array, target: tuple[str, Array] | None = None) -> Judge: ...

    def resets(self) -> Resets: ...

    def episodes(self, name: str, action: str, points: Array, dense: bool) -> Episodes: ...


@dataclass
class Told:
    """A judge that measures nothing itself, and is told the outcome."""

    name: str
    value: float = 0.0
    sure: bool = True

    def progress(self) -> float:
        return self.value

    def remarks(self) -> dict[str, int]:
        return {}

    def check(self) -> None:
        """There is nothing to look at."""

    def attempted(self, touch: Touch) -> None:
        """It goes by what it is told."""

    def overrule(self) -> None:
        """It keeps nothing."""
