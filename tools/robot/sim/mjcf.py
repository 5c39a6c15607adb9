"""Makes someone else's MJCF model fit to stand in our world."""

from pathlib import Path

import mujoco
import numpy as np

from tools.errors import BadInput, UnknownName
from tools.robot.sim.model_limits import check_mjcf

_Joint = mujoco.mjtJoint
SHOWN_GROUPS = 3  # MuJoCo draws geom groups 0 to 2


def read_mjcf(path: Path) -> mujoco.MjSpec:
    try:
        check_mjcf(path)
        spec = _parse(path.resolve())
    except BadInput as error:
        raise BadInput(f"{path.name}: {error}") from error
    except (ValueError, OSError) as error:
        raise BadInput(f"{path.name} is not a valid model: {' '.join(str(error).split())}") from error
    # The world has its own floor, light and cameras, the scene file says what is free, and only the arm is driven.
    floors = [geom for geom in spec.geoms if geom.type == mujoco.mjtGeom.mjGEOM_PLANE]
    free = [joint for joint in spec.joints if joint.type == _Joint.mjJNT_FREE]
    for element in [*spec.keys, *spec.sensors, *spec.actuators, *spec.lights, *spec.cameras, *floors, *free]:
        spec.delete(element)
    if all(geom.group >= SHOWN_GROUPS for geom in spec.geoms):
        for geom in spec.geoms:
            geom.group = 0
    for i, joint in enumerate(spec.joints):
        joint.name = joint.name or f"joint{i + 1}"
    ours = mujoco.MjSpec()  # the world has its own options and sizes
    for setting in ("option", "memory", "njmax", "nconmax", "nkey", *(each for each in dir(ours) if "nuser_" in each)):
        setattr(spec, setting, getattr(ours, setting))
    return spec


def _parse(path: Path) -> mujoco.MjSpec:
    """MuJoCo opens only what ends in `.xml`, so any other is handed to it under such a name."""
    if path.suffix == ".xml":
        return mujoco.MjSpec.from_file(str(path))
    return mujoco.MjSpec.from_file(f"{path}.xml", include={f"{path}.xml": path.read_bytes()})


def scored_joints(model: mujoco.MjModel, name: str | None) -> tuple[str, ...]:
    """The joint that the scene file names, else the model's only one."""
    names = [model.joint(i).name for i in range(model.njnt)]
    if name is None and len(names) > 1:
        raise BadInput(f'the model has several joints. Set joint = "..." to one of: {", ".join(names)}.')
    if name is not None and name not in names:
        raise UnknownName("joint", name, names or ["none, as the model has no joints"])
    scored = (name,) if name else tuple(names)
    for joint in map(model.joint, scored):
        if joint.type[0] == _Joint.mjJNT_BALL or not joint.limited[0]:
            raise BadInput(f"joint {joint.name!r} must be a hinge or a slide with a range, from off to on.")
    return scored


def rescale(spec: mujoco.MjSpec, scale: float) -> None:
    """Scale lengths about the model's origin. Densities and joint friction stay as they are."""
    for element in [*spec.bodies, *spec.frames, *spec.geoms, *spec.sites, *spec.joints]:
        element.pos = element.pos * scale
    for shape in [*spec.geoms, *spec.sites]:
        shape.size, shape.fromto = shape.size * scale, shape.fromto * scale
    for mesh in spec.meshes:
        mesh.scale = mesh.scale * scale
    for body in spec.bodies:
        if body.explicitinertial:
            body.ipos, body.mass = body.ipos * scale, body.mass * scale**3
            body.inertia, body.fullinertia = body.inertia * scale**5, body.fullinertia * scale**5
    for joint in spec.joints:
        if joint.type == _Joint.mjJNT_SLIDE:
            joint.range = np.multiply(joint.range, scale)
