"""A Panda or FR3 with the Franka Hand, through franky-control."""

import threading
import time
from contextlib import suppress
from typing import Any

import numpy as np

from tools.errors import SetupError, Stopped
from tools.geometry.pose import Array
from tools.robot.franka_hand import FrankaHand
from tools.robot.interface import CONTROL_PERIOD, ArmState
from tools.robot.smoothing import TICK, Smoother

FIRM = np.array([600.0, 600, 600, 600, 250, 150, 50])  # N m/rad
SOFT = np.array([30.0, 30, 30, 30, 10, 10, 5])
AT_THE_HAND = np.repeat((3000.0, 30.0), 3)  # N/m and N m/rad, on top of either; 3,000 is the most that Franka allows
REFLEX_TORQUES = [60.0, 60, 55, 55, 11, 11, 11]  # N m
SILENCE = 2.0  # s with no new state


class Franka:
    """It takes control at the first `step` and gives it up at a stop. In between, the last set point holds it still.

    `force` (N) sets the arm's own collision reflex, a little above it.
    """

    def __init__(self, address: str, force: float, realtime: bool = True) -> None:
        try:
            import franky
        except ImportError as error:
            raise SetupError("A real arm needs franky-control, on Linux: pip install '.[franka]'.") from error
        self._franky, self._address, self._force, self._realtime = franky, address, force, realtime
        self._broken = (franky.NetworkException, RuntimeError)  # the second comes from libfranka's sockets
        self._errors = (*self._broken, *(getattr(franky, name) for name in dir(franky) if name.endswith("Exception")))
        self._stop, self._lock = threading.Event(), threading.RLock()
        self._fault: str | None = None
        self._tracker: Any = None
        self._robot: Any = None  # while there is no connection
        self._raw: Any = None
        self._hand: FrankaHand
        self._epoch, self._bias = 0.0, np.zeros(3)
        self._connect()

    @property
    def trouble(self) -> str | None:
        """What keeps it from moving, as far as it can tell without trying."""
        self.state()
        modes, raw = self._franky.RobotMode, self._raw
        if self._robot is None or self._hand.lost:
            return "the connection to the arm was lost"
        if self._hand.fault:
            return self._hand.fault
        if raw.robot_mode == modes.UserStopped:
            return "the arm's stop button is pressed"
        if raw.robot_mode == modes.Guiding:
            return "someone is guiding the arm by hand"
        if raw.robot_mode == modes.Other:
            return "the arm is not ready; unlock its joints and activate FCI in Desk"
        names = [name for name in dir(raw.current_errors) if getattr(raw.current_errors, name) is True]
        return (
            f"the arm's reflex stopped it ({', '.join(names) or 'no cause given'})"
            if raw.robot_mode == modes.Reflex or names
            else None
        )

    def state(self) -> ArmState:
        with self._lock:
            try:
                self._raw = self._robot.state if self._robot else self._raw
            except self._errors as error:
                self._robot = None if isinstance(error, self._broken) else self._robot
            raw = self._raw
        T_world_hand = np.array(raw.O_T_EE.matrix)
        # libfranka gives what the arm exerts, in the hand's axes.
        force, torque = -np.reshape(raw.K_F_ext_hat_K, (2, 3)) @ T_world_hand[:3, :3].T
        hand, now = self._hand, raw.time.to_sec() - self._epoch
        return ArmState(
            now,
            np.array(raw.q),
            T_world_hand,
            hand.width,
            force - self._bias,
            torque,
            hand.busy,
            hand.gripping,
            self._robot is None or hand.lost,
        )

    def step(self, q: Array, width: float, compliant: bool = False) -> ArmState:
        try:
            if not (self._fault or self._stop.is_set()):
                self._move(q, width, compliant)
        except (*self._errors, Stopped) as error:
            lost = isinstance(error, self._broken)
            self._robot = None if lost else self._robot
            self._fault = self.trouble or f"the arm halted: {str(error).splitlines()[0].rstrip('.')}"
        if self._fault or self._stop.is_set():
            self.let_go()
            self._hand.halt()
            raise Stopped(self._fault)
        return self.state()

    def stop(self) -> None:
        self._stop.set()

    def resume(self) -> None:
        """It connects again if need be, so that the next plan starts from where the arm really is."""
        self._stop.clear()
        self._fault = self._hand.fault = None
        if self.state().lost:
            self._hand.close()
            self._robot = None  # the arm takes one client at a time
            with suppress(SetupError):
                self._connect()

    def let_go(self) -> None:
        """Brake, and leave the arm to its own controller. The fingers keep what they hold."""
        tracker, self._tracker = self._tracker, None
        if tracker:
            with suppress(*self._errors, Stopped):
                while self._smoother.moving and tracker.is_running:
                    tracker.set_target(*self._smoother.brake())
                    self._wait_for_tick()
            with suppress(*self._errors):
                tracker.stop()

    def close(self) -> None:
        self.let_go()
        self._hand.close()

    def _connect(self) -> None:
        franky = self._franky
        mode = franky.RealtimeConfig.Enforce if self._realtime else franky.RealtimeConfig.Ignore
        try:
            self._robot = robot = franky.Robot(self._address, realtime_config=mode)
            self._raw, self._hand = robot.state, FrankaHand(franky, self._address)
        except self._errors as error:
            self._robot = None
            hint = " Without a real-time kernel, set realtime = false." * isinstance(error, franky.RealtimeException)
            raise SetupError(f"Can't connect to the arm at {self._address}: {error}.{hint}") from error
        self._epoch, self._bias = self._raw.time.to_sec(), np.zeros(3)

    def _take_control(self) -> None:
        """Only a new request gets here, so only that recovers from a reflex."""
        if self._robot and self._robot.has_errors:
            self._robot.recover_from_errors()
        if trouble := self.trouble:
            raise Stopped(trouble)
        self._robot.set_collision_behavior(REFLEX_TORQUES, [self._force + 15] * 3 + [25.0] * 3)
        state = self.state()
        # The estimate is a few newtons off. More than that is a load, or a push.
        if np.linalg.norm(resting := state.force + self._bias) < 8 and not self._hand.gripping:
            self._bias = resting
        self._smoother, self._compliant, self._due = Smoother(state.q), False, state.time
        self._tracker = self._franky.JointImpedanceTracker(
            self._robot, stiffness=FIRM, cartesian_stiffness=AT_THE_HAND, gains_time_constant=0.03
        )

    def _move(self, q: Array, width: float, compliant: bool) -> None:
        if not self._tracker:
            self._take_control()
        if compliant != self._compliant:
            self._tracker.set_gains(stiffness=SOFT if compliant else FIRM)
            self._compliant = compliant
        self._hand.command(width)
        for reference in self._smoother.toward(q, round(CONTROL_PERIOD / TICK)):
            if not self._tracker.is_running:
                self._robot.join_motion()  # which raises the cause
                raise Stopped("its controller ended")
            self._tracker.set_target(*reference)
            self._wait_for_tick()
            if self._stop.is_set():
                return
        if trouble := self.trouble:
            raise Stopped(trouble)

    def _wait_for_tick(self) -> None:
        """By the arm's own clock. After a pause it does not hurry to catch up."""
        self._due, patience = max(self._due, self.state().time - TICK / 2) + TICK, time.monotonic() + SILENCE
        while self.state().time < self._due:
            if time.monotonic() > patience or self._robot is None:
                self._robot = None
                raise Stopped("the arm went silent")
            time.sleep(TICK / 5)
