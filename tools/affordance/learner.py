"""What learners are asked for and told. They never touch a robot."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic, Literal, Protocol, TypeVar

import numpy as np

from tools.geometry.arc import Arc
from tools.geometry.pose import Array

Contact = TypeVar("Contact")

PITCH = 0.003  # m between the points of an object's cloud
CHANGE = 0.03  # of progress: less is noise


@dataclass(frozen=True, eq=False)
class Tip:
    """A place where fingers could close."""

    point: Array  # (3,) the middle of the branch where it should be gripped
    outward: Array  # (3,) unit, along the branch toward its end
    section: Array  # (n, 3) the surface around `point`, relative to it
    promise: float  # 0 to 1, from shape alone
    guesses: tuple[Arc, ...] = ()  # ways in which such a part tends to move
    part: Array = field(default_factory=lambda: np.zeros((0, 3)))  # (n, 3) the surface that would move with it

    def rotated(self, rotation: Array) -> "Tip":
        point, outward, section, part = (
            each @ rotation.T for each in (self.point, self.outward, self.section, self.part)
        )
        return Tip(
            point, outward, section, self.promise, tuple(guess.rotated(rotation) for guess in self.guesses), part
        )


@dataclass(frozen=True, eq=False)
class Pinch:
    """Grip a tip and move it.

    To `feel` is to probe for the way out of an end stop, and only to `replay` is never to probe. The others try
    `motion` first, and probe if it is blocked.
    """

    tip: Tip
    purpose: Literal["feel", "push", "go_on", "put_back", "replay"] = "feel"
    motion: Arc | None = None  # when feeling, only a hint
    tries: int = 0  # earlier ones at the same thing; the arm grips another way and pushes harder
    stiff: Array | None = None  # a direction that needs all the arm's strength
    T_world_hand: Array | None = None  # a grip that held here before


@dataclass(frozen=True, eq=False)
class Touch:
    """What the arm itself felt in one attempt."""

    note: str  # for the person watching
    T_world_hand: Array | None = None  # where it let go; None if it never got hold
    motion: Arc | None = None  # how far the part was followed, if at all
    width: float = 0.0  # m between the pads
    loose: tuple[Array, ...] = ()  # directions in which it gave but wasn't followed
    at_stop: bool = False  # the part resisted the full effort, where it was left
    sprang: bool = False  # it drew the hand back when the arm relaxed
    puts_back: bool = False

    @property
    def travel(self) -> float:
        return self.motion.length if self.motion else 0.0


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


class InOrder(Generic[Contact]):
    """For where there is nothing to learn: the contacts as they are given."""

    def __init__(self, contacts: Iterable[Contact]) -> None:
        self._contacts = iter(contacts)

    def ask(self) -> Contact | None:
        return next(self._contacts, None)

    def tell(self, contact: Contact, outcome: Outcome | None) -> None:
        """The order stands."""
