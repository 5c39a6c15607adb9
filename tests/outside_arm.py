"""An arm added from outside the package, as docs/other_arms.md describes: the simulator behind a cell file."""

from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator


class SceneArm(Simulator):
    def __init__(self, address, force, realtime):
        super().__init__(load_scene(address, 0))
