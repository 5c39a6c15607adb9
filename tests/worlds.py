"""Small scenes for tests, and the truth about a world as an outside scorer would read it."""

import json
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from assistant.bench.trials import saved_world
from assistant.bench.variations import write_scene
from tools.motion.arm import Arm
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator

COMMAND = str(Path(sys.executable).with_name("affordant"))
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")

TAP = """
<mujoco>
  <worldbody>
    <body>
      <geom type="cylinder" fromto="0 0 0 0 0 0.16" size="0.02"/>
      <geom type="capsule" fromto="0 0 0.1 -0.15 0 0.13" size="0.012"/>
      <geom type="cylinder" fromto="-0.15 0 0.13 -0.15 0 0.1" size="0.011"/>
      <body pos="0 0 0.16">
        <joint name="lever" axis="0 0 1" range="0 60" {joint}/>
        <geom type="cylinder" fromto="0 0 -0.005 0 0 0.025" size="0.018"/>
        <geom type="capsule" fromto="0 0 0.018 0 0.1 0.025" size="0.005"/>
      </body>
    </body>
  </worldbody>
</mujoco>
"""


def scene_file(folder, *objects, **models):
    """Each object is a dict of a scene file's keys; `models` are written beside it as NAME.xml."""
    for name, text in models.items():
        (folder / f"{name}.xml").write_text(text)
    return write_scene(folder / "scene.toml", {"object": objects})


def tap_scene(folder, joint='frictionloss="0.3"', **keys):
    return scene_file(
        folder, {"model": "tap.xml", "pos": [0.58, 0, 0], "fixed": True, **keys}, tap=TAP.format(joint=joint)
    )


def qpos(robot):
    return saved_world(robot)[1]


def openness(robot, name):
    """How far open the most open joint with `name` in its name is, from 0 to 1."""
    model, positions = saved_world(robot)
    joints = [model.joint(i) for i in range(model.njnt) if name in model.joint(i).name]
    return max((positions[joint.qposadr[0]] - joint.range[0]) / np.ptp(joint.range) for joint in joints)


def place_of(robot, which, seed=0):
    """Where a free object stands: by its index in the scene, or by its name in `kitchen`."""
    model, positions = saved_world(robot)
    if isinstance(which, str):
        which = [item.name for item in load_scene("kitchen", seed).objects].index(which)
    return positions[model.jnt_qposadr[model.body(f"{which}/").jntadr[0]] :][:3]


def cell_file(folder, scene, address, limits="", arm=""):
    """Its camera is a folder with one frame of the scene."""
    with closing(Simulator(load_scene(scene, 0))) as simulator:
        view = Arm(simulator).observe()
    (frames := folder / "frames").mkdir(exist_ok=True)
    Image.fromarray(view.colour).save(frames / "1-color.png", compress_level=1)
    np.save(frames / "1-depth.npy", view.depth)
    np.savetxt(frames / "camera.txt", view.intrinsics)
    (folder / "fixed.json").write_text(json.dumps({"camera": "fixed", "matrix": view.T_world_camera.tolist()}))
    camera = '[camera.fixed]\nfolder = "frames"\npose = "fixed.json"'
    (path := folder / "cell.toml").write_text(
        f'[arm]\naddress = "{address}"\nrealtime = false\n{arm}\n{camera}\n[limits]\n{limits}\n'
    )
    return path
