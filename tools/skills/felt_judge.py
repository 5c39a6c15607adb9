"""Judges a tap, a drawer or a door by the hand's travel, the force at its end, and depth.

A temperature lever moves just as a valve does, so of a part that it doesn't know it asks.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from tools.affordance.learner import Touch
from tools.geometry.camera import Observation
from tools.geometry.pose import Array, exp, unit
from tools.skills.judge import SENSES, SUCCESS, Unsure, Witness
from tools.skills.known_fittings import Fitting, KnownFittings, Stroke

SAME_PART = 0.035  # m from the known path
WHOLE = (0.84, 1.45)  # of the known travel: between these, an end stop is the fitting's own
FLEX = 0.0015  # m that the hand's travel may be out by
VISIBLE = 0.03  # m: a part that has moved less can't be told from where it was
QUESTIONS = {
    "turn_on": "Is the water running, with the {} fully on?",
    "turn_off": "Is the {} off, with no water running?",
    "open": "Is the {} fully open?",
    "close": "Is the {} shut?",
}


class FeltJudge:
    def __init__(
        self,
        name: str,
        action: str,
        opens: bool,
        points: Array,
        known: KnownFittings,
        witness: Witness,
        look: Callable[[], Observation],
    ) -> None:
        self._object, self._points, self._store, self._witness, self._look = name, points, known, witness, look
        self._question, self._sense = QUESTIONS[action].format(name), 1 if opens else -1
        self._action, self._doubted, self._learns = action, False, True
        self._known = known.at(name, points)
        self._strokes: list[Touch] = []  # that helped, while the part was not yet known
        self._last: Touch | None = None
        self.sure = self._known is not None
        self.name = "record of how I left it" if self._known else SENSES
        self._done = self._as_left()

    def progress(self) -> float:
        return float(np.clip(self._done if self._proven else min(self._done, 0.85), 0, 1))

    def remarks(self) -> dict[str, int]:
        return {}

    def check(self) -> None:
        """Before the first attempt, someone may have worked it since. After the last, it may have sprung back."""
        if self._last is None and self._done > SUCCESS:
            self._ask(None)
        elif self._last is None:
            self.name, self._proven = SENSES, False
            if not self._known:  # were it so already, any part that moved would get the credit
                try:
                    self._ask(None)
                except Unsure:
                    self._learns = self._sense > 0
        elif self._proven and self.name == SENSES and _seen_travel(self._last, self._look) < SUCCESS:
            self._ask(None)

    def attempted(self, touch: Touch) -> None:
        if touch.T_world_hand is None:
            return
        self._last, self.name, direction = touch, SENSES, self._direction(touch)
        if direction is None:
            if touch.travel > FLEX and not touch.puts_back:
                self._ask(touch)
            return
        assert self._known
        self._proven = False
        self._done += self._sense * direction * touch.travel / self._known.travel * (touch.travel > FLEX)
        slack = min(FLEX / self._known.travel, 0.25)
        if direction * self._sense < 0:
            self._done = 0.0 if touch.at_stop else max(self._done, 0.0)
        elif (
            touch.at_stop
            and touch.travel > FLEX
            and not touch.sprang
            and WHOLE[0] - slack < self._done < WHOLE[1] + slack
        ):
            self._done, self._proven = 1.0, True
        elif (touch.at_stop or self._done > 0.97) and not (self._doubted and touch.travel < FLEX):
            self._doubted = touch.travel < FLEX  # probing may have moved it, or it was never where it was left
            self._ask(None)
        self._remember()

    def overrule(self) -> None:
        """The person says that it did not work after all."""
        self._store.put(self._object, self._points, None)

    def _as_left(self) -> float:
        self._proven = True
        return 0.0 if not self._known else self._known.left if self._sense > 0 else 1 - self._known.left

    def _direction(self, touch: Touch) -> int | None:
        """1 if the known part went toward open, and -1 if toward shut. None for another part, or another joint."""
        known, hand = self._known, touch.T_world_hand
        if not known or hand is None:
            return None
        path, headings = _traced([touch]) if touch.motion else (hand[None, :3, 3], np.zeros((1, 3)))
        gaps = np.linalg.norm(path[:, None] - known.path, axis=2)
        if np.median(gaps.min(axis=1)) > SAME_PART + 0.15 * known.travel:
            return None
        if touch.travel < FLEX:  # it would go no further
            return self._sense
        agreement = np.mean(np.sum(headings * np.array(known.headings)[gaps.argmin(axis=1)], axis=1))
        same_kind = touch.motion is not None and touch.motion.is_spin == known.spins
        return int(np.sign(agreement)) if same_kind and abs(agreement) > 0.7 else None

    def _ask(self, unknown_part: Touch | None) -> None:
        self._proven = False

        def hear(answer: float, by: str) -> None:
            before, self.name, self._proven = self._done, by, True
            if answer > SUCCESS or answer < 1 - SUCCESS:
                self._done = float(answer > SUCCESS)
            elif unknown_part and (not self._strokes or _goes_on(self._strokes[-1], unknown_part)):
                self._done = (before + 0.85) / 2
            elif not unknown_part:  # of another part, "partly" only says that it still is
                self._done = min(max(before, 0.3), 0.7)
            if unknown_part:
                self._strokes = [*self._strokes, unknown_part] if self._done > before else self._strokes * (answer > 0)
            if answer > SUCCESS and self._strokes and self._learns:
                path, headings = _traced(self._strokes)
                self._known = Fitting(
                    name=self._object,
                    path=path[:: self._sense].round(4).tolist(),
                    headings=(self._sense * headings[:: self._sense]).round(3).tolist(),
                    spins=not np.ptp(path, axis=0).any(),
                    travel=sum(each.travel for each in self._strokes),
                    left=0,
                )
            self._remember()

        self._witness(self._question, hear, self._last is not None and self._last.at_stop)

    def _remember(self) -> None:
        if self._known:
            self._known.left = self.progress() if self._sense > 0 else 1 - self.progress()
            if self._last and self._last.travel > FLEX and self.progress() > SUCCESS:
                self._known.last = Stroke.of(self._action, self._last)
            self._store.put(self._object, self._points, self._known)


def _traced(strokes: list[Touch]) -> tuple[Array, Array]:
    """Points (n, 3) along where the grip went, and its heading at each."""
    points, headings = [], []
    for touch in strokes:
        assert touch.motion and touch.T_world_hand is not None
        offsets, turn = touch.motion.steps(8)
        points.append(touch.T_world_hand[:3, 3] - offsets[-1] + offsets)
        way = unit(touch.motion.turn) if touch.motion.is_spin else touch.motion.heading
        headings.append(exp(np.outer(np.arange(8) + 0.5, turn)) @ way)
    return np.concatenate(points), np.concatenate(headings)


def _seen_travel(touch: Touch, look: Callable[[], Observation]) -> float:
    """The share of the hand's stroke that the part has kept, by depth. It is 1 where depth can't tell."""
    if touch.travel < VISIBLE:
        return 1.0
    assert touch.motion and touch.T_world_hand is not None
    view = look()
    end, offsets = touch.T_world_hand[:3, 3], np.r_[np.zeros((1, 3)), touch.motion.steps(8)[0]]
    counts = KDTree(view.points[view.valid][::3]).query_ball_point(
        end - offsets[-1] + offsets, 0.018, return_length=True
    )
    left_the_end = counts[-1] < 3 and view.behind_surface(end[None])[0] < 0
    return float(counts.argmax() / 8) if left_the_end and counts.max() > 10 else 1.0


def _goes_on(earlier: Touch, touch: Touch) -> bool:
    assert earlier.T_world_hand is not None
    return bool(np.linalg.norm(_traced([touch])[0] - earlier.T_world_hand[:3, 3], axis=1).min() < SAME_PART)
