"""Grasp a free object at a frame, and lift it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tools.affordance.learner import Touch
from tools.affordance.pinches import find_pinches, opening_for
from tools.affordance.subparts import Proposals
from tools.errors import GaveUp
from tools.geometry.pose import UP, Array, pose, transform
from tools.motion.kinematics import Kinematics, room_in_joints
from tools.motion.obstacles import Obstacles
from tools.motion.paths import has_room, links_are_clear, plan_path, solve_path
from tools.robot import panda
from tools.skills.carry import Carrier
from tools.skills.grasp import HALF_TURN, Approach, reach_in, room_for_hand
from tools.skills.held import Held
from tools.skills.shown import LIFT, shown
from tools.skills.survey import Survey

HEAVIEST = 22.0  # N: the Panda's payload of 3 kg, less its hand
HANG = 0.6  # s, which with the attempt's own pause makes a second

Usable = Callable[[Held, Array], bool]  # whether what comes next can be done with this grasp, from these joint angles


@dataclass(frozen=True, eq=False)
class Grasp:
    approach: Approach
    held: Held
    up: Array  # joint angles
    times: Array

    @property
    def T_world_hand(self) -> Array:
        return self.approach.T_world_hand


class Lift:
    """A contact is the hand's pose. The attempt ends with the object in the air, or with the arm at home."""

    def __init__(self, carrier: Carrier, name: str, survey: Survey, usable: Usable | None = None) -> None:
        self._carrier, self._arm, self._name, self._survey, self._usable = carrier, carrier.arm, name, survey, usable
        self._others = survey.obstacles.without(survey.points, 0.012)
        low = survey.points[survey.points[:, 2] < survey.points[:, 2].min() + 0.012]
        self._foot = np.r_[(low.min(axis=0) + low.max(axis=0))[:2] / 2, survey.support]

    def proposals(self) -> Proposals:
        return roomy_pinches(self._arm.kinematics, self._survey.obstacles, self._survey.points)

    def plan(self, contact: Array, onward: Callable[[Array], Array] | None = None) -> Grasp | None:
        """`onward` gives the poses that the hand must then pass through, if not those of a lift."""
        kinematics, width = self._arm.kinematics, opening_for(self._survey.points, contact)
        if not np.isfinite(_room(kinematics, self._survey.obstacles, self._survey.points, contact[None])[0]):
            return None
        rise = shown("pick_up").motion.rollout(pose(), period=0.125)
        reached = [
            (T, found)
            for T in (contact, contact @ HALF_TURN)
            if (found := reach_in(kinematics, self._survey, T, width))
        ]
        for T, (q, standoff) in sorted(reached, key=lambda option: -room_in_joints(option[1][0])):
            points, T_hand_object = self._survey.points - self._foot, np.linalg.inv(T) @ pose(self._foot)
            held = Held(self._name, points, T_hand_object, self._foot, width, self._survey.view, self._others)
            hands = onward(T) if onward else pose(rise.positions[1:]) @ T
            if not has_room(
                kinematics, self._others, hands if onward else hands[3:], width, None if onward else held.load
            ):
                continue
            up = solve_path(kinematics, q, hands)
            if up is None or not links_are_clear(kinematics, self._others, up[::-2]):
                continue
            if (not self._usable or self._usable(held, up[-1])) and (route := self._survey.route_to(standoff, width)):
                return Grasp(Approach(route, T, width), held, up, rise.times[1:])
        return None

    def perform(self, contact: Array, approach: Grasp) -> Touch:
        arm, carrier = self._arm, self._carrier
        if failure := self.take_hold(approach):
            return Touch(failure)
        gripped, resting = arm.state.T_world_hand, arm.q
        unloaded = arm.state.force
        up = solve_path(arm.kinematics, arm.q, np.array([self._shifted(q, approach) for q in approach.up]))
        lifted = arm.follow(approach.up if up is None else up, approach.times, force_limit=HEAVIEST + 6)
        arm.wait(HANG * lifted)
        if not lifted or (unloaded - arm.state.force) @ UP > HEAVIEST:
            arm.follow(resting[None], np.array([1.2]), force_limit=np.inf)
            carrier.release()
            raise GaveUp(
                f"it is too heavy for the gripper, which lifts {HEAVIEST / 9.81:.1f} kg, or it is fixed in place"
            )
        if not carrier.still_holding():
            carrier.release()
            return Touch("it slipped out of my fingers", gripped)
        carrier.held = held = approach.held.seen_again(arm)
        sag = LIFT - (transform(held.pose_in(arm), held.points)[:, 2].min() - held.stood_at[2])
        if sag > 0.03:  # it has swung down between the pads
            hands = pose(np.outer((0.5, 1), UP * min(sag, 0.08))) @ arm.commanded_pose()
            if (higher := plan_path(arm.kinematics, self._others, arm.q, hands, held.opening)) is not None:
                arm.follow(higher)
                arm.wait(HANG)
        return Touch("I lifted it", gripped, width=arm.state.width)

    def take_hold(self, grasp: Grasp) -> str | None:
        """Close the fingers on it. If that fails: why, with the arm back at home."""
        arm, T = self._arm, grasp.approach.T_world_hand
        arm.width = grasp.approach.width
        if arm.travel(grasp.approach.route):
            arm.reach(T, speed=0.08, force_limit=6)  # a light object gives way long before the usual limit
        self._carrier.held, arrived = grasp.held, np.linalg.norm(arm.position - T[:3, 3]) < 0.006
        if arrived:
            arm.set_width(0.0)
        if arrived and self._carrier.still_holding():
            return None
        self._carrier.release()
        return "I found nothing to hold there" if arrived else "something was in the way"

    def _shifted(self, q: Array, grasp: Grasp) -> Array:
        """A pose of the planned lift, for a hand that has moved a little in closing."""
        rise = self._arm.kinematics.forward(q)[:3, 3] - grasp.approach.T_world_hand[:3, 3]
        return pose(rise) @ self._arm.commanded_pose()


def roomy_pinches(kinematics: Kinematics, obstacles: Obstacles, points: Array) -> Proposals:
    """The pinches that the hand has room for."""
    pinches = find_pinches(points)
    room = _room(kinematics, obstacles, points, pinches.frames)
    fits = np.isfinite(room)
    return Proposals(pinches.frames[fits], pinches.promise[fits] * np.exp(0.3 * (room[fits] - 1.5)))


def _room(kinematics: Kinematics, obstacles: Obstacles, points: Array, hands: Array) -> Array:
    widths = np.array([opening_for(points, T) for T in hands])
    room = room_for_hand(kinematics, obstacles, hands, widths.clip(max=panda.MAX_WIDTH))
    # Behind a wall that was seen from one side there may be air, or the inside of a tin.
    for i in np.flatnonzero(np.isfinite(room)):
        tips = transform(hands[i], np.outer((-1, 1), (0, widths[i] / 2 + 0.003, 0)))
        room[i] -= np.inf if obstacles.hidden_share(tips) else 0
    return room
