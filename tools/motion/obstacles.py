"""What the cameras saw, as something to keep clear of."""

import copy
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample, near
from tools.geometry.pose import Array
from tools.motion.limits import Limits

REACH = 1.15  # m from the base; nothing further can be hit


class Obstacles:
    def __init__(
        self, views: Sequence[Observation], focus: Array, reach: float = REACH, limits: Limits | None = None
    ) -> None:
        """`views` have the arm removed. The cloud is fine near `focus` (n, 3), where fingers have to fit."""
        self._views, self._limits = views, limits if limits and limits.keep_out else None
        seen = np.concatenate([view.points[view.valid] for view in views])
        close = np.all((seen > focus.min(axis=0) - 0.03) & (seen < focus.max(axis=0) + 0.03), axis=1)
        rest = seen[~close][::3]
        rest = rest[np.linalg.norm(rest, axis=1) < reach]
        self._tree = _tree(np.r_[downsample(seen[close], 0.003), downsample(rest, 0.01)])

    def without(self, part: Array, radius: float = 0.006) -> "Obstacles":
        """What stays when a part (n, 3) moves away."""
        return self._with_points(self._tree.data[~near(self._tree.data, part, radius)])

    def including(self, part: Array) -> "Obstacles":
        return self._with_points(np.r_[self._tree.data, part])

    def clearance(self, points: Array, radii: Array, at_most: float) -> Array:
        """The least gap between balls, (..., n, 3) and (n,), and anything seen. Negative means a collision."""
        distance, _ = self._tree.query(points, distance_upper_bound=at_most + radii.max())
        gaps = np.minimum((distance - radii).min(axis=-1), at_most)
        return np.minimum(gaps, self._limits.clearance(points, radii)) if self._limits else gaps

    def hidden_share(self, points: Array) -> Array:
        """The share of points (..., n, 3) that lie behind a surface in every view that covers them."""
        behind = np.stack([view.behind_surface(points.reshape(-1, 3)) for view in self._views])
        return (np.fmin.reduce(behind) > 0.005).reshape(points.shape[:-1]).mean(axis=-1)

    def _with_points(self, points: Array) -> "Obstacles":
        changed = copy.copy(self)
        changed._tree = _tree(points)
        return changed


def _tree(points: Array) -> KDTree:
    return KDTree(points, balanced_tree=False)  # much quicker to build, and as quick to ask
