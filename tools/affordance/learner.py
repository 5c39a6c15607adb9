"""What learners are asked for and told. They never touch a robot."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

from tools.geometry.pose import Array

Contact = TypeVar("Contact")


@dataclass(frozen=True, eq=False)
class Touch:
    """What the arm itself felt in one attempt."""

    note: str  # for the person watching
    T_world_hand: Array | None = None  # where it let go; None if it never got hold
    heading: Array | None = None  # (3,) the way the part was last moving; None if it wasn't followed
    travel: float = 0.0  # m that the part was followed
    loose: tuple[Array, ...] = ()  # directions in which it gave but wasn't followed


@dataclass(frozen=True, eq=False)
class Outcome:
    score: float  # the Judge's one number; more is better
    touch: Touch


class Learner(Protocol[Contact]):
    def ask(self) -> Contact | None:
        """The next contact to try, or None when there is nothing left."""
        ...

    def tell(self, contact: Contact, outcome: Outcome | None) -> None:
        """How it went. None means that the arm can't get there, so it was not tried."""
        ...
