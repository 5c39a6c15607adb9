"""The one check that every motion of a real arm passes."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import numpy as np

from tools.errors import Stopped
from tools.geometry.pose import Array
from tools.motion.kinematics import Kinematics
from tools.motion.limits import Limits
from tools.robot import panda
from tools.robot.interface import CONTROL_PERIOD, ArmState, Robot

STILL = (0.01, 0.002)  # rad and m: a target this near to where the arm is asks for no motion
DRIFT = 0.05  # rad that the arm may have moved while the person was deciding
JOLT = 2.0  # N by which a force that is over the limit may waver while the arm eases off


class Guarded:
    """A `Robot` that moves only with `consent`, which raises `Stopped` if there is none, and only within `limits`."""

    def __init__(self, robot: Robot, limits: Limits, consent: Callable[[], None]) -> None:
        self._robot, self._limits, self._consent, self._kinematics = robot, limits, consent, Kinematics()
        self._stop = threading.Event()
        self._reason: str | None = None
        self._last: Array | None = None  # target, since consent was given
        self._gripping, self._tolerated = False, 0.0

    def state(self) -> ArmState:
        return self._robot.state()

    def step(self, q: Array, width: float, compliant: bool = False) -> ArmState:
        """A target that is too far for one period is reached in several."""
        state = self._robot.state()
        if self._last is None:
            self.raise_if_stopped()
            if state.lost:
                self._halt("the connection to the arm was lost")
            same_fingers = abs(width - state.width) < STILL[1] or (width == 0 and (self._gripping or state.gripping))
            if np.abs(q - state.q).max() < STILL[0] and same_fingers:
                return state
            self._consent()
            self._last = self._robot.state().q
            if np.abs(self._last - state.q).max() > DRIFT:
                self._halt("the arm is not where it was when I planned this")
        stride = self._limits.speed * panda.SPEED_LIMIT * CONTROL_PERIOD
        # Taking the load off a spring moves nothing, so that may be done at once.
        start = state.q if compliant and np.all(np.abs(q - state.q) < stride) else self._last
        for target in np.linspace(start, q, 1 + max(int(np.ceil((np.abs(q - start) / stride).max())), 1))[1:]:
            if crossed := self._limits.crossed(self._kinematics, start, target):
                self._halt(f"the motion would {crossed}")
            state = self._send(target, width, compliant)
            start = self._last = target
        return state

    def stop(self) -> None:
        self._stop.set()
        self._robot.stop()

    def resume(self) -> None:
        self._stop.clear()
        self._reason = self._last = None
        self._robot.resume()
        self._tolerated = float(np.linalg.norm(self._robot.state().force)) + JOLT

    def let_go(self) -> None:
        self._last = None
        self._robot.let_go()

    def raise_if_stopped(self) -> None:
        if self._stop.is_set():
            raise Stopped(self._reason)

    def close(self) -> None:
        self._robot.close()

    def _send(self, q: Array, width: float, compliant: bool) -> ArmState:
        try:
            state, self._gripping = self._robot.step(q, width, compliant), width == 0
        except Stopped as error:
            self._reason = self._reason or error.reason
            raise Stopped(self._reason) from None
        if (force := float(np.linalg.norm(state.force))) > max(self._limits.force, self._tolerated):
            self._halt(f"I felt {force:.0f} N, which is over the limit of {self._limits.force:g} N")
        self._tolerated = min(self._tolerated, force + JOLT)
        return state

    def _halt(self, reason: str) -> NoReturn:
        self._reason = reason
        self.stop()
        with suppress(Stopped):  # a step after a stop only brakes
            self._robot.step(self._robot.state().q, 0.0)
        raise Stopped(reason)
