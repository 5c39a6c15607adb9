"""The one check that every motion of a real arm passes."""

import threading
from collections.abc import Callable

import numpy as np

from tools.errors import Stopped
from tools.geometry.pose import Array
from tools.motion.kinematics import Kinematics
from tools.motion.limits import Limits
from tools.robot import panda
from tools.robot.interface import CONTROL_PERIOD, ArmState, Robot

STILL = (0.01, 0.002)  # rad and m: a target this near to where the arm is asks for no motion
DRIFT = 0.05  # rad that the arm may have moved while the person was deciding


class Guarded:
    """A `Robot` that moves only with `consent`, which raises `Stopped` if there is none, and only within `limits`."""

    def __init__(self, robot: Robot, limits: Limits, consent: Callable[[], None]) -> None:
        self._robot, self._limits, self._consent, self._kinematics = robot, limits, consent, Kinematics()
        self._stop = threading.Event()
        self._reason: str | None = None
        self._last: Array | None = None  # target of this request
        self._gripping, self._force = False, 0.0

    def state(self) -> ArmState:
        return self._robot.state()

    def step(self, q: Array, width: float, compliant: bool = False) -> ArmState:
        """A target that is too far for one period is reached in several."""
        if self._last is None:
            state = self._robot.state()
            self.raise_if_stopped()

            same_fingers = abs(width - state.width) < STILL[1] or (width == 0 and self._gripping)
            if np.abs(q - state.q).max() < STILL[0] and same_fingers:
                return state
            self._consent()
            self._last = self._robot.state().q
            if np.abs(self._last - state.q).max() > DRIFT or np.abs(q - self._last).max() > 4 * DRIFT:
                self._halt("the arm is not where it was when I planned this")
        start, stride = self._last, self._limits.speed * panda.SPEED_LIMIT * CONTROL_PERIOD
        # Taking the load off a spring moves nothing, so that may be done at once.
        unloads = compliant and np.abs(q - self._robot.state().q).max() < stride.min()
        for target in np.linspace(
            start, q, 1 + (1 if unloads else max(int(np.ceil((np.abs(q - start) / stride).max())), 1))
        )[1:]:
            depth, what = self._limits.trespass(self._kinematics, target)
            # An arm that was left outside may come back.
            if (
                not depth <= 0
                and not unloads
                and not depth <= self._limits.trespass(self._kinematics, self._last)[0] + 1e-6
            ):
                self._halt(f"the motion would {what}")
            try:
                state, self._last, self._gripping = self._robot.step(target, width, compliant), target, width == 0
            except Stopped as error:
                self._reason = self._reason or error.reason
                raise Stopped(self._reason) from None
            if (force := float(np.linalg.norm(state.force))) > self._limits.force and force > self._force:
                self._halt(f"I felt {force:.0f} N, which is over the limit of {self._limits.force:g} N")
            self._force = max(min(self._force, force + 2), 0)
        return state

    def stop(self) -> None:
        self._stop.set()
        self._robot.stop()

    def resume(self) -> None:
        self._stop.clear()
        self._reason = self._last = None
        self._robot.resume()
        self._force = float(np.linalg.norm(self._robot.state().force)) + 2  # if it tripped, it may ease off

    def let_go(self) -> None:
        self._last = None
        self._robot.let_go()

    def raise_if_stopped(self) -> None:
        if self._stop.is_set():
            raise Stopped(self._reason)

    def close(self) -> None:
        self._robot.close()

    def _halt(self, reason: str) -> None:
        self._reason = reason
        self.stop()
        try:
            self._robot.step(
                self._robot.state().q, 0.0 if self._gripping else self._robot.state().width
            )  # which brakes
        except Stopped:
            raise Stopped(reason) from None
