"""Reads a scene: a built-in name, or a TOML file that places the user's own models."""

import os
from pathlib import Path
from typing import Annotated

import mujoco
import numpy as np
from numpy.random import Generator
from pydantic import Field, field_validator

from tools.errors import BadInput, UnknownName
from tools.input_files import check_file, expanded
from tools.robot.sim.balls import MOST_BALLS
from tools.robot.sim.catalogue import OBJECTS, SCENES, built_in_object
from tools.robot.sim.mjcf import read_mjcf, rescale, scored_joints
from tools.robot.sim.model_limits import MAX_BODIES, MAX_GEOMS, check_count, check_width
from tools.robot.sim.scene import Scene, SceneObject
from tools.robot.sim.shapes import new_model
from tools.toml_files import MAX_BYTES, FileName, Table, read_toml

MAX_OBJECTS = 50
FURTHEST = 10.0  # m from the base, along each axis


class _Entry(Table):
    model: FileName
    pos: tuple[float, float, float]
    yaw_deg: Annotated[float, Field(ge=-3600, le=3600)] = 0.0
    scale: Annotated[float, Field(gt=0, le=1e6)] = 1.0
    fixed: bool = False
    mass: Annotated[float, Field(ge=1e-4, le=1000)] | None = None
    joint: str | None = None
    balls: Annotated[int, Field(ge=0, le=MOST_BALLS)] = 0

    @field_validator("pos")
    @classmethod
    def _is_near(cls, pos: tuple[float, ...]) -> tuple[float, ...]:
        if max(map(abs, pos)) > FURTHEST:
            raise ValueError(f"it is in metres, and each must be within {FURTHEST:g} of the arm's base")
        return pos


class _File(Table):
    table: bool = True
    object: Annotated[list[_Entry], Field(min_length=1, max_length=MAX_OBJECTS)]


def load_scene(scene: str | Path, seed: int) -> Scene:
    if seed < 0:
        raise BadInput(f"The seed must be 0 or more, not {seed}.")
    rng = np.random.default_rng(seed)
    if scene in SCENES:
        return SCENES[str(scene)](rng)
    path = expanded(scene)
    if not os.path.isfile(path):
        raise UnknownName("scene", str(scene), [*SCENES, "or the path of a scene file that exists"])
    check_file(path, MAX_BYTES, "scene file")
    try:
        contents, objects = read_toml(path, _File), list[SceneObject]()
        for entry in contents.object:
            objects.append(_load_object(entry, path.parent, rng))
            check_count(sum(len(each.spec.bodies) - 1 + each.balls for each in objects), MAX_BODIES, "bodies and balls")
            check_count(sum(len(each.spec.geoms) for each in objects), MAX_GEOMS, "shapes")
        return Scene(objects, table=contents.table)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


def _load_object(entry: _Entry, folder: Path, rng: Generator) -> SceneObject:
    name = entry.model.lower().replace("_", " ")
    if name in OBJECTS:
        spec, joints = built_in_object(name, rng)
        rescale(spec, entry.scale)
    else:
        spec, joints = _read_model(folder / expanded(entry.model.replace("\\", "/")), entry.scale), ()
    check_count(len(spec.bodies) - 1, MAX_BODIES, "bodies and balls")  # MuJoCo's time grows with their square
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
    if not os.path.isfile(path):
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
    if len(triangles):  # before the seconds that it takes to split it
        check_width(path.name, float(np.ptp(triangles, axis=(0, 1)).max()), scale)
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
    check_width(entry.model, size, entry.scale)
    if not np.abs(np.r_[data.geom_xpos, data.site_xpos]).max() < 1000:
        raise BadInput(f"{entry.model} has a shape or a site over 1,000 m from its origin.")
