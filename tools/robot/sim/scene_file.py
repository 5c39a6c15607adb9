"""Reads a scene: a built-in name, or a TOML file that places the user's own models."""

from pathlib import Path
from typing import Annotated

import mujoco
import numpy as np
from numpy.random import Generator
from pydantic import Field

from tools.errors import BadInput, UnknownName
from tools.robot.sim.balls import MOST_BALLS
from tools.robot.sim.catalogue import OBJECTS, SCENES, built_in_object
from tools.robot.sim.mjcf import read_mjcf, rescale, scored_joints
from tools.robot.sim.scene import Scene, SceneObject
from tools.robot.sim.shapes import new_model
from tools.toml_files import Table, read_toml

MAX_OBJECTS = 50
SMALLEST, LARGEST = 0.005, 6.0  # m across

Positive = Annotated[float, Field(gt=0)]


class _Entry(Table):
    model: str
    pos: tuple[float, float, float]
    yaw_deg: float = 0.0
    scale: Positive = 1.0
    fixed: bool = False
    mass: Positive | None = None
    joint: str | None = None
    balls: Annotated[int, Field(ge=0, le=MOST_BALLS)] = 0


class _File(Table):
    table: bool = True
    object: Annotated[list[_Entry], Field(min_length=1, max_length=MAX_OBJECTS)]


def load_scene(scene: str | Path, seed: int) -> Scene:
    if seed < 0:
        raise BadInput(f"The seed must be 0 or more, not {seed}.")
    rng = np.random.default_rng(seed)
    if scene in SCENES:
        return SCENES[str(scene)](rng)
    path = Path(scene).expanduser()
    if not path.is_file():
        raise UnknownName("scene", str(scene), [*SCENES, "or the path of a scene file that exists"])
    try:
        contents = read_toml(path, _File)
        return Scene([_load_object(entry, path.parent, rng) for entry in contents.object], table=contents.table)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


def _load_object(entry: _Entry, folder: Path, rng: Generator) -> SceneObject:
    name = entry.model.lower().replace("_", " ")
    if name in OBJECTS:
        spec, joints = built_in_object(name, rng)
        rescale(spec, entry.scale)
    else:
        spec, joints = _read_model(folder / Path(entry.model.replace("\\", "/")).expanduser(), entry.scale), ()
    try:
        model = spec.copy().compile()
    except ValueError as error:
        raise BadInput(f"{entry.model} is not a valid model: {' '.join(str(error).split())}") from error
    _check_size(entry, model)
    joints = joints if joints and not entry.joint else scored_joints(model, entry.joint)
    return SceneObject(
        name if name in OBJECTS else entry.model,
        spec,
        entry.pos,
        np.radians(entry.yaw_deg),
        entry.fixed,
        entry.mass,
        joints,
        entry.balls,
    )


def _read_model(path: Path, scale: float) -> mujoco.MjSpec:
    if not path.is_file():
        raise BadInput(f"the model {path} does not exist, and is no built-in object ({', '.join(OBJECTS)}).")
    suffix = path.suffix.lower()
    if suffix in (".xml", ".mjcf"):
        spec = read_mjcf(path)
        rescale(spec, scale)
        return spec
    from tools.robot.sim import meshes, urdf  # trimesh is slow to import

    if suffix == ".urdf":
        return urdf.read_urdf(path, scale)
    if suffix not in meshes.SUFFIXES:
        raise UnknownName("kind of model", suffix, (".xml", ".mjcf", ".urdf", *meshes.SUFFIXES))
    triangles = meshes.read_triangles(path, np.diag([scale, scale, scale, 1]))
    spec, body = new_model()
    meshes.add_visible(spec, body, triangles)
    meshes.add_solid(spec, body, triangles, may_be_vessel=True)
    return spec


def _check_size(entry: _Entry, model: mujoco.MjModel) -> None:
    if not model.ngeom:
        raise BadInput(f"{entry.model} has no surface.")
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    size = float(np.max(np.ptp(data.geom_xpos, axis=0)) + 2 * np.max(model.geom_aabb[:, 3:]))
    if size > LARGEST:
        hint = f"If it is in millimetres, set scale = {entry.scale / 1000:g}; if in centimetres, {entry.scale / 100:g}."
        raise BadInput(f"{entry.model} is about {size:.0f} m across. {hint}")
    if size < SMALLEST:
        raise BadInput(f"{entry.model} is only {1000 * size:.2g} mm across. Check its scale.")
