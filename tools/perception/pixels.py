"""Which neighbouring pixels of an RGB-D frame belong together."""

from dataclasses import dataclass

import cv2
import numpy as np

from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask, unit


@dataclass(frozen=True, eq=False)
class Links:
    """Whether each pixel is joined to the one on its right (h, w - 1) and to the one below it (h - 1, w)."""

    right: Mask
    down: Mask

    def __and__(self, other: "Links") -> "Links":
        return Links(self.right & other.right, self.down & other.down)

    @classmethod
    def where_alike(cls, image: np.ndarray, tolerance: float) -> "Links":
        """Joined where the vectors of `image` (h, w, c) differ by less than `tolerance`."""
        steps = (np.diff(image, axis=axis) for axis in (1, 0))
        return cls(*(np.einsum("ijk,ijk->ij", step, step) < tolerance**2 for step in steps))

    def pieces(self, within: Mask, smallest: int) -> list[Mask]:
        """The connected parts of `within` that have at least `smallest` pixels."""
        if not within.any():
            return []
        (top, bottom), (left, right) = (np.flatnonzero(within.any(axis=axis))[[0, -1]] for axis in (1, 0))
        rows, columns = slice(top, bottom + 1), slice(left, right + 1)
        # On a grid of twice the size, links are cells too, so plain labelling respects them.
        grid = np.zeros((2 * (bottom - top) + 1, 2 * (right - left) + 1), bool)
        grid[::2, ::2] = within[rows, columns]
        grid[::2, 1::2], grid[1::2, ::2] = self.right[rows, left:right], self.down[top:bottom, columns]
        labels = np.zeros(within.shape, np.int32)
        labels[rows, columns] = inner = cv2.connectedComponents(grid.view(np.uint8), connectivity=4)[1][::2, ::2]
        return [labels == i for i in np.flatnonzero(np.bincount(inner[within[rows, columns]]) >= smallest)]


def normals(view: Observation) -> Array:
    """(h, w, 3) unit normals that face the camera."""
    points = cv2.blur(view.points.astype(np.float32), (3, 3))
    return unit(np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1)))


def chromaticity(colour: np.ndarray) -> Array:
    """(..., 4): hue and saturation, which shading leaves alone, and a little of the brightness."""
    rgb = colour.astype(np.float32) + 20
    total = rgb.sum(axis=-1, keepdims=True)
    return np.concatenate([rgb / total, 0.06 * np.log(total)], axis=-1)


def convex(points: Array, normal: Array) -> Links:
    """Cut along concave creases, where one thing rests against another."""
    joined = []
    for axis in (1, 0):
        step = unit(np.roll(points, -2, axis) - np.roll(points, 1, axis))
        turn = np.roll(normal, -2, axis) - np.roll(normal, 1, axis)
        joined.append(np.delete(np.einsum("ijk,ijk->ij", step, turn) > -0.4, -1, axis))
    return Links(*joined)
