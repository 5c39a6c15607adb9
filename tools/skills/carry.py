"""Carrying what is in the hand, and putting it down."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from tools.affordance.learner import Touch
from tools.geometry.pose import UP, Array, exp, log, pose, transform, unit
from tools.motion.arm import BUMP_FORCE, Arm
from tools.motion.dmp import minimum_jerk
from tools.motion.kinematics import Kinematics
from tools.motion.obstacles import Obstacles
from tools.motion.paths import HAND_TO_WRIST, MARGIN, has_room, links_are_clear, solve_path, waypoints
from tools.skills.held import Held
from tools.skills.retreat import back_off, go_home
from tools.skills.shown import LIFT, shown

DETOURS = ((0.0, 0.0), (0.08, 0.05), (0.18, 0.1), (0.3, 0.12), (0.05, 0.2), (0.4, 0.2))  # m up, and m toward the base
OVERSHOOT = 0.015  # m under where the touch is expected
TOUCH = 4.0  # N
EMPTY = 0.0005  # m between the pads


class Carrier:
    """The hand's record of what it holds. It outlasts a request, and a stop."""

    def __init__(self, arm: Arm) -> None:
        self.arm = arm
        self.held: Held | None = None
        self.obstacles: Obstacles | None = None  # as the last piece of work left them
        self.chosen_by: tuple[str, ...] = ()  # the words, such as "left", that picked out what is held
        self.last_seen: dict[str, Array] = {}  # each object's points, by name

    def still_holding(self) -> bool:
        return self.held is not None and self.arm.state.width > EMPTY

    def carry(self, path: Array) -> bool:
        """Along joint angles. After a bump it is back where it began, and more wary."""
        arrived = self.arm.follow(path, or_back=True)
        if self.held and not arrived:
            self.held = replace(self.held, berth=self.held.berth + 0.025)
        return arrived

    def release(self) -> None:
        """Open the fingers here, and get out of the way."""
        if held := self.held:
            points = transform(held.pose_in(self.arm), held.points)
            self.held, self.obstacles, self.last_seen[held.name] = None, held.obstacles.including(points), points
            self.arm.set_width(held.opening)
            self.arm.wait(0.2)
            back_off(self.arm, self.obstacles)
            go_home(self.arm, self.obstacles)


def plan_carry(kinematics: Kinematics, held: Held, q: Array, onward: Array) -> tuple[Array, Array] | None:
    """Joint angles that bring the hand level to the first of the poses `onward`, and on through them."""
    start = kinematics.forward(q)
    routes = (hands[waypoints(hands)] for hands in _level_routes(start, onward[0]))

    def is_roomy(hands: Array) -> bool:
        """Things have far sides that no camera saw, so it gives them a wide berth, except where it starts and ends."""
        from_ends = np.linalg.norm(hands[:, None, :3, 3] - [start[:3, 3], onward[0, :3, 3]], axis=2).min(axis=1)
        return has_room(
            kinematics, held.obstacles, hands, held.opening, held.load, (0.25 * from_ends).clip(MARGIN, held.berth)
        )

    for hands in islice(filter(is_roomy, routes), 3):
        if (there := solve_path(kinematics, q, hands)) is None:
            continue
        rest = solve_path(kinematics, there[-1], onward)
        if rest is None or not links_are_clear(kinematics, held.obstacles, rest, held.load):
            return None  # another route would arrive in much the same posture
        if links_are_clear(kinematics, held.obstacles, there, held.load):
            return there, rest
    return None


@dataclass(frozen=True, eq=False)
class Delivery:
    """Joint angles that carry the object to where a motion begins, and those of the motion."""

    there: Array
    motion: Array
    times: Array  # of `motion`
    T_world_hand: Array  # at its end


class Place:
    """A contact is the object's pose at rest."""

    def __init__(self, carrier: Carrier) -> None:
        self._carrier, self._arm = carrier, carrier.arm
        self._met_early = False

    def plan(self, contact: Array) -> Delivery | None:
        return self.plan_for(self._carrier.held, self._arm.q, contact) if self._carrier.held else None

    def plan_for(self, held: Held, q: Array, contact: Array) -> Delivery | None:
        kinematics = self._arm.kinematics
        # What has swung down would swing again if it were levelled. The table levels it, as it comes down.
        swung = held.T_hand_unswung is not None
        hand = contact @ np.linalg.inv(held.T_hand_object if held.T_hand_unswung is None else held.T_hand_unswung)
        if not has_room(kinematics, held.obstacles, hand[None], held.opening, None):
            return None
        for hover in (LIFT + 0.05 * swung, 0.05):
            foot = shown("place").motion.rollout(
                pose(UP * hover), pose(-UP * (0.005 if swung else OVERSHOOT)), period=0.15
            )
            hands, above = pose(foot.positions) @ hand, foot.positions[:, 2]
            if not has_room(
                kinematics, held.obstacles, hands[above > 0.025], held.opening, None if swung else held.load
            ):
                continue
            if found := plan_carry(kinematics, held, q, hands[above > -0.004]):
                beyond = solve_path(kinematics, found[1][-1], hands[above <= -0.004])
                if beyond is not None and self._arm.may_pass(np.r_[[q], found[0], found[1], beyond]):
                    return Delivery(found[0], np.r_[found[1], beyond], foot.times, hand)
        return None

    def perform(self, contact: Array, approach: Delivery) -> Touch:
        if not self._carrier.carry(approach.there):
            return Touch("something was in the way")
        self._arm.wait(0.1)
        swung = self._carrier.held and self._carrier.held.T_hand_unswung is not None
        self._arm.follow(approach.motion, approach.times, force_limit=BUMP_FORCE if swung else TOUCH)
        if (
            self._arm.position[2] - self._arm.kinematics.forward(approach.motion[-1])[2, 3] > 0.055
            and (self._arm.limits or not self._met_early)  # a real arm may feel what isn't there
        ):
            self._met_early = True  # if that happens twice, it hangs lower than it seems to, and this is the table
            self._arm.follow(approach.motion[:1], force_limit=np.inf)
            return Touch("something was in the way")
        self._carrier.release()
        return Touch("I put it down")


def _level_routes(start: Array, goal: Array) -> Iterator[Array]:
    """Poses of the hand. The wrist swings round the base, and the hand turns evenly on it."""
    ends = np.array([start, goal])
    wrists = ends[:, :3, 3] - HAND_TO_WRIST * ends[:, :3, 2]
    polar = np.c_[np.linalg.norm(wrists[:, :2], axis=1), np.arctan2(wrists[:, 1], wrists[:, 0]), wrists[:, 2]]
    first, last = exp(np.outer(-polar[:, 1], UP)) @ ends[:, :3, :3]
    turn, phase = log(last @ first.T), np.linspace(0, 1, 80)
    long_way = [turn - 2 * np.pi * unit(turn)] if abs(turn[2]) > 2.0 else []
    for rise, pull in DETOURS:
        onward = minimum_jerk(phase) if rise else phase
        radius, bearing, z = (polar[0] + np.outer(onward, polar[1] - polar[0])).T
        bump = np.sin(np.pi * phase)
        radius, z = radius - pull * bump, z + rise * bump.clip(min=0) ** 0.7
        for way in (turn, *long_way):
            rotations = exp(np.outer(bearing, UP)) @ exp(np.outer(onward, way)) @ first
            wrist = np.c_[radius * np.cos(bearing), radius * np.sin(bearing), z]
            yield pose(wrist + HAND_TO_WRIST * rotations[:, :, 2], rotations)
