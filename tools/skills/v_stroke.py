"""The paper's "turn" primitive: the closed gripper goes to a pixel's 3D point and makes a "v"."""

from functools import cache

import numpy as np

from tools.affordance.learner import Touch
from tools.geometry.pose import UP, Array, frame, pose, transform, unit
from tools.motion.arm import Arm
from tools.motion.coupling import YIELDING
from tools.motion.dmp import PoseDMP, Trajectory, minimum_jerk
from tools.motion.kinematics import HAND
from tools.skills.grasp import STANDOFF, Approach, reach_in
from tools.skills.retreat import back_off
from tools.skills.survey import Survey

CLOSED = 0.001  # m
GAP = 0.02  # m short of the point, so that the fingers arrive beside the surface and not in it
LEG = (0.05, 0.06)  # m: each leg of the "v" goes this far away from the camera, and this far to one side
FORCE = 45.0  # N


class VStroke:
    def __init__(self, arm: Arm, survey: Survey) -> None:
        self._arm, self._survey = arm, survey
        self._hand = arm.kinematics.hand_skin(CLOSED, HAND)

    def plan(self, contact: Array) -> Approach | None:
        view, (u, v) = self._survey.view, np.rint(contact).astype(int)
        if not view.valid[v, u]:
            return None
        point = view.points[v, u]
        ahead = self._away_from_camera(point)
        rotations = [
            frame(tilt * ahead - UP, closing) for tilt in (0, 1, 3) for closing in (np.cross(ahead, UP), ahead)
        ]
        # A lever that points at the camera has more of itself before the point, so the fingers land beside it.
        for shift in (0 * UP, *np.outer((1, -1), GAP * np.cross(ahead, UP)), 0.012 * UP):
            for T in pose(point - GAP * ahead + shift, rotations):
                sweep = np.concatenate(transform(T @ pose(np.outer((0, 0.5, 1), -UP * STANDOFF)), self._hand.points))
                if self._survey.obstacles.clearance(sweep, np.tile(self._hand.radii, 3), 0.002) < 0.001:
                    continue
                found = reach_in(self._arm.kinematics, self._survey, T, CLOSED)
                if found and (route := self._survey.route_to(found[1], CLOSED)):
                    return Approach(route, T, CLOSED)
        return None

    def perform(self, contact: Array, approach: Approach) -> Touch:
        arm = self._arm
        arm.width = approach.width
        if not arm.travel(approach.route):
            return Touch("something was in the way")
        if arm.reach(approach.T_world_hand, speed=0.1).ending == "finished":
            hand = arm.commanded_pose()
            for side in (1, -1):
                vertex = pose(arm.position, frame(UP, self._away_from_camera(hand[:3, 3])))
                path = _leg(side).rollout(vertex, pose(hand[:3, 3], vertex[:3, :3]))
                stroke = arm.stroke(path.holding(hand[:3, :3]), YIELDING, FORCE)
                arm.relax()
                if stroke.ending != "finished":
                    arm.reach(hand, 0.1, YIELDING)
        back_off(arm, self._survey.obstacles)
        return Touch(f"I made a stroke at pixel {contact[0]:.0f}, {contact[1]:.0f}")

    def _away_from_camera(self, point: Array) -> Array:
        return unit((point - self._survey.view.T_world_camera[:3, 3]) * (1, 1, 0))


@cache
def _leg(side: int) -> PoseDMP:
    """Out along one leg and back, in a frame with y ahead and z up. Its start is its goal."""
    phase = np.linspace(0, 1, 101)
    out = minimum_jerk(1 - np.abs(2 * phase - 1))
    return PoseDMP.fit(Trajectory.of(1.8 * phase, pose(np.outer(out, (side * LEG[1], LEG[0], 0)))))
