"""Finds the openings of an upright vessel, and the lips that it could pour over.

A lip's frame has x outward, y along the tipping axis, and z up the wall that the contents would run along.
"""

import numpy as np

from tools.affordance.subparts import Proposals
from tools.geometry.cloud import fit_circle
from tools.geometry.pose import UP, Array, exp, frame, pose, unit

SECTORS = 24
STANDS_OFF = 0.015  # m outside the body: a handle or a spout

Mouth = tuple[Array, float]  # its centre (3,) and radius


def opening(points: Array) -> Mouth | None:
    """None if the vessel's top is closed."""
    top = np.quantile(points[:, 2], 0.99)
    centre, radius = fit_circle(points[points[:, 2] > top - 0.006, :2])
    over_middle = points[np.linalg.norm(points[:, :2] - centre, axis=1) < 0.3 * radius, 2]
    is_open = 0.012 < radius < 0.25 and not np.any(over_middle > top - 0.01)
    return (np.r_[centre, top], radius) if is_open else None


def find_lips(points: Array) -> Proposals:
    low, height = points[:, 2].min(), np.ptp(points[:, 2])
    centre, _ = fit_circle(points[(points[:, 2] > low + 0.1 * height) & (points[:, 2] < low + 0.45 * height), :2])
    level = points[:, :2] - centre
    radial, bearing, z = np.linalg.norm(level, axis=1), np.arctan2(level[:, 1], level[:, 0]), points[:, 2]
    sector = np.floor((bearing + np.pi) / (2 * np.pi) * SECTORS).astype(int) % SECTORS
    heights, wall = _profile(radial, z, sector)
    outside = radial - np.interp(z, heights, wall)
    # Contents have to climb the steepest part of a wall that leans inward.
    overhang = float(np.clip(np.max(np.arctan2(wall[:-2] - wall[2:], heights[2:] - heights[:-2]), initial=0), 0, 0.5))

    frames, promise, fittings = [], [], []
    for k in np.unique(sector[outside > STANDS_OFF]):
        beside = (outside > STANDS_OFF) & (np.cos(2 * np.pi * (sector - k) / SECTORS) > 0.95)
        tip = np.flatnonzero(beside)[radial[beside].argmax()]
        if sector[tip] != k or outside[tip] < 0.02:
            continue
        outward = np.r_[unit(level[beside].mean(axis=0)), 0]
        fittings.append(outward)
        # A handle comes back to the body at its top; a spout ends in the air.
        root = beside & (outside < STANDS_OFF + 0.008)
        if outside[tip] > 0.035 and z[tip] > z[beside].max() - 0.025 and z[root].max(initial=low) < z[tip] - 0.025:
            frames.append(
                _lip(points[tip], outward, -0.7 * np.arctan2(outside[tip], z[tip] - z[root].min(initial=z[tip])))
            )
            promise.append(1.0)
    spouted = bool(frames)
    for k in range(SECTORS):
        rim = np.flatnonzero((sector == k) & (outside < STANDS_OFF))
        if len(rim) and z[rim].max() > heights[-1] - 0.03:
            rim = rim[z[rim] > z[rim].max() - 0.004]
            outward = np.r_[unit(level[rim].mean(axis=0)), 0]
            frames.append(_lip(points[rim].mean(axis=0), outward, overhang))
            # Over a handle the contents scatter. With a spout, some would leave by it.
            in_the_way = max((outward @ fitting for fitting in fittings), default=-1.0)
            promise.append(np.interp(in_the_way, (-1, 0.3, 0.7), (1, 0.7, 0.01)) * (0.01 if spouted else 1))
    return Proposals(np.reshape(frames, (-1, 4, 4)), np.array(promise))


def _profile(radial: Array, z: Array, sector: np.ndarray) -> tuple[Array, Array]:
    """Heights, and the body's radius at each: the one that most sectors agree on."""
    layer, heights, radii = np.floor((z - z.min()) / 0.008).astype(int), list[float](), []
    for i in np.unique(layer):
        furthest = np.zeros(SECTORS)
        np.maximum.at(furthest, sector[layer == i], radial[layer == i])
        if np.count_nonzero(furthest) > SECTORS / 4 or not heights:
            heights.append(z[layer == i].mean())
            radii.append(np.median(furthest[furthest > 0]))
    return np.array(heights), np.array(radii)


def _lip(point: Array, outward: Array, overhang: float) -> Array:
    tipping = np.cross(UP, outward)
    return pose(point, frame(exp(-overhang * tipping) @ UP, tipping))
