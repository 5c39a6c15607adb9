"""The default search: pinch the most promising tip, feel which way it gives, and act on what that did."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from tools.affordance.learner import Outcome, Touch
from tools.affordance.tips import Tip, find_tips, tip_at
from tools.geometry.pose import Array

SAME_PLACE = 0.02  # m
CHANGE = 0.03  # of progress: less is noise
SPARE_PLACES = 12


@dataclass(frozen=True, eq=False)
class Pinch:
    tip: Tip
    purpose: Literal["feel", "push", "go_on", "put_back"] = "feel"
    heading: Array | None = None  # the way to move it; None to feel for one
    travel: float = np.inf  # m at most
    tries: int = 0  # earlier ones at the same thing; the arm grips another way and pushes harder
    stiff: Array | None = None  # a direction that needs all the arm's strength
    T_world_hand: Array | None = None  # a grip that held here before


class TipSearch:
    """Keeps a queue of pinches, best first. `progress` is the Judge's reading before the first attempt.

    `undo` is the touch that last did the opposite action on this object; reversing it is tried first.
    """

    def __init__(self, points: Array, rng: Generator, progress: float, undo: Touch | None = None) -> None:
        self._progress, self._began_half_open = progress, progress > CHANGE
        self.helpful: Touch | None = None  # the last touch that made progress
        self.see(points)
        spare = [tip_at(points, at, 0.002) for at in rng.choice(points, SPARE_PLACES)]
        self._queue = [(tip.promise, Pinch(tip)) for tip in [*self._tips, *spare]]
        if undo:
            self._follow_up(undo, "go_on", -1)

    def see(self, points: Array) -> None:
        """The object's shape now."""
        self._points, self._tips = points, find_tips(points)

    def prospects(self) -> tuple[Array, Array]:
        """The places (n, 3) still to try, and the priority (n,) of each."""
        return np.array([pinch.tip.point for _, pinch in self._queue]), np.array([rank for rank, _ in self._queue])

    def ask(self) -> Pinch | None:
        if not self._queue:
            return None
        best = max(range(len(self._queue)), key=lambda i: self._queue[i][0])
        pinch = self._queue.pop(best)[1]
        return replace(pinch, tip=self._where_now(pinch.tip))

    def tell(self, contact: Pinch, outcome: Outcome | None) -> None:
        if outcome is None:
            return
        touch, gain = outcome.touch, outcome.score - self._progress
        self._progress = outcome.score
        if touch.heading is not None and gain > CHANGE:
            self.helpful = touch
            self._follow_up(touch, "go_on", 1)
        elif contact.purpose == "put_back":
            left = contact.travel - touch.travel
            if left > 0.015 and contact.tries < 2:
                self._follow_up(touch, "put_back", 1, left, contact)
        elif touch.heading is not None and (gain < -CHANGE or touch.travel > 0.01):
            self._follow_up(touch, "put_back", -1, touch.travel)
            self._try_again_later(contact, touch)
        else:
            self._try_again_later(contact, touch)

    def _follow_up(
        self, touch: Touch, purpose: Literal["go_on", "put_back"], sense: int, travel: float = np.inf,
        earlier: Pinch | None = None,
    ) -> None:  # fmt: skip
        """Take hold again where `touch` let go, and move on (`sense` 1) or back (-1)."""
        tries = earlier.tries + 1 if earlier else 0
        if touch.T_world_hand is None or touch.heading is None:
            self._queue += [(2.0, replace(earlier, tries=tries))] if earlier else []
            return
        held = touch.T_world_hand
        tip = Tip(held[:3, 3], held[:3, 2], np.zeros((1, 3)), 1.0)
        stiff = touch.heading if touch.travel < 0.01 else None
        pinch = Pinch(tip, purpose, sense * touch.heading, travel, tries, stiff, held if sense < 0 else None)
        self._queue.append((2.0, pinch))

    def _try_again_later(self, pinch: Pinch, touch: Touch) -> None:
        promise = pinch.tip.promise
        # A part that gives both ways is a spout or a mixer, unless the valve stands half open.
        for heading in touch.loose if pinch.tries == 0 else ():
            self._queue.append((promise * (0.9 if self._began_half_open else 0.05), Pinch(pinch.tip, "push", heading)))
        if pinch.purpose == "go_on" and pinch.tries < 3:
            self._queue.append((1.5, replace(pinch, tries=pinch.tries + 1, stiff=pinch.heading, T_world_hand=None)))
        elif pinch.purpose != "push" and pinch.tries < 3 and promise > 0.01:
            stiff = np.cross(pinch.tip.outward, touch.loose[0]) if len(touch.loose) == 2 else None
            again = Pinch(pinch.tip, tries=pinch.tries + 1, stiff=stiff)
            self._queue.append((promise * 0.3**again.tries, again))

    def _where_now(self, tip: Tip) -> Tip:
        gaps = [np.linalg.norm(other.point - tip.point) for other in self._tips]
        if gaps and min(gaps) < SAME_PLACE:
            return replace(self._tips[int(np.argmin(gaps))], promise=tip.promise)
        nearest = self._points[np.linalg.norm(self._points - tip.point, axis=1).argmin()]
        return tip_at(self._points, nearest, tip.promise)
