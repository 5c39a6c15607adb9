"""The Franka Hand, whose commands and readings both block, and so have threads of their own."""

import threading
import time
from contextlib import suppress
from typing import Any

from tools.robot import panda

SPEED = 0.05  # m/s
SAME = 0.0005  # m


class FrankaHand:
    def __init__(self, franky: Any, address: str) -> None:
        self._franky, self._gripper = franky, franky.Gripper(address)
        first = self._gripper.state
        self.width, self._widest, self.lost = first.width, first.max_width, False
        self._wanted = self._reached = 0.0 if first.is_grasped else first.width
        self._news, self._closed = threading.Event(), False
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._read, self._obey)]
        for thread in self._threads:
            thread.start()

    @property
    def busy(self) -> bool:
        return self._wanted != self._reached

    @property
    def gripping(self) -> bool:
        return self._wanted == 0

    def command(self, width: float) -> None:
        """It finishes one move before it starts on the latest wish."""
        if abs(width - self._wanted) > SAME or (width == 0) != self.gripping:
            self._wanted = width
            self._news.set()

    def close(self) -> None:
        self._closed = True
        self._news.set()
        for thread in self._threads:
            thread.join(5)

    def _read(self) -> None:
        try:
            while not self._closed:
                self.width = self._gripper.width
                time.sleep(0.01)
        except (self._franky.NetworkException, RuntimeError):
            self.lost = True

    def _obey(self) -> None:
        while self._news.wait() and not self._closed:
            self._news.clear()
            wanted = self._wanted
            # A move that meets something, and a grasp of nothing, are told by the width.
            with suppress(self._franky.CommandException, self._franky.NetworkException, RuntimeError):
                if wanted == 0:  # a grasp outside its tolerance would let go again
                    self._gripper.grasp(0.0, SPEED, panda.GRIP_FORCE, 0.0, panda.MAX_WIDTH)
                else:
                    self._gripper.move(min(wanted, self._widest), SPEED)
            self._reached = wanted
