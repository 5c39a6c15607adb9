"""Makes the record of one action from its events and the arm's motion."""

import io
import time
from dataclasses import asdict
from typing import Any

import numpy as np
from PIL import Image

from assistant.history import Record
from assistant.rig import Rig
from assistant.toolbox import Call
from tools.events import Attempted, Event, Picture
from tools.geometry.pose import Array, Mask
from tools.robot.interface import CONTROL_PERIOD

MOST_FRAMES = 1500


class Recorder:
    def __init__(self, rig: Rig, request: str | None) -> None:
        self._rig, self._request, self._began = rig, request, time.time()
        self._frames: list[Array] = [rig.qpos()]
        self._steps, self._every = 0, 4
        self._attempts: list[dict[str, Any]] = []
        self._mask: Mask | None = None

    def step(self) -> None:
        self._steps += 1
        if self._steps % self._every == 0:
            self._frames.append(self._rig.qpos())
        if len(self._frames) > MOST_FRAMES:  # a long practice becomes a time lapse
            self._frames, self._every = self._frames[::2], 2 * self._every

    def hear(self, event: Event) -> None:
        if isinstance(event, Attempted):
            self._attempts.append(asdict(event) | {"robot_seconds": round(self._steps * CONTROL_PERIOD, 2)})
        elif isinstance(event, Picture) and self._mask is None:
            self._mask = event.mask

    def record(self, call: Call) -> Record:
        facts = {"time": self._began, "request": self._request, "tool": call.tool, "args": call.args, **self._rig.facts}
        facts |= {"attempts": self._attempts, "outcome": call.result, "frame_seconds": self._every * CONTROL_PERIOD}
        mask, motion = io.BytesIO(), io.BytesIO()
        if self._mask is not None:
            Image.fromarray(self._mask).save(mask, "PNG", compress_level=1)
        np.save(motion, np.array([*self._frames, self._rig.qpos()], np.float32))
        return Record(facts, mask.getvalue() or None, motion.getvalue())
