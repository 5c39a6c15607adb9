"""Finds the ends of an object's branches, and ranks them by how much they look like a lever or a knob."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from tools.affordance.learner import PITCH, Tip
from tools.geometry.arc import Arc
from tools.geometry.cloud import main_piece, neighbour_graph, pieces, principal_axes
from tools.geometry.pose import UP, Array, across, exp, frame, unit

LINK = 1.9 * PITCH
SHORTEST_BRANCH = 0.009
GRIP_INSET = 0.009  # from the very end
MOST_TIPS = 12

HiddenShare = Callable[[Array], Array]  # of points (n, 3): the share that no camera has seen to be free space


def find_tips(points: Array, hidden_share: HiddenShare) -> list[Tip]:
    """Levers end at maxima of surface distance from the base, and knobs at maxima of height. The best come first."""
    graph, floor = neighbour_graph(points, LINK), points[:, 2].min()
    base = np.flatnonzero(points[:, 2] < floor + 0.008)
    footprint, tips = KDTree(points[base, :2]), []
    levers = [_lever(points, graph, *peak) for peak in _peaks(_distance_from(base, points, graph), graph)]
    knobs = [_knob(points, points[top]) for top, _ in _peaks(points[:, 2], graph)]
    for tip in filter(None, [*levers, *knobs, *_side_knobs(points, points[base].mean(axis=0))]):
        # A spout reaches far out from where it stands, and points down.
        overhang = footprint.query(tip.point[:2])[0]
        odds = np.interp(overhang, (0.095, 0.155), (1.0, 0.3)) * np.interp(tip.outward[2], (-0.7, -0.3), (0.3, 1.0))
        odds *= np.interp(tip.point[2] - floor, (0.01, 0.025), (0.05, 1.0))
        # A sliver of something larger, all that the cameras saw of it, has no air around it.
        odds *= np.interp(hidden_share(_ring(tip)), (0.17, 0.42), (1.0, 0.08))
        tips.append(replace(tip, promise=float(tip.promise * odds)))
    distinct: list[Tip] = []
    for tip in sorted(tips, key=lambda tip: -tip.promise):
        if all(np.linalg.norm(tip.point - better.point) > 0.012 for better in distinct):
            distinct.append(tip)
    return distinct[:MOST_TIPS]


def find_controls(points: Array, out: Array) -> list[Tip]:
    """On a small thing that stands off a wall along `out`: the end of a toggle, or the middle of a knob or its wing."""
    height = points @ out
    top, half = height.max(), np.ptp(height) / 2
    front, stem = (main_piece(points[height > top - depth], 2 * LINK) for depth in (2 * GRIP_INSET, half + PITCH))
    knob = replace(cut(front, out, 0.8), part=points, guesses=(Arc.spin(out, 1.6), Arc.spin(-out, 1.6)))
    neck = stem[stem @ out < top - half / 2]
    if len(neck) < 3 or 2 * half < 1.2 * np.ptp(stem @ widest_across(front, out)):  # a toggle is longer than wide
        return [knob]
    outward = unit(knob.point - cut(neck, out, 1.0).point)
    grip = stem[stem @ outward > (stem @ outward).max() - 4 * GRIP_INSET]
    lever, sides = outward * 2 * half, frame(outward, UP)[:, :2].T
    swings = tuple(Arc.about(sense * axis, lever, 0.7) for axis in sides for sense in (1, -1))
    return [replace(cut(grip, outward, 0.9), part=stem, guesses=swings), replace(knob, promise=0.2)]


def tip_at(points: Array, centre: Array, promise: float, outward: Array | None = None) -> Tip:
    """A place to grip, at a point of the surface that need not be the end of anything."""
    around = points[np.linalg.norm(points - centre, axis=1) < 0.022]
    if outward is None:
        along = principal_axes(around)[0]
        outward = along * np.sign(along @ (centre - points.mean(axis=0)) or 1)
    return replace(cut(around[np.abs((around - centre) @ outward) < GRIP_INSET], outward, promise), part=around)


def cut(grip: Array, outward: Array, promise: float) -> Tip:
    """The tip whose surface between the pads would be `grip` (n, 3)."""
    # The middle of the extent, since the mean leans toward the side that the cameras saw.
    wide = widest_across(grip, outward)
    axes = np.array([wide, np.cross(outward, wide), outward])
    local = grip @ axes.T
    centre = (local.min(axis=0) + local.max(axis=0)) / 2 @ axes
    return Tip(centre, outward, grip - centre, promise)


def widest_across(points: Array, axis: Array) -> Array:
    return unit(across(principal_axes(across(points, axis))[0] + (1e-6, 2e-6, 4e-6), axis))


def _distance_from(base: np.ndarray, points: Array, graph: csr_array) -> Array:
    distance = dijkstra(graph, indices=base, min_only=True)
    # Occlusion cuts pieces off. Each hangs on by its nearest point to what is already reached.
    gaps, across_gap, joined = np.full(len(points), np.inf), np.zeros(len(points)), np.isfinite(distance)
    while len(left := np.flatnonzero(np.isinf(distance))):
        gap, nearest = KDTree(points[joined]).query(points[left])  # only the piece last joined can have come closer
        closer = gap < gaps[left]
        gaps[left[closer]], across_gap[left[closer]] = gap[closer], (distance[joined][nearest] + gap)[closer]
        closest = left[gaps[left].argmin()]
        onward = dijkstra(graph, indices=closest)
        distance, joined = np.minimum(distance, across_gap[closest] + onward), np.isfinite(onward)
    return distance


def _peaks(height: Array, graph: csr_array) -> list[tuple[int, float]]:
    """Local maxima, each with how far it rises above the saddle that joins it to a higher one."""
    summit = [-1] * len(height)  # union-find over the points visited so far, highest first
    peaks: list[tuple[Any, float]] = []

    def root(i: int) -> int:
        while summit[i] != i:
            i = summit[i]
        return i

    neighbours, starts, heights = graph.indices.tolist(), graph.indptr.tolist(), height.tolist()
    for i in np.argsort(-height).tolist():
        above = set(map(root, set(map(summit.__getitem__, neighbours[starts[i] : starts[i + 1]])) - {-1}))
        summit[i] = highest = max(above, key=heights.__getitem__, default=i)
        for lower in above - {highest}:
            peaks.append((lower, height[lower] - height[i]))
            summit[lower] = highest
    _, piece = connected_components(graph)
    tops = np.flatnonzero(np.arange(len(height)) == summit)
    peaks += [(top, height[top] - height[piece == piece[top]].min()) for top in tops]
    return [(int(peak), float(rise)) for peak, rise in peaks if rise >= SHORTEST_BRANCH]


def _lever(points: Array, graph: csr_array, end: int, length: float) -> Tip:
    # Measuring along the surface keeps a lever apart from the column that it stands close to.
    from_end = dijkstra(graph, indices=end, limit=max(length, 0.05))
    # A wide paddle ends in a corner, and shows which way it runs only over a longer span.
    for span in np.clip(length, 0.02, (0.045, 0.07, 0.095)):
        branch = points[from_end <= span]
        axes = principal_axes(branch)
        spread = np.ptp(branch @ axes.T, axis=0)
        if spread[0] > 1.8 * spread[1]:
            break
    rough = unit(points[from_end <= span / 2].mean(axis=0) - branch.mean(axis=0) + 1e-9)
    outward = axes[0] * np.sign(axes[0] @ rough or 1) if spread[0] > 1.3 * spread[1] else rough
    inset = GRIP_INSET + 0.5 * np.clip(spread[1] - 0.02, 0, 0.02)
    grip = branch[np.abs((branch @ outward).max() - branch @ outward - inset) < GRIP_INSET]
    grip = grip if len(grip) > 2 else branch

    # A lever's surface is the same narrow band all along, while around the corner of a thick body it spreads out.
    neck = points[from_end <= max(span, 0.03)]
    spread = np.ptp(neck @ principal_axes(neck).T, axis=0) + PITCH / 2
    slender = np.exp(-spread[1] * spread[2] / 0.018**2) * min(spread[0] / spread[1] / 1.6, 1.0) ** 2
    tip = cut(grip, outward, slender * min(length / 0.035, 1.0))
    part = points[from_end <= min(length, 0.12)]
    return replace(tip, part=part, guesses=_swings(points, tip, float(np.clip(np.ptp(part @ outward), 0.025, 0.1))))


def _knob(points: Array, end: Array) -> Tip | None:
    """The top of an upright post or plate that fits between the fingers."""
    slab = points[(np.abs(points[:, 2] - end[2] + 0.005) < 0.02) & (np.linalg.norm(points - end, axis=1) < 0.09)]
    piece = pieces(slab, LINK)
    top = slab[piece == piece[np.linalg.norm(slab - end, axis=1).argmin()]]
    if len(top) < 20 or top[:, 2].max() > end[2] + 0.012 or np.ptp(top[:, :2], axis=0).max() > 0.07:
        return None
    knob = cut(top[top[:, 2] > top[:, 2].max() - 2 * GRIP_INSET], UP, 0.3)
    if np.ptp(knob.section @ np.cross(UP, widest_across(knob.section, UP))) < 0.012:  # a paddle, or a wing that turns
        return replace(
            knob, promise=0.35 * min(np.ptp(top[:, 2]) / 0.02, 1), part=top, guesses=_swings(points, knob, 0.05)
        )
    return replace(knob, part=top, guesses=(Arc.spin(UP, 1.6), Arc.spin(-UP, 1.6)))


def _side_knobs(points: Array, foot: Array) -> Iterator[Tip]:
    """Round knobs that stick out level, at right angles to the spout."""
    level = (points - foot) * (1, 1, 0)
    spout = unit(level[np.linalg.norm(level, axis=1) > 0.7 * np.linalg.norm(level, axis=1).max()].mean(axis=0))
    for axis in np.outer((1, -1), np.cross(UP, spout)) if spout.any() else ():
        upright = points @ (turn := frame(axis, UP))
        knob = _knob(upright, upright[upright[:, 2].argmax()])
        # The side of an upright post is no knob: it has no flat face, and nothing but air may lie under one.
        if knob and knob.guesses[0].is_spin and _has_flat_end(knob) and (knob.part @ turn[2]).min() > foot[2] + 0.02:
            yield knob.rotated(turn)


def _has_flat_end(knob: Tip) -> bool:
    end = knob.section[knob.section[:, 2] > knob.section[:, 2].max() - PITCH]
    return bool(np.all(np.ptp(end[:, :2], axis=0) > 0.6 * np.ptp(knob.section[:, :2], axis=0).max()))


def _swings(points: Array, tip: Tip, length: float) -> tuple[Arc, ...]:
    lever = tip.outward * length
    if abs(tip.outward[2]) < 0.75:  # it swings to either side, or lifts
        return Arc.about(UP, lever, 2.0), Arc.about(-UP, lever, 2.0), Arc.about(unit(np.cross(lever, UP)), lever, 0.6)
    # It turns on a hub that sticks out of the body, or tips away from the body.
    body = points[np.linalg.norm(points - tip.point, axis=1) < 0.12].mean(axis=0)
    away = unit((tip.point - body) * (1, 1, 0) + 1e-9)
    return Arc.about(away, lever, 1.2), Arc.about(-away, lever, 1.2), Arc.about(np.cross(UP, away), lever, 0.5)


def _ring(tip: Tip) -> Array:
    """Points in the air around a tip, if it is one."""
    spokes = exp(np.outer(np.linspace(0, 2 * np.pi, 12, endpoint=False), tip.outward)) @ widest_across(
        tip.section, tip.outward
    )
    return tip.point + spokes * ((tip.section @ spokes.T).max(axis=0)[:, None] + 0.006)
