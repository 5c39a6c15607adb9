"""Pinch a part, feel which way it gives, and follow it to its stop."""

from collections.abc import Callable
from functools import cache

import numpy as np

from tools.affordance.learner import Touch
from tools.affordance.search import Pinch
from tools.geometry.pose import Array, across, frame, pose, unit
from tools.motion.arm import Arm, Stroke
from tools.motion.coupling import ALONG_ARC, YIELDING, Coupling
from tools.motion.dmp import PoseDMP, Trajectory
from tools.motion.kinematics import WRIST, room_in_joints
from tools.skills.grasp import Approach, plan_grasp
from tools.skills.probes import GIVES, PROBE, both_ways, doubts, most_like, one_way
from tools.skills.retreat import back_off
from tools.skills.survey import Survey

SPEED = 0.035  # m/s in contact
CONTACT_TIME = 16.0  # s of pushing, which leaves time to grip and let go within 20
FIRM, HARD = 50.0, 70.0  # N
WRIST_ROOM = 0.015  # m


class Feel:
    def __init__(self, arm: Arm, survey: Survey) -> None:
        self._arm, self._survey = arm, survey

    def plan(self, contact: Pinch) -> Approach | None:
        return plan_grasp(self._arm.kinematics, self._survey, contact)

    def perform(self, contact: Pinch, approach: Approach) -> Touch:
        arm, touch = self._arm, Touch("something was in the way")
        arm.width = approach.width
        if not arm.travel(approach.route):
            return touch
        arm.reach(approach.T_world_hand, speed=0.07)
        arm.relax()
        if np.linalg.norm(arm.position - approach.T_world_hand[:3, 3]) < 0.008:
            arm.set_width(0.0)
            touch = _Grip(arm, self._survey).work(contact)
            arm.set_width(max(approach.width, arm.state.width + 0.01))
        back_off(arm, self._survey.obstacles)
        return touch


class _Grip:
    """The time from closing the fingers to opening them."""

    def __init__(self, arm: Arm, survey: Survey) -> None:
        self._arm, self._obstacles = arm, survey.obstacles
        self._origin, self._deadline = arm.position, arm.state.time + CONTACT_TIME
        self._gap, self._gap_time, self._cramped = 0.0, -np.inf, False

    def work(self, pinch: Pinch) -> Touch:
        arm, effort = self._arm, HARD if pinch.tries else FIRM
        stroke = None if pinch.heading is None else self._push(pinch.heading, HARD, ALONG_ARC, pinch.travel)
        if stroke is None or stroke.length < GIVES:
            reached = self._probe(pinch.tip.outward, effort)
            if not self._holding():
                return Touch("I found nothing to hold there")
            heading = one_way(reached) if pinch.heading is None else most_like(reached, pinch.heading)
            if heading is None:
                loose = both_ways(reached)
                return Touch("it gives both ways" if loose else "it would not move", arm.state.T_world_hand, loose=loose)
            stroke = self._push(heading, HARD, ALONG_ARC, pinch.travel)
        # If the part slipped out, the hand's last moves were not the part's.
        path = stroke.path if self._holding() else stroke.path[: max(len(stroke.path) - 8, 2)]
        verb = "put a part back by" if pinch.purpose == "put_back" else "moved a part"
        note = f"I {verb} {1000 * stroke.length:.0f} mm"
        return Touch(note, arm.state.T_world_hand, unit(path[-1] - path[-7:][0]), stroke.length)

    def _probe(self, branch: Array, effort: float) -> Array:
        """Where the part went (n, 3) when pushed in several directions across its branch. It ends where it began."""
        closing = unit(across(self._arm.state.T_world_hand[:3, 1], branch))
        reached: list[Array] = []

        def push_along(*directions: Array) -> None:
            for direction in directions:
                reached.append(self._push_to(self._origin + PROBE * direction, direction, effort))
            if np.linalg.norm(reached[-1]) > 0.0007:
                self._push_to(self._origin, unit(-reached[-1]), effort)

        for axis in (closing, np.cross(branch, closing)):
            push_along(axis, -axis)
        for direction in doubts(np.array(reached)):
            push_along(direction)
        return np.array(reached)

    def _push_to(self, target: Array, direction: Array, effort: float) -> Array:
        self._push(direction, effort, YIELDING, 4 * PROBE, lambda: bool((self._arm.position - target) @ direction >= 0))
        return self._arm.position - self._origin

    def _push(
        self, heading: Array, effort: float, coupling: Coupling, distance: float, arrived: Callable[[], bool] = bool
    ) -> Stroke:
        arm = self._arm

        def over(travelled: float) -> bool:
            return travelled >= distance or arrived() or arm.state.time > self._deadline or not self._holding()

        # The stroke runs along its own z axis, which is laid on the heading; the hand keeps its orientation.
        hand = arm.commanded_pose()
        path = _steady_push().rollout(pose(hand[:3, 3], frame(heading, np.roll(heading, 1) * (1, -2, 3))))
        stroke = arm.stroke(path.holding(hand[:3, :3]), coupling, effort, over, self._room_to_turn)
        arm.relax()
        return stroke

    def _room_to_turn(self) -> bool:
        """Whether the wrist may go on turning with the part. If not, the part has to twist between the pads."""
        arm = self._arm
        if arm.state.time >= self._gap_time + 0.1:
            skin = arm.kinematics.skin(arm.state.q, 0.0, WRIST)
            gap = float(self._obstacles.clearance(skin.points, skin.radii, WRIST_ROOM))
            self._cramped = gap < WRIST_ROOM and (self._cramped or gap < self._gap - 0.0003)
            self._gap, self._gap_time = gap, arm.state.time
        return not self._cramped and room_in_joints(arm.state.q) > 0.02

    def _holding(self) -> bool:
        return self._arm.state.width > 0.001


@cache
def _steady_push() -> PoseDMP:
    """A stroke that is soon up to speed, and lasts as long as a contact may."""
    times = np.linspace(0, CONTACT_TIME, 401)
    return PoseDMP.fit(Trajectory.of(times, pose(np.outer(SPEED * times, (0, 0, 1)))), weights=120)
