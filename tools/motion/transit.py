"""Routes through free air, as straight legs in joint space."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from tools.geometry.pose import UP, Array, pose
from tools.motion.kinematics import MOVING, WORKING_MAX, WORKING_MIN, Kinematics
from tools.motion.obstacles import Obstacles
from tools.robot import panda

MARGIN = 0.012  # m
RESOLUTION = 0.035  # rad between the configurations that are checked


def plan_route(
    kinematics: Kinematics, obstacles: Obstacles, start: Array, goal: Array, width: float, persist: bool = False
) -> list[Array] | None:
    """The configurations to pass through, ending with `goal`; None if every route tried would hit something.

    With `persist`, a random search follows the few quick guesses.
    """

    def risks(q: Array) -> tuple[float, float]:
        """The gap to what was seen, and the share of the arm that is in space that no camera has seen."""
        skin = kinematics.skin(q, width, MOVING)
        return float(obstacles.clearance(skin.points, skin.radii, MARGIN)), float(
            obstacles.hidden_share(skin.points[::4])
        )

    # An end that is already close to something, or seems to touch it, must still be allowed.
    gaps, unseen = zip(risks(start), risks(goal), strict=True)
    margin, most_unseen = min(min(gaps) / 2, min(gaps) - 0.001), max(unseen) + 0.02

    def safe(q: Array) -> bool:
        gap, unseen = risks(q)
        return gap >= margin and unseen <= most_unseen and not kinematics.touches_itself(q)

    def clear(a: Array, b: Array) -> bool:
        between = np.linspace(a, b, int(np.abs(b - a).max() / RESOLUTION) + 2)[1:]
        coarse_first = np.r_[between[::5], np.delete(between, np.s_[::5], axis=0)]
        return all(map(safe, coarse_first))

    for via in _detours(kinematics, start, goal):
        if all(clear(a, b) for a, b in pairwise([start, *via, goal])):
            return [*via, goal]
    return _grow_tree(start, goal, clear) if persist else None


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


def _grow_tree(start: Array, goal: Array, clear: Callable[[Array, Array], bool]) -> list[Array] | None:
    """A rapidly-exploring random tree from `start`, until one of its nodes has a clear way to `goal`."""
    rng, routes = np.random.default_rng(0), [[start]]
    for _ in range(250):
        aim = ((start + goal) / 2 + rng.normal(0, 0.9, 7)).clip(WORKING_MIN, WORKING_MAX)
        route = min(routes, key=lambda route: float(np.linalg.norm(route[-1] - aim)))
        node = route[-1] + (aim - route[-1]) * rng.uniform(0.05, 0.3) / np.abs(aim - route[-1]).max()
        if clear(route[-1], node):
            if clear(node, goal):
                return [*route[1:], node, goal]
            routes.append([*route, node])
    return None
