"""The referee of a real cell, which has only its cameras, the arm's forces, a vision model and the person."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
from PIL import Image

from tools.affordance.learner import Touch
from tools.errors import BadInput
from tools.geometry.cloud import near, thin_out
from tools.geometry.pose import Array, transform
from tools.skills.carry import Carrier
from tools.skills.felt_judge import FeltJudge
from tools.skills.judge import SENSES, Judge, Told, Unsure, Witness
from tools.skills.known_fittings import KnownFittings
from tools.skills.person import Ask

CLEAR = 0.05  # m
THINNEST, LIGHTEST = 0.002, 0.3  # m and N: with both less, the fingers may have closed on nothing
IN_PLACE = 0.02  # m

See = Callable[[str, Image.Image], bool | None]  # a vision model's answer to a question about a picture


class SensingReferee:
    can_reset = False

    def __init__(self, known: KnownFittings, carrier: Callable[[], Carrier], ask: Ask, see: See) -> None:
        self._known, self._carrier, self._ask, self._see = known, carrier, ask, see

    def judge(self, name: str, action: str, points: Array, target: tuple[str, Array] | None = None) -> Judge:
        carrier = self._carrier()
        if action == "pick_up":
            return _LiftJudge(carrier)
        if action in ("place", "pour"):
            where = f"{'all go into' if action == 'pour' else 'end up at'} the {target[0] if target else 'table'}"
            question = (
                f"Did {'it' if action == 'pour' else 'the ' + name} {where}{'' if action == 'pour' else ', upright'}?"
            )
            return _DeliveryJudge(carrier, name if action == "place" else None, target is None, question, self._witness)
        return FeltJudge(
            name, action, action in ("turn_on", "open"), points, self._known, self._witness, carrier.arm.observe
        )

    def resets(self) -> NoReturn:
        raise BadInput("Only the simulator can reset its world.")

    def episodes(self, name: str, action: str, points: Array, dense: bool) -> NoReturn:
        self.resets()

    def _witness(self, question: str, hear: Callable[[float, str], None], felt_done: bool) -> None:
        """A vision model is believed only where the arm's own senses agree with it."""
        if felt_done and self._see(question, Image.fromarray(self._carrier().arm.observe().colour)):
            hear(1.0, "arm's forces and the vision model")
        elif (answer := self._ask(question)) is not None:
            hear(float(answer), "person")
        else:
            raise Unsure(question, hear)


class _LiftJudge(Told):
    """Picked up is to be between the fingers, with its lowest point, as the cameras last placed it, 5 cm up."""

    def __init__(self, carrier: Carrier) -> None:
        super().__init__(SENSES)
        self._carrier, self._unloaded = carrier, carrier.arm.state.force[2]

    def progress(self) -> float:
        held, state = self._carrier.held, self._carrier.arm.robot.state()
        if not held or not self._carrier.still_holding() or state.width > held.opening - THINNEST:
            return 0.0
        if state.width < THINNEST and self._unloaded - state.force[2] < LIGHTEST:
            return 0.0
        rise = (
            transform(held.pose_in(self._carrier.arm), held.points)[:, 2].min()
            - held.stood_at[2]
            - held.points[:, 2].min()
        )
        return 1.0 if rise >= CLEAR else 0.8 * max(rise, 0) / CLEAR


@dataclass
class _DeliveryJudge:
    """Placed is to be seen where it was let go, as tall as it was. What left a vessel, only the person can tell."""

    carrier: Carrier
    placed: str | None
    on_table: bool
    question: str
    witness: Witness
    name: str = SENSES
    sure: bool = True
    told: float | None = None
    delivered: bool = False

    def __post_init__(self) -> None:
        self.delivered = self.carrier.held is not None and self.on_table
        self._before = (self.carrier.held.view if self.carrier.held else self.carrier.arm.observe()).colour

    def progress(self) -> float:
        if self.told is not None:
            return self.told
        if self.carrier.held or not (self.placed and self.delivered):
            return 0.0
        view, expected = self.carrier.arm.observe(), self.carrier.last_seen[self.placed]
        if np.array_equal(view.colour, self._before):  # no real camera gives the same frame twice
            return 0.0
        top = thin_out(expected[expected[:, 2] > np.quantile(expected[:, 2], 0.75)], 200)
        return float(near(top, view.points[view.valid][::5], IN_PLACE).mean() > 0.7)

    def remarks(self) -> dict[str, int]:
        return {}

    def check(self) -> None:
        """There is nothing to go by before an attempt."""

    def attempted(self, touch: Touch) -> None:
        self.told, self.delivered = None, not self.carrier.held
        if (self.delivered and self.placed and not self.progress()) or (
            not self.placed and touch.T_world_hand is not None
        ):
            self.witness(self.question, self._hear, False)

    def overrule(self) -> None:
        """It keeps nothing."""

    def _hear(self, answer: float, by: str) -> None:
        self.told, self.name = answer, by
