"""What the cameras saw, as something to keep clear of."""

import copy
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import distance_transform_cdt
from scipy.spatial import KDTree

from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample, in_box, near
from tools.geometry.pose import Array
from tools.motion.limits import Limits

REACH = 1.15  # m from the base; nothing further can be hit
CELLS, MARGIN = 56, 0.16  # along the grid; m around the cloud


class Obstacles:
    def __init__(
        self, views: Sequence[Observation], focus: Array, reach: float = REACH, limits: Limits | None = None
    ) -> None:
        """`views` have the arm removed. The cloud is fine near `focus` (n, 3), where fingers have to fit."""
        self._views, self._limits = views, limits if limits and limits.keep_out else None
        low, high = focus.min(axis=0) - 0.03, focus.max(axis=0) + 0.03
        close = np.concatenate([view.cloud[in_box(view.cloud, low, high)] for view in views])
        rest = np.concatenate([view.cloud[::3] for view in views])
        rest = rest.compress((np.vecdot(rest, rest) < reach**2) & ~in_box(rest, low, high), axis=0)
        self._take(np.r_[downsample(close, 0.003), downsample(rest, 0.01)])

    def without(self, part: Array, radius: float = 0.006) -> "Obstacles":
        """What stays when a part (n, 3) moves away."""
        return self._with_points(self._tree.data[~near(self._tree.data, part, radius)])

    def including(self, part: Array) -> "Obstacles":
        return self._with_points(np.r_[self._tree.data, part])

    def clearance(self, points: Array, radii: Array, at_most: float) -> Array:
        """The least gap between balls, (..., n, 3) and (n,), and anything seen. Negative means a collision."""
        # Most of the arm is far from everything, which a grid tells ten times as fast as the tree.
        furthest, distance = at_most + radii.max(), np.full(points.shape[:-1], np.inf)
        cells = np.moveaxis(((points - self._corner) / self._cell).astype(int), -1, 0)
        may_be_near = self._least.take(np.ravel_multi_index(tuple(cells), self._least.shape, mode="clip")) < furthest
        distance[may_be_near] = self._tree.query(points[may_be_near], distance_upper_bound=furthest)[0]
        gaps = np.minimum((distance - radii).min(axis=-1), at_most)
        return np.minimum(gaps, self._limits.clearance(points, radii)) if self._limits else gaps

    def hidden_share(self, points: Array) -> Array:
        """The share of points (..., n, 3) that lie behind a surface in every view that covers them."""
        behind = np.stack([view.behind_surface(points.reshape(-1, 3)) for view in self._views])
        return (np.fmin.reduce(behind) > 0.005).reshape(points.shape[:-1]).mean(axis=-1)

    def _with_points(self, points: Array) -> "Obstacles":
        changed = copy.copy(self)
        changed._take(points)
        return changed

    def _take(self, points: Array) -> None:
        self._tree = KDTree(points, balanced_tree=False)  # much quicker to build, and as quick to ask
        self._corner = self._tree.mins - MARGIN
        size = self._tree.maxes + MARGIN - self._corner
        self._cell = size.max() / CELLS
        free = np.ones((size / self._cell).astype(int) + 1, bool)
        free[tuple(((points - self._corner) / self._cell).astype(int).T)] = False
        self._least = (distance_transform_cdt(free) - 1) * self._cell  # that any point of a cell is from the cloud
