"""Who says how an attempt went."""

from dataclasses import dataclass
from typing import Protocol

from tools.geometry.pose import Array

SUCCESS = 0.9  # progress past this is done


class Judge(Protocol):
    name: str  # every result states it

    def progress(self) -> float:
        """How far one action on one object has come, from 0 to 1. Read once the hand has let go."""
        ...

    def remarks(self) -> dict[str, int]:
        """Counts of balls for the person: `spilled` and, of a pour, `balls` and `left`. No learner hears of them."""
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

    def judge(self, name: str, action: str, points: Array, target: tuple[str, Array] | None = None) -> Judge: ...

    def resets(self) -> Resets: ...

    def episodes(self, name: str, action: str, points: Array, dense: bool) -> Episodes: ...


@dataclass
class Told:
    """A judge that measures nothing itself, and is told the outcome."""

    name: str
    value: float = 0.0

    def progress(self) -> float:
        return self.value

    def remarks(self) -> dict[str, int]:
        return {}
