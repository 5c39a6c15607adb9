"""Tip what is in the hand over a lip, into another vessel."""

import numpy as np

from tools.affordance.learner import Touch
from tools.affordance.lips import Mouth
from tools.geometry.pose import UP, Array, exp, frame, pose
from tools.motion.paths import has_room
from tools.skills.carry import Carrier, Delivery, plan_carry
from tools.skills.held import Held
from tools.skills.shown import shown

HEADINGS = np.radians(np.arange(0, 360, 22.5))
SHORT_OF_MIDDLE = 0.35  # of the mouth's radius, since the contents leave at some speed
DRAIN = 0.9  # s at full tilt
CLEAR_OF_FINGERS = 0.035  # m


class Pour:
    """A contact is a lip's frame on the object. `mouth` is the receiving vessel's."""

    def __init__(self, carrier: Carrier, mouth: Mouth) -> None:
        self._carrier, self._arm, self._mouth = carrier, carrier.arm, mouth

    def plan(self, contact: Array) -> Delivery | None:
        return self.plan_for(self._carrier.held, self._arm.q, contact) if self._carrier.held else None

    def plan_for(self, held: Held, q: Array, lip: Array) -> Delivery | None:
        """The demonstration fixes all but the direction to pour in, which is chosen to suit the arm."""
        # Upside down, the foot of a wall looks like its lip; but no tipping toward that frame would empty the vessel.
        if lip[2, 2] < 0.5 or np.linalg.norm((held.T_hand_object @ lip)[:3, 3]) < CLEAR_OF_FINGERS:
            return None
        kinematics, demonstration, (centre, radius) = self._arm.kinematics, shown("pour"), self._mouth
        # The DMP moves a frame at the lip that starts upright, whichever way the wall leans there.
        upright = pose(lip[:3, 3], frame(UP, lip[:3, 1] + (1e-6, 0, 0)))
        start = demonstration.start.copy()
        start[2, 3] = max(start[2, 3], lip[2, 3] + 0.03)
        motion = demonstration.motion.rollout(start, demonstration.goal @ np.linalg.inv(lip) @ upright, period=0.2)
        in_task = held.hands_for(motion.poses() @ np.linalg.inv(upright))
        for extra in (0.0, 0.02):  # a belly or a tall target may need more room
            tasks = pose(centre + UP * extra, exp(np.outer(HEADINGS, UP))) @ pose((-SHORT_OF_MIDDLE * radius, 0, 0))
            options = [
                hands
                for hands in tasks[:, None] @ in_task
                if has_room(kinematics, held.obstacles, hands, held.opening, held.load)
            ]
            for hands in sorted(options, key=_awkwardness)[:5]:
                if found := plan_carry(kinematics, held, q, hands):
                    return Delivery(*found, motion.times, hands[-1])
        return None

    def perform(self, contact: Array, approach: Delivery) -> Touch:
        arm, began = self._arm, self._arm.q
        if not self._carrier.carry(approach.there):
            return Touch("something was in the way")
        tipped = arm.follow(approach.motion, approach.times)
        arm.wait(DRAIN)
        reached = np.linalg.norm(approach.motion - arm.q, axis=1).argmin()
        arm.follow(np.r_[approach.motion[reached::-1], approach.there[::-1], [began]], force_limit=40)
        if not self._carrier.still_holding():
            self._carrier.release()
            return Touch("it slipped out of my fingers")
        return Touch("I tipped it" if tipped else "I touched something while tipping it", arm.state.T_world_hand)


def _awkwardness(hands: Array) -> float:
    """The arm is most at ease with its hand pointing down or away from the base."""
    outward = hands[:, :3, 3] * (1, 1, 0) / np.linalg.norm(hands[:, :2, 3], axis=1)[:, None]
    return float(-np.sum(hands[:, :3, 2] * (outward - 0.5 * UP), axis=1).min())
