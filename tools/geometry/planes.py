"""Flat faces in a point cloud."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tools.geometry.cloud import downsample, principal_axes
from tools.geometry.pose import UP, Array, unit

THICKNESS = 0.0025  # m to either side
FURTHEST = 0.115  # m: the most that a handle or a knob stands off what it is mounted on


@dataclass(frozen=True, eq=False)
class Plane:
    normal: Array  # (3,) unit
    offset: float  # m from the origin, along it

    @property
    def is_upright(self) -> bool:
        return bool(abs(self.normal[2]) <= 0.5)

    @property
    def axes(self) -> Array:
        """(2, 3): sideways and upward in an upright plane."""
        sideways = unit(np.cross(UP, self.normal))
        return np.array([sideways, np.cross(self.normal, sideways)])

    def height(self, points: Array) -> Array:
        return points @ self.normal - self.offset

    def holds(self, points: Array) -> np.ndarray:
        return np.abs(self.height(points)) < THICKNESS

    def moved(self, T: Array) -> "Plane":
        normal = T[:3, :3] @ self.normal
        return Plane(normal, self.offset + float(normal @ T[:3, 3]))

    def facing(self, point: Array) -> "Plane":
        return self if self.height(point) > 0 else Plane(-self.normal, -self.offset)


def flat_faces(points: Array) -> Iterator[Plane]:
    """The large ones, the largest first."""
    rng, rest = np.random.default_rng(0), downsample(points, 0.008)
    while len(rest) > 80:
        a = rng.choice(rest, 150)
        b, c = (
            rest[np.linalg.norm(rest - (a + rng.normal(0, 0.03, a.shape))[:, None], axis=2).argmin(1)] for _ in "bc"
        )
        normals = unit(np.cross(b - a, c - a))
        fits = (np.abs(rest @ normals.T - np.sum(a * normals, axis=1)) < 0.0015) & normals.any(axis=1)
        face = rest[fits[:, fits.sum(axis=0).argmax()]]
        if len(face) < 80:
            return
        normal = principal_axes(face)[2]
        yield (plane := Plane(normal, float(face.mean(axis=0) @ normal)))
        rest = rest[~plane.holds(rest)]


def wall_behind(point: Array, around: Array, eye: Array) -> Plane | None:
    """The upright face among `around` (n, 3) that `point` stands just in front of, as seen from `eye`."""
    for face in flat_faces(around):
        wall = face.facing(eye)
        if wall.is_upright and 2 * THICKNESS < wall.height(point) < FURTHEST:
            offsets = (around[wall.holds(around)] - point) @ wall.axes.T
            offsets = offsets[np.linalg.norm(offsets, axis=1) < 0.11]
            sides = [np.sum(sense * offsets[:, i] > np.abs(offsets[:, 1 - i])) for i in (0, 1) for sense in (1, -1)]
            if sorted(sides)[1] > 0.02 * len(offsets) > 0:  # the thing itself may hide one side
                return wall
    return None
