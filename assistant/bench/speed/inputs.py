"""Inputs of any size, made from one seed."""

import json
import tempfile
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from assistant.api import Assistant
from assistant.history import History
from assistant.rig import SimulatedRig
from tools.affordance.experience import Experience
from tools.affordance.memory import Memory


@dataclass(frozen=True)
class Inputs:
    """Files, for the kitchen of this seed."""

    seed: int
    home: Path
    goal: Path  # a picture with the drawer open
    demonstration: Path
    colour: Path
    depth: Path
    camera: Path


class Maker:
    """It works one faucet, and then repeats what that left in the memory and the history."""

    def __init__(self, seed: int) -> None:
        self._seed, self._rng, rig = seed, np.random.default_rng(seed), SimulatedRig("kitchen", seed)
        with tempfile.TemporaryDirectory() as home, Assistant(seed=seed, home=home, robot=rig) as robot:
            self.view, self._goal = rig.robot.observe(), robot.example_goals()["drawer open"]
            self.faucet = self.view.points[rig.robot.true_mask(rig.robot.world.objects[0].body)]
            robot.chat("turn on the faucet")
            self._attempts = tried_on_faucets(Memory(Path(home)))
            self._talk = *robot.history.end_of(robot.conversation.key, 100, 100), [robot.history.record(1)]

    def inputs(self, folder: Path, attempts: int, conversations: int, rows: int, pixels: float) -> Inputs:
        """Pictures have `pixels` times the camera's million."""
        folder.mkdir()
        names = ("home", "goal.jpg", "wave.csv", "colour.png", "depth.png", "camera.json")
        made = Inputs(self._seed, *(folder / name for name in names))
        Memory(made.home).add("faucet", "turn_on", "simulator", like(self._attempts, attempts, self._rng))
        for number in range(conversations):
            History(made.home).append(str(number), *self._talk)
        self._write_wave(made.demonstration, rows)
        self._write_pictures(made, pixels**0.5)
        return made

    def _write_wave(self, path: Path, rows: int) -> None:
        times, (pace, lag) = np.linspace(0, 8, rows), self._rng.uniform(0.5, 2, (2, 6))
        swing = np.sin(pace * times[:, None] + lag) + self._rng.normal(0, 0.002, (rows, 6))
        table = np.c_[times, 0.04 * swing[:, :3], Rotation.from_rotvec(0.2 * swing[:, 3:]).as_quat()]
        np.savetxt(path, table, "%.6f", ",", header="t,x,y,z,qx,qy,qz,qw", comments="")

    def _write_pictures(self, made: Inputs, zoom: float) -> None:
        width, height = round(self._goal.width * zoom), round(self._goal.height * zoom)
        self._goal.resize((width, height)).save(made.goal, quality=90)
        Image.fromarray(self.view.colour).resize((width, height)).save(made.colour)
        depth = cv2.resize(self.view.depth, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        Image.fromarray(np.rint(1000 * depth).astype(np.uint16)).save(made.depth)
        focal = self.view.intrinsics[0, 0] * zoom
        made.camera.write_text(json.dumps({"fx": focal, "fy": focal, "cx": (width - 1) / 2, "cy": (height - 1) / 2}))


def tried_on_faucets(memory: Memory) -> list[Experience]:
    return memory.similar("turn_on", [np.zeros((1, 3))], 10)


def like(attempts: list[Experience], count: int, rng: np.random.Generator) -> list[Experience]:
    """Repeated, with noise and random outcomes."""
    return [
        replace(each, setting=rng.normal(each.setting, 0.002), gain=rng.choice([0.0, 1.0]))
        for each in islice(cycle(attempts), count)
    ]
