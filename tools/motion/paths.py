"""Turns a path of the hand into joint angles, if the arm and what it carries stay clear all along."""

import numpy as np
from scipy.spatial.transform import Rotation

from tools.geometry.pose import UP, Array, transform
from tools.motion.kinematics import HAND, MOVING_LINKS, Kinematics, Skin
from tools.motion.obstacles import Obstacles

STRIDE, TURN = 0.035, 0.22  # m and rad between the poses that are checked
MARGIN = 0.002  # m
SHOULDER, HAND_TO_WRIST = np.array([0, 0, 0.333]), 0.21
WRIST_OFFSET, LONGEST_ARM = (
    0.088,
    0.705,
)  # m: the forearm ends beside the hand's axis, this far from the shoulder at most
WRIST_REACH = (0.2, 0.8)  # m from the shoulder


def plan_path(kinematics: Kinematics, obstacles: Obstacles, q: Array, hands: Array, width: float) -> Array | None:
    """Joint angles (n, 7) from `q` on, for poses (n, 4, 4) of the hand."""
    checked = waypoints(hands)
    if not has_room(kinematics, obstacles, hands[checked], width, None):
        return None
    path = solve_path(kinematics, q, hands)
    return path if path is not None and links_are_clear(kinematics, obstacles, path[checked]) else None


def waypoints(hands: Array) -> np.ndarray:
    """The indices of as few of the poses (n, 4, 4) as must be checked. The last is one of them."""
    if len(hands) == 1:
        return np.zeros(1, int)
    turns = Rotation.from_matrix(hands[:, :3, :3], assume_valid=True)
    steps = np.linalg.norm(np.diff(hands[:, :3, 3], axis=0), axis=1) / STRIDE
    along = np.r_[0, np.cumsum(np.maximum(steps, (turns[:-1].inv() * turns[1:]).magnitude() / TURN))]
    return np.union1d(np.flatnonzero(np.diff(np.floor(along))) + 1, [len(hands) - 1])


def too_far(hands: Array) -> np.ndarray:
    """Which of the poses (n, 4, 4) no posture reaches without overstretching the elbow."""
    to_wrist = hands[:, :3, 3] - HAND_TO_WRIST * hands[:, :3, 2] - SHOULDER
    along = np.vecdot(to_wrist, hands[:, :3, 2])
    aside = np.sqrt((np.vecdot(to_wrist, to_wrist) - along**2).clip(min=0))
    return np.hypot(along, aside - WRIST_OFFSET) > LONGEST_ARM


def has_room(
    kinematics: Kinematics,
    obstacles: Obstacles,
    hands: Array,
    width: float,
    load: Skin | None,
    margin: Array | float = MARGIN,
) -> bool:
    """The quick part of the check, with no inverse kinematics. `load` is in the hand's frame."""
    wrists = np.linalg.norm(hands[:, :3, 3] - HAND_TO_WRIST * hands[:, :3, 2] - SHOULDER, axis=1)
    if wrists.min() < WRIST_REACH[0] or wrists.max() > WRIST_REACH[1]:
        return False
    margins = np.broadcast_to(margin, len(hands))
    return all(
        np.all(
            obstacles.clearance(transform(hands[some], skin.points[::2]), skin.radii[::2], margins.max())
            >= margins[some]
        )
        for some in (slice(None, None, -4), slice(None))
        for skin in (kinematics.hand_skin(width, HAND), *([load] if load else []))
    )


def solve_path(kinematics: Kinematics, q: Array, hands: Array) -> Array | None:
    """Joint angles (n, 7) that go on from `q` with no jump, if there are any."""
    path = [q]
    for T in hands:
        onward = kinematics.solve(T, path[-1], most_steps=12)
        if onward is None or np.abs(onward - path[-1]).max() > 1.0:
            return None
        path.append(onward)
    return np.array(path[1:])


def links_are_clear(kinematics: Kinematics, obstacles: Obstacles, path: Array, load: Skin | None = None) -> bool:
    for q in path[::-1]:
        links = kinematics.skin(q, 0.0, MOVING_LINKS)
        if obstacles.clearance(links.points, links.radii, MARGIN) < 0 or kinematics.touches_itself(q):
            return False
        if load and _meets_base(transform(kinematics.forward(q), load.points)):
            return False
    return True


def _meets_base(points: Array) -> bool:
    return bool(np.any((np.linalg.norm(points[:, :2], axis=1) < 0.15) & (points @ UP < 0.45)))
