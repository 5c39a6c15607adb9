"""The Franka Kitchen of gymnasium-robotics, read from that package's files, with our arm in the place of its own."""

import ast
from dataclasses import dataclass
from functools import cache

import mujoco
import numpy as np
from numpy.random import Generator

from tools.geometry.pose import UP, Array, exp, wxyz
from tools.robot.panda import package_file
from tools.robot.sim.mjcf import read_mjcf
from tools.robot.sim.scene import Scene, SceneObject, Viewpoint
from tools.robot.sim.shapes import VISUAL_ONLY, box

MODEL = "envs/assets/kitchen_franka/kitchen_assets/kitchen_env_model.xml"
SOURCE = "envs/franka_kitchen/kitchen_env.py"
BASE, YAW = np.array([0.0, 0.0, 1.8]), 1.57  # where the package's arm stands, in the package's world
ARM_JOINTS = 9  # they come first in its qpos as in ours, then the room's, then the kettle's
FOLLOWERS = ("_burner", "light_joint")  # ends of the names of joints that only show what a knob or the switch does


@dataclass(frozen=True, eq=False)
class Task:
    """As the package defines it, in the package's own coordinates."""

    indices: list[int]
    goal: Array
    threshold: float

    def distance(self, qpos: Array) -> float:
        """From the goal, for a `qpos` of our world."""
        return float(np.linalg.norm(package_qpos(qpos)[self.indices] - self.goal))

    def is_done(self, qpos: Array) -> bool:
        return self.distance(qpos) < self.threshold


@cache
def package_tasks() -> dict[str, Task]:
    """Read from its source, as importing it would bring Gymnasium with it."""
    statements = ast.parse(package_file(SOURCE).read_text(encoding="utf-8")).body
    values = {ast.unparse(each.targets[0]): each.value for each in statements if isinstance(each, ast.Assign)}
    indices, goals = (
        ast.literal_eval(ast.unparse(values[name]).replace("np.array", ""))
        for name in ("OBS_ELEMENT_INDICES", "OBS_ELEMENT_GOALS")
    )
    threshold = ast.literal_eval(values["BONUS_THRESH"])
    return {name: Task(indices[name], np.array(goal), threshold) for name, goal in goals.items()}


def package_qpos(qpos: Array) -> Array:
    theirs = qpos.copy()
    theirs[ARM_JOINTS:-7] *= _senses()
    theirs[-7:-4] = BASE + exp(UP * YAW) @ qpos[-7:-4]
    mujoco.mju_mulQuat(theirs[-4:], wxyz(exp(UP * YAW)), qpos[-4:])
    return theirs


def from_package(position: Array) -> Array:
    return exp(-UP * YAW) @ (position - BASE)


def franka_kitchen_scene(rng: Generator) -> Scene:
    """That world always starts the same, so the seed draws only where the camera hangs."""
    room, kettle = _room(), read_mjcf(package_file(MODEL))
    box(room.worldbody, (-4, -4, -0.1), (4, 4, 0), rgba=(0.55, 0.53, 0.5, 1), **VISUAL_ONLY)
    for joint, sense in zip(room.joints, _senses(), strict=True):
        joint.axis, joint.range = sense * joint.axis, np.sort(sense * joint.range)
    for geom in room.geoms:  # what is solid is known here by its contype
        geom.contype = geom.conaffinity
    scored = tuple(joint.name for joint in room.joints if not joint.name.endswith(FOLLOWERS))
    open_at = {
        room.joints[index - ARM_JOINTS].name: abs(float(goal))
        for task in package_tasks().values()
        for index, goal in zip(task.indices, task.goal, strict=True)
        if goal and index - ARM_JOINTS < len(room.joints)
    }
    for body in [body for body in kettle.worldbody.bodies if body.name != "kettle"]:
        kettle.delete(body)
    stands_at = from_package(kettle.body("kettle").pos)
    kettle.body("kettle").pos = (0, 0, 0)
    origin, eye = from_package(np.zeros(3)), np.add((-0.33, 0.45, 0.72), rng.uniform(-0.03, 0.03, 3))
    return Scene(
        [
            SceneObject(
                "room", _lean(room), tuple(origin), -YAW, fixed=True, joints=scored, open_at=open_at, is_room=True
            ),
            SceneObject("kettle", _lean(kettle), tuple(stands_at), -YAW),
        ],
        camera=Viewpoint(tuple(eye), (0.6, 0.38, 0.36), fovy=84),
        audience=Viewpoint((-1.15, 0.95, 0.95), (0.5, 0.25, 0.33), fovy=52),
    )


def _room() -> mujoco.MjSpec:
    room = read_mjcf(package_file(MODEL))
    for name in ("panda0_link0", "kettle"):
        room.delete(room.body(name))
    return room


@cache
def _senses() -> Array:
    """-1 for each of the room's joints that is turned round, so that its lower limit is off or closed."""
    return np.array([-1.0 if joint.range[0] < 0 else 1.0 for joint in _room().joints])


def _lean(spec: mujoco.MjSpec) -> mujoco.MjSpec:
    """Without the meshes and textures of what was taken out, which would still be loaded."""
    meshes, materials = {geom.meshname for geom in spec.geoms}, {geom.material for geom in spec.geoms}
    textures = {name for each in spec.materials if each.name in materials for name in each.textures}
    for assets, used in ((spec.meshes, meshes), (spec.materials, materials), (spec.textures, textures)):
        for asset in [asset for asset in assets if asset.name not in used]:
            spec.delete(asset)
    spec.njmax = spec.nconmax = spec.nuser_actuator = -1  # MuJoCo's defaults, as in the world that it joins
    return spec
