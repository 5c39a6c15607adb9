"""The default search. Shape proposes contacts, K-DAP ranks them, and CEM refines one that nearly worked."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from tools.affordance.cem import CrossEntropy
from tools.affordance.learner import CHANGE, Outcome, Pinch, Tip, Touch
from tools.affordance.notebook import Notebook
from tools.affordance.tips import tip_at
from tools.geometry.arc import Arc
from tools.geometry.pose import Array, unit

INGREDIENTS = ("shape", "feel", "kdap", "cem", "wrist", "put_back")  # benchmarks leave each out in turn
SAME_PLACE = 0.02  # m
SPARE_PLACES, RETRIES = 12, 4
URGENT = 1000.0  # the rank of finishing what was begun
TRUST = 2.5  # the most that experience may add to or take from the log of a rank, so that a stale one is overruled


@dataclass(frozen=True, eq=False)
class _Lead:
    rank: float
    pinch: Pinch
    refiner: CrossEntropy | None = None  # over small shifts of the grip
    untried: bool = False  # a tip as it was last seen; a better look replaces it


class Search:
    """`propose` turns an object's cloud into tips, and `progress` is the Judge's reading before the first attempt.

    `undo` is the touch that last did the opposite action on this object; reversing it is tried first.
    """

    def __init__(
        self,
        points: Array,
        propose: Callable[[Array], list[Tip]],
        notebook: Notebook,
        rng: Generator,
        progress: float,
        undo: Touch | None = None,
        without: str | None = None,
    ) -> None:
        self._propose, self._notebook, self._rng, self._without = propose, notebook, rng, without
        self._half_open = progress > CHANGE
        self.helpful: Touch | None = None  # the last touch that made progress
        self._leads: list[_Lead] = []
        self._tried: list[Array] = []
        self._useless: list[Array] = []  # where a part moved far, to no effect
        self.see(points, progress)
        spare = rng.choice(points, 4 * SPARE_PLACES if without == "shape" else SPARE_PLACES)
        self._leads += [_Lead(0.002, self._first_try(tip_at(points, at, 0.002))) for at in spare]
        if undo and undo.motion:
            self._take_hold_again(undo, "go_on", undo.motion.reversed(), same_grip=True)

    def see(self, points: Array, progress: float) -> None:
        """The object as it is now. Tips that have come into view join the search."""
        self._progress = progress
        self._points, self._tips = points, [] if self._without == "shape" else self._propose(points)
        self._notebook.see(points, self._tips)
        self._leads = [lead for lead in self._leads if not lead.untried] + [
            _Lead(tip.promise * (0.1 if self._on_useless_part(tip) else 1), self._first_try(tip), untried=True)
            for tip in self._tips
            if all(np.linalg.norm(tip.point - place) > SAME_PLACE for place in self._tried)
        ]

    def prospects(self) -> tuple[Array, Array]:
        """The places (n, 3) still to try, and the rank (n,) of each."""
        leads = self._ranked()
        return np.array([lead.pinch.tip.point for lead in leads]), np.array([lead.rank for lead in leads])

    def ask(self) -> Pinch | None:
        if not self._leads:
            return None
        urgent = [lead for lead in self._leads if lead.rank >= URGENT]
        leads = self._leads if urgent else self._ranked()
        best = max(range(len(leads)), key=lambda i: leads[i].rank)
        self._lead, pinch = leads[best], leads[best].pinch
        del self._leads[best]
        tip = self._where_now(pinch.tip)
        self._tried.append(tip.point)
        self._shift = self._lead.refiner.draw() if self._lead.refiner else np.zeros(3)
        return replace(pinch, tip=replace(tip, point=tip.point + self._shift, section=tip.section - self._shift))

    def tell(self, contact: Pinch, outcome: Outcome | None) -> None:
        if outcome is None:
            if contact.tip.promise > 0.2:  # out of reach as it stands, but a slightly different grip may fit
                self._retry(contact, Touch(""), 0.0)
            return
        touch, gain = outcome.touch, outcome.score - self._progress
        self._progress = outcome.score
        self._notebook.note(contact, touch, gain)
        if abs(gain) > CHANGE:  # the valve now stands half open, and what failed before may not now
            self._half_open, self._tried = True, [contact.tip.point]
        if touch.motion and gain > CHANGE:
            self.helpful = touch
            rest = touch.travel * (1 - outcome.score) / gain
            self._take_hold_again(touch, "go_on", touch.motion.onward(float(np.clip(rest, 0.02, 0.2))))
        elif contact.purpose == "put_back" and contact.motion and contact.tries < 2:
            if touch.motion is None:
                self._retry(contact, touch, gain)
            elif (left := contact.motion.length - touch.travel) > 0.008:
                self._take_hold_again(touch, "put_back", touch.motion.onward(left), tries=contact.tries + 1)
        elif contact.purpose != "put_back":
            if touch.travel > 0.015 and abs(gain) < CHANGE:
                self._useless.append(contact.tip.point)
            if touch.motion and (gain < -CHANGE or touch.travel > 0.006) and self._without != "put_back":
                self._take_hold_again(touch, "put_back", touch.motion.reversed(), same_grip=True)
            self._retry(contact, touch, gain)

    def _on_useless_part(self, tip: Tip) -> bool:
        """The other arms of a cross handle are tips too, and would teach nothing new."""
        return any(np.linalg.norm(tip.point - place) < 0.065 for place in self._useless)

    def _first_try(self, tip: Tip) -> Pinch:
        if len(tip.guesses) == 1:  # its shape leaves no doubt
            return Pinch(tip, "push", tip.guesses[0])
        if self._without == "feel":
            return Pinch(tip, "replay", Arc.straight(np.cross(tip.outward, self._rng.normal(size=3)), 0.05))
        return Pinch(tip)

    def _ranked(self) -> list[_Lead]:
        """The leads in their order, with what experience says of each."""
        if self._without == "kdap":
            return self._leads
        advice = self._notebook.advise([lead.pinch.tip for lead in self._leads])
        return [
            replace(
                lead,
                rank=lead.rank * float(np.exp(np.clip(said.logit, -TRUST, TRUST))),
                pinch=replace(lead.pinch, motion=lead.pinch.motion or said.motion),
            )
            for lead, said in zip(self._leads, advice, strict=True)
        ]

    def _take_hold_again(
        self, touch: Touch, purpose: Literal["go_on", "put_back"], motion: Arc, same_grip: bool = False, tries: int = 0
    ) -> None:
        assert touch.T_world_hand is not None
        held = touch.T_world_hand
        self._tried.append(held[:3, 3])
        # If the cameras can't see it any more, the part is as the fingers felt it, and may run on to either side.
        section = np.array([(0, -1, 0), (0, 1, 0), (2, 0, 0), (-2, 0, 0)]) @ held[:3, :3].T * touch.width / 2
        tip = Tip(held[:3, 3], -held[:3, 2], section, 1.0)
        stiff = motion.heading if touch.travel < 0.012 and not motion.is_spin else None
        self._leads.append(_Lead(URGENT, Pinch(tip, purpose, motion, tries, stiff, held if same_grip else None)))

    def _retry(self, pinch: Pinch, touch: Touch, gain: float) -> None:
        tip, tries, refiner = self._lead.pinch.tip, pinch.tries + 1, self._lead.refiner
        # A part that gives both ways is a spout or a mixer, unless the valve stands half open.
        for heading in touch.loose if tries == 1 else ():
            rank = tip.promise * (0.9 if self._half_open else 0.05)
            self._leads.append(_Lead(rank, Pinch(tip, "push", Arc.straight(heading, 0.05))))
        if tries > RETRIES or tip.promise < 0.01 or (pinch.purpose == "push" and pinch.motion not in tip.guesses):
            return
        # It nearly worked if the grip missed, or if the Judge saw it stir.
        if self._without != "cem" and (refiner or touch.T_world_hand is None or gain > 0.005):
            refiner = refiner or self._refiner(pinch.tip)
            refiner.tell(self._shift, gain + 0.01 * (touch.T_world_hand is not None))
        if pinch.purpose == "go_on" and touch.T_world_hand is not None and tries == 1:
            # It was held and pushed to no effect, so the direction is in doubt.
            stiff = unit(np.cross(pinch.tip.outward, pinch.motion.heading)) if pinch.motion else None
            self._leads.append(_Lead(0.9, Pinch(tip, tries=tries, stiff=stiff), refiner))
        if pinch.purpose in ("go_on", "put_back"):
            stiff = pinch.motion.heading if pinch.motion and not pinch.motion.is_spin else None
            again = replace(pinch, tip=tip, tries=tries, stiff=stiff, T_world_hand=None)
            self._leads.append(
                _Lead(URGENT if tries < 3 and touch.T_world_hand is None else 0.8**tries, again, refiner)
            )
            return
        gave = touch.loose[0] if len(touch.loose) == 2 else touch.motion.heading if touch.motion else None
        stiff = None if gave is None else unit(np.cross(pinch.tip.outward, gave))
        first = self._first_try(tip) if tries % 2 == 0 or self._without == "feel" else Pinch(tip)
        first = self._lead.pinch if touch.T_world_hand is None else first
        rank = URGENT if gain > CHANGE and tries == 1 else tip.promise * 0.3**tries
        self._leads.append(_Lead(rank, replace(first, tries=tries, stiff=stiff), refiner))

    def _refiner(self, tip: Tip) -> CrossEntropy:
        along = np.outer(tip.outward, tip.outward)
        return CrossEntropy(np.zeros(3), 0.005**2 * along + 0.0015**2 * np.eye(3), self._rng, 3, 2, alpha=0.5)

    def _where_now(self, tip: Tip) -> Tip:
        gaps = [np.linalg.norm(other.point - tip.point) for other in self._tips]
        slipped = np.ptp(tip.section) < 0.004  # then the hand was not quite where the part is
        if gaps and min(gaps) < SAME_PLACE * (2.5 if slipped else 1):
            return replace(self._tips[int(np.argmin(gaps))], promise=tip.promise)
        return tip
