"""Getting the hand out of the way."""

import numpy as np

from tools.geometry.pose import UP, pose, unit
from tools.motion.arm import Arm
from tools.motion.coupling import YIELDING
from tools.motion.kinematics import WRIST, is_at_full_reach
from tools.motion.obstacles import Obstacles
from tools.motion.paths import HAND_TO_WRIST, SHOULDER
from tools.motion.transit import plan_route
from tools.robot import panda

DISTANCE = 0.06  # m
_WAYS_OUT = unit([(x, y, -1.0) for y in (0, -0.3, 0.3) for x in (0, -0.6, 0.6, -2, 2)])  # in the hand's frame


def back_off(arm: Arm, obstacles: Obstacles) -> None:
    """Straight back if there is room. Following a part may have taken the hand under something."""
    hand, wrist = arm.commanded_pose(), arm.kinematics.skin(arm.q, arm.width, WRIST)
    ways = _WAYS_OUT @ hand[:3, :3].T
    if is_at_full_reach(arm.q):  # only a way that bends the elbow leads anywhere
        inward = unit(SHOULDER - hand[:3, 3] + HAND_TO_WRIST * hand[:3, 2])
        ways = np.r_[ways[ways @ inward > 0.2], [inward]]
    swept = wrist.points + ways[:, None, None] * np.linspace(0.015, DISTANCE, 4)[:, None, None]
    gaps = obstacles.clearance(swept[:1], wrist.radii, 0.004)
    if gaps.min() < 0.003:
        gaps = obstacles.clearance(swept, wrist.radii, 0.004)
    clear_steps = np.cumprod(gaps > 0.002, axis=1).sum(axis=1)
    best = clear_steps.argmax()
    distance = max(DISTANCE * clear_steps[best] / 4, 0.02)
    arm.reach(pose(ways[best] * distance) @ hand, 0.1, YIELDING, force_limit=25)
    arm.relax()


def go_home(arm: Arm, obstacles: Obstacles) -> None:
    """By a clear route if there is one; else the hand first backs off and rises."""
    for _ in range(4):
        if arm.at_home:
            return
        route = plan_route(arm.kinematics, obstacles, arm.q, arm.cameras.home, arm.state.width, persist=True)
        if not (route and arm.travel(route)):
            back_off(arm, obstacles)
            arm.reach(pose(UP * 0.03) @ arm.commanded_pose(), 0.1, YIELDING)
            arm.relax()


def withdraw(arm: Arm, obstacles: Obstacles) -> None:
    """The retreat of an attempt that was stopped."""
    arm.relax()
    arm.set_width(min(arm.state.width + 0.015, panda.MAX_WIDTH))
    back_off(arm, obstacles)
    go_home(arm, obstacles)
