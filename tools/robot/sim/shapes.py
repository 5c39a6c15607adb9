"""Short ways to add geometry to a MuJoCo body."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

Geom = mujoco.mjtGeom
VISUAL_ONLY = {"contype": 0, "conaffinity": 0, "mass": 0}
CONTACT_ONLY = {"group": 3}


def new_model() -> tuple[mujoco.MjSpec, mujoco.MjsBody]:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    return spec, spec.worldbody.add_body(name="body")


def box(body: mujoco.MjsBody, low: ArrayLike, high: ArrayLike, **options: Any) -> None:
    low, high = np.asarray(low), np.asarray(high)
    body.add_geom(type=Geom.mjGEOM_BOX, pos=(low + high) / 2, size=np.abs(high - low) / 2, **options)


def rod(body: mujoco.MjsBody, start: ArrayLike, end: ArrayLike, radius: float, **options: Any) -> None:
    options.setdefault("type", Geom.mjGEOM_CYLINDER)
    body.add_geom(fromto=np.r_[start, end], size=(radius, 0, 0), **options)


def tube(body: mujoco.MjsBody, path: ArrayLike, radius: float, **options: Any) -> None:
    """A bent round tube through the points of `path`."""
    path = np.asarray(path)
    for i in range(len(path) - 1):
        rod(body, path[i], path[i + 1], radius, type=Geom.mjGEOM_CAPSULE, **options)


def lathe(spec: mujoco.MjSpec, body: mujoco.MjsBody, profile: Sequence[tuple[float, float]], **options: Any) -> None:
    """A surface of revolution about z, from (radius, height) pairs, lowest first. It collides as its hull."""
    sides = 24
    angle = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    # Each band has vertices of its own, so that shading is smooth around it and crisp at its edges.
    radius, height = np.repeat(np.array(profile), 2, axis=0)[1:-1].T[:, :, None]
    radius = np.maximum(radius, 1e-4)
    vertices = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), height), axis=-1)
    here = np.arange(0, len(radius), 2)[:, None] * sides + np.arange(sides)
    beside = np.roll(here, -1, axis=1)
    faces = np.stack([here, beside, beside + sides, here, beside + sides, here + sides], axis=-1)
    mesh = spec.add_mesh(name=f"lathe{len(spec.meshes)}", uservert=vertices.ravel(), userface=faces.ravel())
    mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX  # a profile may be open
    body.add_geom(type=Geom.mjGEOM_MESH, meshname=mesh.name, **options)


def shell(
    spec: mujoco.MjSpec,
    body: mujoco.MjsBody,
    wall: Sequence[tuple[float, float]],
    thickness: float,
    sides: int = 16,
    gap: int = 0,
) -> None:
    """The unseen staves that make a surface of revolution hollow to the touch.

    The lowest band lacks `gap` staves, on the side of -x.
    """
    half = np.pi / sides
    for band, ends in enumerate(pairwise(wall)):
        corners = [
            ((radius - inward) * np.cos(half), side * (radius - inward) * np.sin(half), height)
            for (radius, height), inward, side in product(ends, (0, thickness), (-1, 1))
        ]
        mesh = spec.add_mesh(name=f"stave{len(spec.meshes)}", uservert=np.ravel(corners))
        for angle in (2 * np.arange(sides) + 1) * half:
            if band or abs(angle - np.pi) > gap * half:
                body.add_geom(type=Geom.mjGEOM_MESH, meshname=mesh.name, euler=(0, 0, angle), **CONTACT_ONLY)
