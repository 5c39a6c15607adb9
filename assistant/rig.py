"""An arm with its cameras and its judge, as the assistant needs them."""

import zlib
from pathlib import Path
from typing import Any, Protocol

from PIL import Image

from tools.cell.workplace import Equipment
from tools.geometry.pose import Array
from tools.input_files import expanded
from tools.motion.limits import Limits
from tools.robot.interface import Cameras
from tools.robot.sim.referee import SimulatorReferee
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator
from tools.skills.judge import Referee


class Rig(Equipment, Protocol):
    facts: dict[str, Any]  # for a record: what it takes to stage the action again

    def qpos(self) -> Array:
        """All that a video needs of this moment. The first nine are the arm's joints and fingers."""
        ...

    def picture(self, camera: str) -> Image.Image: ...

    def reset(self) -> None: ...

    def save_world(self, folder: Path) -> None: ...

    def example_goals(self) -> dict[str, Image.Image]: ...

    def close(self) -> None: ...


class SimulatedRig:
    def __init__(self, scene: str | Path, seed: int, pace: float | None = None) -> None:
        self.robot = simulator = Simulator(load_scene(scene, seed))
        self.cameras: Cameras = simulator
        self.referee: Referee | None = SimulatorReferee(simulator)
        self.limits: Limits | None = None
        simulator.pace = pace
        shapes = zlib.crc32(simulator.model.geom_size.round(4).tobytes() + simulator.model.body_pos.round(4).tobytes())
        file = expanded(scene)
        self.facts: dict[str, Any] = {
            "scene": str(file.resolve() if file.suffix else scene),
            "seed": int(seed),
            "world": shapes,
        }

    def qpos(self) -> Array:
        return self.robot.shown_qpos

    def picture(self, camera: str) -> Image.Image:
        return self.robot.picture(camera)

    def reset(self) -> None:
        self.robot.reset()

    def save_world(self, folder: Path) -> None:
        self.robot.save_world(folder)

    def example_goals(self) -> dict[str, Image.Image]:
        return self.robot.example_goals()

    def close(self) -> None:
        self.robot.close()
