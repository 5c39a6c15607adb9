"""Turns joint targets into set points that keep within a Franka's limits of velocity, acceleration and jerk."""

from collections.abc import Iterator

import numpy as np
from ruckig import ControlInterface, InputParameter, OutputParameter, Ruckig

from tools.errors import Stopped
from tools.geometry.pose import Array
from tools.robot import panda

TICK = 0.005  # s between set points
MARGIN = 0.7  # of each limit
LIMITS = np.array([panda.SPEED_LIMIT, panda.ACCELERATION_LIMIT, panda.JERK_LIMIT])

SetPoint = tuple[Array, Array]  # rad and rad/s


class Smoother:
    """Each set point heads for rest at the target, so the arm can always stop there."""

    def __init__(self, q: Array) -> None:
        self._ruckig, self._now, self._next = Ruckig(7, TICK), InputParameter(7), OutputParameter(7)
        self._now.current_position = self._now.target_position = q.tolist()
        # The jerk is kept far under its limit, which is meant for a single millisecond.
        self._now.max_velocity, self._now.max_acceleration, self._now.max_jerk = (
            MARGIN * LIMITS * [[1], [1], [0.1]]
        ).tolist()
        self._sent = np.tile(q, (4, 1))

    @property
    def moving(self) -> bool:
        return bool(np.abs(self._now.current_velocity).max() > 1e-6)

    def toward(self, q: Array, ticks: int) -> Iterator[SetPoint]:
        if not np.isfinite(q).all():
            raise Stopped("a joint target was no number")
        self._now.control_interface, self._now.target_position = ControlInterface.Position, q.tolist()
        for _ in range(ticks):
            yield self._advance()

    def brake(self) -> SetPoint:
        self._now.control_interface = ControlInterface.Velocity
        return self._advance()

    def _advance(self) -> SetPoint:
        """What Ruckig gives is checked again, by differences, before anything is sent."""
        try:
            self._ruckig.update(self._now, self._next)
        except RuntimeError as error:
            raise Stopped("I found no smooth way on") from error
        sent = np.r_[self._sent[1:], [self._next.new_position]]
        rates = np.array([np.diff(sent, order, axis=0)[-1] / TICK**order for order in (1, 2, 3)])
        if not np.all(np.abs(rates) <= LIMITS):
            raise Stopped("the motion would have passed the arm's limits")
        self._sent = sent
        self._next.pass_to_input(self._now)
        return sent[-1], np.array(self._next.new_velocity)
