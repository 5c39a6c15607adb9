"""Finds the ends of an object's branches, and ranks them by how much they look like a handle."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from tools.geometry.cloud import neighbour_graph, principal_axes
from tools.geometry.pose import Array, across, unit

PITCH = 0.003  # m between the points that this module expects
LINK = 1.9 * PITCH
SHORTEST_BRANCH = 0.009
GRIP_INSET = 0.009  # from the very end


@dataclass(frozen=True, eq=False)
class Tip:
    point: Array  # (3,) the middle of the branch where it should be gripped
    outward: Array  # (3,) unit, along the branch toward its end
    section: Array  # (n, 3) the surface around `point`, relative to it
    promise: float  # 0 to 1


def find_tips(points: Array) -> list[Tip]:
    """Tips are the maxima of distance from the base, measured along the surface. The most promising come first."""
    graph = neighbour_graph(points, LINK)
    base = np.flatnonzero(points[:, 2] < points[:, 2].min() + 0.008)
    footprint = KDTree(points[base, :2])
    peaks = _peaks(_distance_from(base, points, graph), graph)
    tips = [_describe(points, graph, end, length, footprint.query(points[end, :2])[0]) for end, length in peaks]
    return sorted(tips, key=lambda tip: -tip.promise)


def tip_at(points: Array, centre: Array, promise: float) -> Tip:
    """A place to grip that need not be the end of anything."""
    around = points[np.linalg.norm(points - centre, axis=1) < 0.025]
    along = principal_axes(around)[0]
    outward = along * np.sign(along @ (centre - points.mean(axis=0)) or 1)
    return _cut(around[np.abs((around - centre) @ along) < GRIP_INSET], outward, promise)


def _distance_from(base: np.ndarray, points: Array, graph: csr_array) -> Array:
    distance = dijkstra(graph, indices=base, min_only=True)
    # Occlusion cuts pieces off. Each hangs on by its nearest point to what is already reached.
    while not (reached := np.isfinite(distance)).all():
        gaps, nearest = KDTree(points[reached]).query(points[~reached])
        closest = gaps.argmin()
        onward = dijkstra(graph, indices=np.flatnonzero(~reached)[closest])
        distance = np.minimum(distance, distance[reached][nearest[closest]] + gaps[closest] + onward)
    return distance


def _peaks(height: Array, graph: csr_array) -> list[tuple[int, float]]:
    """Local maxima, each with how far it rises above the saddle that joins it to a higher one."""
    summit = np.full(len(height), -1)  # union-find over the points visited so far, highest first
    peaks: list[tuple[Any, float]] = []

    def root(i: int) -> int:
        while summit[i] != i:
            i = summit[i]
        return i

    for i in np.argsort(-height):
        neighbours = graph.indices[graph.indptr[i] : graph.indptr[i + 1]]
        above = {root(j) for j in set(summit[neighbours].tolist()) - {-1}}
        summit[i] = highest = max(above, key=lambda j: height[j], default=i)
        for lower in above - {highest}:
            peaks.append((lower, height[lower] - height[i]))
            summit[lower] = highest
    _, piece = connected_components(graph)
    tops = np.flatnonzero(summit == np.arange(len(height)))
    peaks += [(top, height[top] - height[piece == piece[top]].min()) for top in tops]
    return [(int(peak), float(rise)) for peak, rise in peaks if rise >= SHORTEST_BRANCH]


def _describe(points: Array, graph: csr_array, end: int, length: float, overhang: float) -> Tip:
    # Measuring along the surface keeps a lever apart from the column that it stands close to.
    from_end = dijkstra(graph, indices=end, limit=0.05)
    span = float(np.clip(length, 0.02, 0.045))
    branch = points[from_end <= span]
    axes = principal_axes(branch)
    rough = unit(points[from_end <= span / 2].mean(axis=0) - branch.mean(axis=0))
    spread = np.ptp(branch @ axes.T, axis=0)
    outward = axes[0] * np.sign(axes[0] @ rough or 1) if spread[0] > 1.3 * spread[1] else rough
    grip = branch[(branch @ outward).max() - branch @ outward < 2 * GRIP_INSET]

    # A lever's surface is the same narrow band all along, while around the corner of a thick body it spreads out.
    neck = points[from_end <= max(span, 0.03)]
    spread = np.ptp(neck @ principal_axes(neck).T, axis=0) + PITCH / 2
    slender = np.exp(-spread[1] * spread[2] / 0.018**2) * min(spread[0] / spread[1] / 1.6, 1.0) ** 2
    long_enough = min(length / 0.035, 1.0)
    # A spout reaches far out from where it stands, and points down.
    unlike_spout = np.interp(overhang, (0.1, 0.16), (1.0, 0.3)) * np.interp(outward[2], (-0.7, -0.3), (0.3, 1.0))
    return _cut(grip, outward, float(slender * long_enough * unlike_spout))


def _cut(grip: Array, outward: Array, promise: float) -> Tip:
    # The middle of the extent, since the mean leans toward the side that the cameras saw.
    axes = principal_axes(across(grip, outward))
    axes = np.array([axes[0], np.cross(outward, axes[0]), outward])
    local = grip @ axes.T
    centre = (local.min(axis=0) + local.max(axis=0)) / 2 @ axes
    return Tip(centre, outward, grip - centre, promise)
