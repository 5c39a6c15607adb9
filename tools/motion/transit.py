"""Routes through free air, as straight legs in joint space."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tools.geometry.pose import UP, Array, pose
from tools.motion.kinematics import MOVING, Kinematics
from tools.motion.obstacles import Obstacles
from tools.robot import panda

MARGIN = 0.012  # m


def plan_route(
    kinematics: Kinematics, obstacles: Obstacles, start: Array, goal: Array, width: float
) -> list[Array] | None:
    """The configurations to pass through, ending with `goal`; None if every route tried would hit something."""

    def gap(q: Array) -> float:
        skin = kinematics.skin(q, width, MOVING)
        return float(obstacles.clearance(skin.points, skin.radii, MARGIN))

    # An end that is already close to something must still be allowed.
    margin = min(gap(start), gap(goal)) / 2

    def clear(a: Array, b: Array) -> bool:
        between = np.linspace(a, b, int(np.abs(b - a).max() / 0.035) + 2)[1:-1]
        coarse_first = np.r_[between[::5], np.delete(between, np.s_[::5], axis=0)]
        return all(gap(q) >= margin and not kinematics.touches_itself(q) for q in coarse_first)

    for via in _detours(kinematics, start, goal):
        if all(clear(a, b) for a, b in pairwise([start, *via, goal])):
            return [*via, goal]
    return None


def _detours(kinematics: Kinematics, start: Array, goal: Array) -> Iterator[list[Array]]:
    yield []
    for rise, back in ((0.1, 0.0), (0.05, 0.12), (0.22, 0.03), (0.3, 0.15)):
        ends = []
        for q in (start, goal):
            T = kinematics.forward(q)
            lifted = kinematics.solve(pose(T[:3, 3] + UP * rise - T[:3, 2] * back, T[:3, :3]), q)
            ends.append([] if lifted is None or np.allclose(q, panda.HOME, atol=0.02) else [lifted])
        if ends[0] or ends[1]:
            yield ends[0] + ends[1]
    yield [panda.HOME]
