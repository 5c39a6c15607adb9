"""A real arm and its cameras, or the simulator in their place."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from assistant.rig import SimulatedRig
from tools.errors import BadInput
from tools.geometry.pose import Array
from tools.motion.limits import Limits
from tools.real.cell_file import CellFile
from tools.real.devices import RealCameras, open_arm
from tools.robot.sim.rough_cameras import RoughCameras


class RealRig:
    referee = None

    def __init__(self, file: str | Path, seed: int) -> None:
        cell = CellFile(file)
        self.limits: Limits | None = cell.limits
        self.facts: dict[str, Any] = {"robot": str(cell.path), "seed": int(seed)}
        self.robot = open_arm(cell)
        try:
            self.cameras = RealCameras(cell, self.robot)
        except BaseException:
            self.robot.close()
            raise

    def qpos(self) -> Array:
        state = self.robot.state()
        return np.r_[state.q, state.width / 2, state.width / 2]

    def picture(self, camera: str) -> Image.Image:
        return Image.fromarray(self.cameras.colour(camera))

    def reset(self) -> None:
        """Only the person can put the world back."""

    def save_world(self, folder: Path) -> None:
        raise BadInput("Only the simulator's world can be saved.")

    def example_goals(self) -> dict[str, Image.Image]:
        return {}

    def close(self) -> None:
        self.robot.close()
        self.cameras.close()


class RehearsalRig(SimulatedRig):
    """The simulator with a real cell's limits, judge and poor cameras."""

    def __init__(
        self, scene: str | Path, seed: int, mounted: tuple[str, ...] = ("fixed", "wrist"), **limits: Any
    ) -> None:
        super().__init__(scene, seed)
        self.cameras, self.referee, self.limits = RoughCameras(self.robot, seed, mounted), None, Limits(**limits)
        self.robot.world.start_qpos[:7] = self.cameras.home
        self.robot.reset()
