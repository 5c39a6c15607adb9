"""The Franka Hand, whose commands and readings both block, and so run on threads of their own."""

import threading
import time
from contextlib import suppress
from typing import Any

from tools.robot import panda

SPEED = 0.05  # m/s
SAME = 0.0005  # m


class FrankaHand:
    def __init__(self, franky: Any, address: str) -> None:
        self._gripper, self._broken = franky.Gripper(address), (franky.NetworkException, RuntimeError)
        self._refused, first = franky.CommandException, self._gripper.state
        self.width, self._widest, self.lost = first.width, first.max_width, False
        self.fault: str | None = None
        self._wanted = self._reached = 0.0 if first.is_grasped else first.width
        self._mover: threading.Thread | None = None
        self._closed, self._reader = False, threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def busy(self) -> bool:
        return self._wanted != self._reached

    @property
    def gripping(self) -> bool:
        return self._reached == 0

    def command(self, width: float) -> None:
        """To be repeated: it finishes one move before it starts on the next."""
        if abs(width - self._wanted) > SAME or (width == 0) != (self._wanted == 0):
            self._wanted = width
        if self.busy and not self._mover:
            self._mover = threading.Thread(target=self._move, args=(self._wanted,), daemon=True)
            self._mover.start()

    def halt(self) -> None:
        """Fingers that are closing stop. A grip stays."""
        if self._mover and self._wanted == 0 and not self.gripping:
            self._mover = None
            with suppress(self._refused, *self._broken):
                self._gripper.stop()
            self._reached = self.width
        self._wanted = self._reached

    def close(self) -> None:
        self._closed = True
        self._reader.join(5)

    def _read(self) -> None:
        try:
            while not self._closed:
                self.width = self._gripper.width
                time.sleep(0.01)
        except self._broken:
            self.lost = True

    def _move(self, width: float) -> None:
        fault = None
        try:
            if width == 0:  # a grasp outside its tolerance would let go again
                self._gripper.grasp(0.0, SPEED, panda.GRIP_FORCE, 0.0, panda.MAX_WIDTH)
            else:
                self._gripper.move(min(width, self._widest), SPEED)
        except (self._refused, *self._broken) as error:
            fault = f"the hand refused to move ({error})"
        if self._mover is threading.current_thread():  # else it was halted
            self._reached, self.fault, self._mover = width, fault, None
