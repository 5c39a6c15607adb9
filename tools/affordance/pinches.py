"""Finds where two parallel pads could close on a free object: across a handle, a wall or its whole body."""

from collections.abc import Iterator

import numpy as np

from tools.affordance.learner import PITCH
from tools.affordance.subparts import Proposals
from tools.geometry.cloud import principal_axes, thin_out
from tools.geometry.pose import UP, Array, across, exp, frame, pose, unit

PAD, PAD_CORE = 0.0095, 0.0045  # m of radius
FINGER_ROOM = 0.02  # m: a gap that a finger fits into
WIDEST = 0.072  # m, which leaves the open fingers 4 mm on each side
TWIST = 0.5  # N m that the pads hold about their own axis
WEIGHT = 50.0  # N for each m^2 of surface seen, as crockery has
MOST_ANCHORS, MOST_PINCHES = 450, 160
TILTS = np.radians([-88, -70, -50, -25, 0, 25, 50, 70, 88])  # of the approach, from straight down


def find_pinches(points: Array) -> Proposals:
    """Poses of the hand. Nothing here knows whether the hand has room."""
    middle, found = np.median(thin_out(points, 600), axis=0), []
    body = float(np.quantile(np.linalg.norm((points - middle)[:, :2], axis=1), 0.75))
    weight = len(points) * PITCH**2 * WEIGHT
    for anchor in thin_out(points, MOST_ANCHORS):
        local = points[np.linalg.norm(points - anchor, axis=1) < 0.085] - anchor
        patch = local[np.linalg.norm(local, axis=1) < 0.014]
        normal = principal_axes(patch)[2] if len(patch) > 3 else UP
        around = unit(np.cross(UP, anchor - middle))
        axes = [axis for axis in (unit(normal * (1, 1, 0)), around) if axis.any()]
        if abs(normal[2]) > 0.25:  # the wall of a bowl, or the rim of a plate
            axes.append(normal)
        for closing in axes:
            for offset, promise in _squeezes(local, closing):
                # About their own axis the pads hold least well.
                lever = abs(np.cross(middle - anchor, UP) @ closing)
                on_handle = 1.0 if closing is around and np.linalg.norm((anchor - middle)[:2]) > body + 0.012 else 0.6
                found.append((promise * on_handle / (1 + (weight * lever / TWIST) ** 4), anchor + offset, closing))
    found.sort(key=lambda pinch: -pinch[0])
    # A rim offers hundreds of like pinches, which must not crowd out a handle's few.
    chosen: list[tuple[float, Array, Array]] = []
    for pinch in found:
        if len(chosen) < MOST_PINCHES and not any(
            np.abs(pinch[1] - other[1]).max() < 0.011 and abs(pinch[2] @ other[2]) > 0.9 for other in chosen
        ):
            chosen.append(pinch)
    frames = [
        pose(centre, frame(exp(TILTS[:, None] * closing) @ unit(across(0.01 * unit(centre) - UP, closing)), closing))
        for _, centre, closing in chosen
    ]
    return Proposals(np.reshape(frames, (-1, 4, 4)), np.repeat([promise for promise, *_ in chosen], len(TILTS)))


def opening_for(points: Array, T_world_hand: Array) -> float:
    """How far to open the fingers: around what lies between the pads, as far as the first gap that they fit into."""
    local = (points - T_world_hand[:3, 3]) @ T_world_hand[:3, :3]
    sides = np.sort(np.abs(local[np.linalg.norm(local[:, ::2], axis=1) < PAD, 1]))
    if not len(sides):
        return 0.08
    half = sides[np.r_[np.diff(sides) > FINGER_ROOM, True].argmax()]
    return float(min(np.ceil((2 * half + 0.02) / 0.004) * 0.004, 0.08))


def _squeezes(local: Array, closing: Array) -> Iterator[tuple[Array, float]]:
    """Along a line through the origin: the middle of what the pads would hold, and how well."""
    axes = frame(closing, np.roll(closing, 1) * (1, -2, 3))
    seen = local @ axes
    seen = seen[np.linalg.norm(seen[:, :2], axis=1) < PAD]
    seen = seen[np.argsort(seen[:, 2])]
    runs = np.split(seen, np.flatnonzero(np.diff(seen[:, 2]) > FINGER_ROOM) + 1) if len(seen) else []
    nearest = min(runs, key=lambda run: np.abs(run[:, 2]).min(), default=seen)
    for held in (nearest, seen)[: len(runs)]:
        core = held[np.linalg.norm(held[:, :2], axis=1) < PAD_CORE, 2]
        if len(core) < 2 or np.ptp(held[:, 2]) > WIDEST:
            continue
        # On a slope the pad's edge touches well before its middle does, and squeezes the object out.
        square = np.exp(-(((np.ptp(held[:, 2]) - np.ptp(core)) / 0.004) ** 2))
        covered = len(set(map(tuple, np.floor(held[:, :2] / (1.4 * PITCH)).tolist()))) / 14
        centred = np.exp(-np.sum(held[:, :2].mean(axis=0) ** 2) / 0.004**2)
        if (promise := square * centred * min(covered, 1)) > 0.1:
            yield closing * (held[0, 2] + held[-1, 2]) / 2, float(promise)
