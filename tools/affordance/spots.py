"""Finds where an object could be set down."""

import numpy as np
from scipy.ndimage import distance_transform_edt, maximum_filter, minimum_filter
from scipy.spatial import KDTree

from tools.affordance.lips import opening
from tools.geometry.pose import Array

CELL = 0.01  # m
MOST_SPOTS = 24


def table_height(points: Array) -> float:
    levels, counts = np.unique(np.round(points[::7, 2] / 0.003), return_counts=True)
    return float(levels[counts.argmax()] * 0.003)


def level_spots(surface: Array, radius: float, near: Array) -> Array:
    """(n, 3) where a foot of this radius would stand wholly on a level part of `surface`; the nearest come first."""
    corner = surface[:, :2].min(axis=0) - 2 * CELL
    cells = ((surface[:, :2] - corner) / CELL).astype(int)
    top = np.full(cells.max(axis=0) + 3, -9.0)
    np.maximum.at(top, tuple(cells.T), surface[:, 2])
    level = (top > -9) & (maximum_filter(top, 3) - minimum_filter(top, 3) < 0.006)
    room = distance_transform_edt(level) * CELL
    fits = room > min(radius, 0.8 * room.max())
    spots = np.c_[corner + CELL * (np.argwhere(fits) + 0.5), top[fits]]
    spots, chosen = (
        spots[np.argsort(np.linalg.norm(spots - near, axis=1) - 0.5 * room[fits].clip(max=2 * radius))],
        list[Array](),
    )
    while len(spots) and len(chosen) < MOST_SPOTS:
        chosen.append(spots[0])
        spots = spots[np.linalg.norm(spots - spots[0], axis=1) > 0.05]
    return np.reshape(chosen, (-1, 3))


def spots_on(target: Array, item: Array, radius: float) -> Array:
    """(n, 3) for the foot of `item`, whose points have that as their origin: in a vessel's mouth, else on its top."""
    if not (mouth := opening(target)) or mouth[1] > 0.16:
        # The lowest come first, as the floor of an open drawer.
        return level_spots(target, radius, np.r_[target[:, :2].mean(axis=0), target[:, 2].min()])
    spot, walls = mouth[0].copy(), KDTree(target)
    while spot[2] > target[:, 2].min() and walls.query(item[::5] + spot, distance_upper_bound=0.01)[0].min() > 0.004:
        spot[2] -= 0.003
    return spot + np.outer((0, 0.012, 0.025, 0.04), (0, 0, 1))  # if the hand doesn't fit in, it lets go a little higher
