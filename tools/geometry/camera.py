"""The pinhole camera. Its frame has x right, y down and z ahead; a pixel is (u, v) = (column, row)."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from tools.geometry.pose import Array, Mask, transform


@dataclass(frozen=True, eq=False)
class Observation:
    """One registered colour and depth frame."""

    colour: NDArray[np.uint8]  # (h, w, 3), RGB
    depth: NDArray[np.float32]  # (h, w), metres along z; 0 where there is no reading
    intrinsics: Array  # (3, 3)
    T_world_camera: Array

    @cached_property
    def valid(self) -> Mask:
        return self.depth > 0

    @cached_property
    def points(self) -> Array:
        """(h, w, 3) in the world; meaningful where `valid`."""
        v, u = np.ogrid[: self.depth.shape[0], : self.depth.shape[1]]
        return self._unproject(v, u, self.depth)

    @cached_property
    def cloud(self) -> Array:
        """(n, 3): the valid points."""
        return self.points.reshape(-1, 3).compress(self.valid.ravel(), axis=0)

    def points_at(self, pixels: np.ndarray) -> Array:
        """(n, 3) for indices into the flattened frame, without working out all the others."""
        return self._unproject(*np.divmod(pixels, self.depth.shape[1]), self.depth.ravel()[pixels])

    def _unproject(self, v: np.ndarray, u: np.ndarray, depth: np.ndarray) -> Array:
        (fx, _, cx), (_, fy, cy), _ = self.intrinsics
        if not depth.size:
            return np.zeros((*depth.shape, 3))
        in_camera = cv2.merge(np.atleast_2d((u - cx) / fx * depth, (v - cy) / fy * depth, depth.astype(float)))
        return np.asarray(cv2.transform(in_camera, self.T_world_camera[:3]), float).reshape(*depth.shape, 3)

    def thinned(self, step: int) -> "Observation":
        """Every `step`th pixel of every `step`th row."""
        colour, depth = self.colour[::step, ::step].copy(), self.depth[::step, ::step].copy()
        return Observation(colour, depth, self.intrinsics / [[step], [step], [1]], self.T_world_camera)

    def without(self, pixels: Mask) -> "Observation":
        """With no depth there. The other points are not worked out again."""
        view = replace(self, depth=np.where(pixels, np.float32(0), self.depth))
        view.__dict__["points"] = self.points
        return view

    def moved(self, T: Array) -> "Observation":
        return replace(self, T_world_camera=T @ self.T_world_camera)

    def project(self, points: Array) -> tuple[Array, Array]:
        """Pixels (n, 2) and depths (n,) of world points (n, 3)."""
        in_camera = transform(np.linalg.inv(self.T_world_camera), points)
        depth = in_camera[:, 2]
        return (in_camera @ self.intrinsics.T)[:, :2] / np.maximum(depth, 1e-6)[:, None], depth

    def behind_surface(self, points: Array) -> Array:
        """How far each point lies behind what its pixel saw: negative in free space, NaN out of view."""
        pixels, depth = self.project(points)
        in_view = (depth > 0) & np.all((pixels >= 0) & (pixels <= np.array(self.depth.shape[::-1]) - 1), axis=1)
        u, v = np.rint(pixels[in_view]).astype(int).T
        behind = np.full(len(points), np.nan)
        behind[in_view] = np.where(self.valid[v, u], depth[in_view] - self.depth[v, u], np.nan)
        return behind


def fill_holes(depth: NDArray[np.float32], widest: int = 7) -> NDArray[np.float32]:
    """With the nearest reading within `widest` pixels. Holes would cut an object into pieces."""
    gap, nearest = cv2.distanceTransformWithLabels(
        (depth == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.where(gap <= widest, np.r_[np.float32(0), depth[depth != 0]][nearest], depth)


def smooth_depth(depth: NDArray[np.float32]) -> NDArray[np.float32]:
    """Averages each reading with the pairs of opposite neighbours that lie in line with it, so edges stay sharp."""
    tolerance = 0.001 + 0.007 * depth**2
    for axis in (0, 1):
        total, count = np.zeros_like(depth), np.ones_like(depth)
        for step in (1, 2):
            bend = np.roll(depth, step, axis) + np.roll(depth, -step, axis) - 2 * depth
            in_line = (np.abs(bend) < tolerance) & (depth > 0)
            total += bend * in_line
            count += np.float32(2) * in_line
        depth = depth + total / count
    return depth
