"""Writes scene files again, mirrored, turned and shifted."""

import json
import tomllib
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from numpy.random import Generator

from tools.geometry.pose import UP, exp
from tools.robot.sim.mjcf import read_mjcf

PIVOT = np.array([0.6, 0.0, 0.0])  # about where a faucet stands, so that turning keeps it in reach
TURN, SHIFT = 25.0, 0.05  # degrees and m, at most


def vary(scene: Path, folder: Path, rng: Generator, mirrored: bool) -> Path:
    """Mirroring swaps the arm's left and right. It needs MJCF of plain shapes; other models are only turned."""
    contents = tomllib.loads(scene.read_text(encoding="utf-8-sig"))
    turn, shift = rng.uniform(-TURN, TURN), rng.uniform(-SHIFT, SHIFT, 3) * (0.6, 1, 0)
    for i, entry in enumerate(contents["object"]):
        model, pos, yaw = (
            scene.parent.resolve() / entry["model"],
            np.array(entry["pos"], float),
            entry.get("yaw_deg", 0),
        )
        if model.is_file():
            entry["model"] = str(model)
        if mirrored and model.suffix == ".xml" and (xml := _mirror_image(model)):
            entry["model"], pos[1], yaw = f"{scene.stem}-{i}.xml", -pos[1], -yaw
            (folder / entry["model"]).write_text(xml, encoding="utf-8")
        entry["pos"] = (PIVOT + shift + exp(UP * np.radians(turn)) @ (pos - PIVOT)).tolist()
        entry["yaw_deg"] = yaw + turn
    return write_scene(folder / f"{scene.stem}-{rng.integers(10**6)}.toml", contents)


def write_scene(path: Path, contents: dict[str, Any]) -> Path:
    lines = [f"table = {json.dumps(contents.get('table', True))}"]
    for entry in contents["object"]:
        lines += ["[[object]]", *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items())]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def _mirror_image(path: Path) -> str | None:
    spec = read_mjcf(path)
    if spec.meshes:
        return None
    spec.compile()
    spec = mujoco.MjSpec.from_string(spec.to_xml())  # written out, every orientation is a quaternion
    for element in [*spec.bodies, *spec.geoms, *spec.sites]:
        element.pos, element.quat = element.pos * (1, -1, 1), element.quat * (1, -1, 1, -1)
    for joint in spec.joints:
        joint.pos = joint.pos * (1, -1, 1)
        joint.axis = joint.axis * (1, -1, 1) * (-1 if joint.type == mujoco.mjtJoint.mjJNT_HINGE else 1)
    spec.compile()
    return str(spec.to_xml())
