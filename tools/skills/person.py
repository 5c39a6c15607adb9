"""The person beside a real arm: their consent to move, and their word on how it went. No model speaks for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from tools.errors import Stopped
from tools.geometry.pose import Array

MOST_AT_ONCE = 10  # attempts
SAME_CONTACT = 0.025  # m


@dataclass(frozen=True)
class Approval:
    """What the arm would like to do. Answer True for one attempt, a number for that many at most, or False."""

    text: str
    picture: Image.Image | None = None  # the camera's view, with the contact marked
    contact: tuple[float, ...] | None = None  # m, in the axes of the arm's base


Approve = Callable[[Approval], bool | int]
Ask = Callable[[str], float | None]  # 1 for yes, 0.5 for partly, 0 for no; None if nobody answers


class Consent:
    """Lasts for one action. `show` marks a point in the camera's picture."""

    def __init__(self, approve: Approve, show: Callable[[Array | None], Image.Image | None]) -> None:
        self._approve, self._show = approve, show
        self.begin("move")

    def begin(self, intent: str) -> None:
        self._intent, self._granted, self._attempts, self._several = intent, False, 0, False
        self.first: str | None = None  # what has to be done before that
        self._contact: Array | None = None

    def expect(self, contact: Array) -> None:
        """Where the first attempt will likely be, for when the arm has to move before it knows for sure."""
        self._contact, self.first = self._contact if self._granted else contact, None

    def lapse(self) -> bool:
        """Ends an approval that showed no contact. True if there was one."""
        lapsed = self._granted and self._contact is None
        self._granted &= not lapsed
        return lapsed

    def to_move(self) -> None:
        if not self._granted:
            where = "" if self._contact is None else ", take a closer look, and touch it at the mark"
            self._ask(f"May I move the arm, to {self.first or self._intent + where}?")

    def to_open(self) -> None:
        self._ask("My fingers hold something that I don't know of. Please take hold of it. May I open them?")

    def to_touch(self, contact: Array, counts: bool) -> None:
        """An approval of one attempt holds only for the contact that was shown."""
        shown = self._contact is not None and np.linalg.norm(contact - self._contact) < SAME_CONTACT
        if not (self._several and (self._attempts or not counts)) and not (self._attempts and shown):
            self._contact = contact
            self._ask(f"May I make an attempt to {self._intent}, with my hand at the mark?")
        self._attempts -= counts or not self._several

    def _ask(self, text: str) -> None:
        asked = Approval(text, self._show(self._contact))
        answer = self._approve(
            asked if self._contact is None else replace(asked, contact=tuple(self._contact.round(3).tolist()))
        )
        if not isinstance(answer, int | np.integer | np.bool_) or answer < 1:  # the text "no" is truthy
            raise Stopped("you did not approve the motion")
        attempts = 0 if self._contact is None else min(int(answer), MOST_AT_ONCE)  # none without a contact shown
        self._granted, self._attempts, self._several, self.first = True, attempts, attempts > 1, None
