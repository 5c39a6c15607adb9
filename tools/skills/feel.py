"""Pinch a part, feel which way it gives, and follow it to its stop."""

from collections.abc import Callable
from functools import cache

import numpy as np

from tools.affordance.learner import Touch
from tools.affordance.search import Pinch
from tools.geometry.pose import Array, across, pose, unit
from tools.motion.arm import Arm, Stroke
from tools.motion.coupling import ALONG_ARC, YIELDING, Coupling
from tools.motion.dmp import PoseDMP, Trajectory
from tools.motion.kinematics import WRIST
from tools.skills.grasp import STANDOFF, Approach, plan_grasp
from tools.skills.survey import Survey

SPEED = 0.035  # m/s in contact
PROBE = 0.005  # m each way
GIVES = 0.0018  # m: less than this is the grip flexing
CONTACT_TIME = 17.0  # s of pushing, which leaves time to grip and let go within 20
WRIST_ROOM = 0.015  # m
GENTLE, FIRM, HARD = 20.0, 45.0, 70.0  # N


class Feel:
    def __init__(self, arm: Arm, survey: Survey) -> None:
        self._arm, self._survey = arm, survey
        self._deadline = 0.0
        self._gap = (0.0, 0.0, True)

    def plan(self, contact: Pinch) -> Approach | None:
        return plan_grasp(self._arm.kinematics, self._survey, contact)

    def perform(self, contact: Pinch, approach: Approach) -> Touch:
        arm, touch = self._arm, Touch()
        arm.width = approach.width
        if not arm.travel(approach.route):
            return touch
        arm.reach(approach.T_world_hand, speed=0.07)
        if np.linalg.norm(arm.position - approach.T_world_hand[:3, 3]) < 0.008:
            self._gap = (0.0, 0.0, True)
            self._deadline = arm.state.time + CONTACT_TIME
            arm.relax()
            arm.set_width(0.0)
            if self._holding():
                touch = self._work(contact)
            arm.relax()
            arm.set_width(max(approach.width, arm.state.width + 0.01))
        arm.back_off(STANDOFF)
        return touch

    def _work(self, pinch: Pinch) -> Touch:
        heading, effort = pinch.heading, HARD if pinch.tries else FIRM + 15
        loose: tuple[Array, ...] = ()
        if heading is None:
            for effort in (HARD,) if pinch.tries else (GENTLE, FIRM):
                heading, loose = _read_probes(self._probe(pinch.tip.outward, effort))
                if heading is not None:
                    break
            effort = min(effort + 15, HARD)
        if not self._holding():
            return Touch()
        if heading is None:
            return Touch(self._arm.state.T_world_hand, loose=loose)
        stroke = self._push(heading, pinch.travel, effort, ALONG_ARC)
        self._arm.relax()
        if stroke.length > 0.003:
            heading = unit(stroke.path[-1] - stroke.path[-7:][0])
        return Touch(self._arm.state.T_world_hand, heading, stroke.length)

    def _probe(self, branch: Array, effort: float) -> Array:
        """How far the part went (4, 3) when pushed each way along two axes across its branch."""
        arm, origin = self._arm, self._arm.position
        closing = unit(across(arm.state.T_world_hand[:3, 1], branch))
        reached = []
        for axis in (closing, np.cross(branch, closing)):
            for direction in (axis, -axis):
                self._push_to(origin + PROBE * direction, direction, effort)
                arm.relax()
                reached.append(arm.position - origin)
            if np.linalg.norm(reached[-1]) > 0.0007:
                self._push_to(origin, unit(-reached[-1]), effort)
                arm.relax()
        return np.array(reached)

    def _push_to(self, target: Array, direction: Array, effort: float) -> None:
        self._push(direction, 0.03, effort, YIELDING, lambda: bool((self._arm.position - target) @ direction >= 0))

    def _push(
        self, heading: Array, distance: float, effort: float, coupling: Coupling, until: Callable[[], bool] | None = None
    ) -> Stroke:
        arm, start = self._arm, self._arm.commanded_pose()
        # The stroke's shape lies along its own x axis, so it is rolled out in a frame that has x on the heading.
        path = _steady_push().rollout(pose()).positions[:, 0]
        path = path[: np.searchsorted(path, distance) + 2]
        poses = pose(start[:3, 3] + path[:, None] * heading, start[:3, :3])

        def over() -> bool:
            return arm.state.time > self._deadline or not self._holding() or bool(until and until())

        return arm.stroke(Trajectory.of(np.arange(len(path)), poses), coupling, effort, over, self._room_to_turn)

    def _room_to_turn(self) -> bool:
        """Whether the wrist may go on turning with the part. If not, the part has to pivot between the pads."""
        arm = self._arm
        if arm.state.time >= self._gap[0] + 0.1:
            skin = arm.kinematics.skin(arm.state.q, 0.0, WRIST)
            gap = float(self._survey.obstacles.clearance(skin.points, skin.radii, WRIST_ROOM))
            self._gap = (arm.state.time, gap, gap >= WRIST_ROOM or gap > self._gap[1] - 0.0003 and self._gap[2])
        return self._gap[2]

    def _holding(self) -> bool:
        return self._arm.state.width > 0.001


@cache
def _steady_push() -> PoseDMP:
    """A stroke along x that is soon up to speed, and longer than any handle's arc."""
    times = np.linspace(0, 12, 601)
    return PoseDMP.fit(Trajectory.of(times, pose(np.outer(SPEED * times, (1, 0, 0)))), weights=100)


def _read_probes(reached: Array) -> tuple[Array | None, tuple[Array, ...]]:
    """A shut valve gives one way only. Returns that way, or else the directions that gave along with their opposites."""
    plane = np.linalg.svd(reached)[2][:2]
    angle = np.radians(np.arange(0, 360, 5))
    directions = np.c_[np.cos(angle), np.sin(angle)] @ plane
    extent = (reached @ directions.T).clip(min=0)
    ahead, behind = extent.max(axis=0), np.roll(extent.max(axis=0), len(angle) // 2)
    lopsided = ahead - 2.5 * behind
    if lopsided.max() > GIVES:
        return directions[lopsided.argmax()], ()
    gave = [axis for axis in plane if np.abs(reached @ axis).max() > 0.6 * PROBE]
    return None, tuple(sign * axis for axis in gave for sign in (1, -1))
