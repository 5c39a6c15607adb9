"""Pinch a part, feel which way it gives, and follow it to its stop."""

import numpy as np

from tools.affordance.learner import Pinch, Touch
from tools.geometry.arc import Arc
from tools.geometry.pose import Array, across, pose, unit
from tools.motion.arm import Arm
from tools.skills.grasp import Approach, plan_grasp
from tools.skills.grip import Grip
from tools.skills.probes import GIVES, PROBE, both_ways, most_like, one_way
from tools.skills.retreat import back_off
from tools.skills.survey import Survey

FIRM, HARD = 50.0, 70.0  # N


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
            touch = self._work(Grip(arm, self._survey.obstacles.without(contact.tip.part)), contact)
            arm.set_width(max(approach.width, arm.state.width + 0.01))
        if touch.motion:
            self._survey.follow_part(contact.tip.part, touch.motion.displacement(contact.tip.point))
        back_off(arm, self._survey.obstacles)
        return touch

    def _work(self, grip: Grip, pinch: Pinch) -> Touch:
        wanted, motion = pinch.motion, None
        reached: Array = np.zeros((1, 3))
        limit = wanted.length if wanted and pinch.purpose == "put_back" else np.inf
        if not grip.holding:
            return Touch("I found nothing to hold there")
        if wanted and pinch.purpose != "feel":
            motion = grip.spin(unit(wanted.turn), limit) if wanted.is_spin else grip.follow(wanted.heading, HARD, limit)
        if pinch.purpose != "replay" and (motion is None or motion.length < GIVES):
            reached = grip.probe(pinch.tip.outward, HARD if pinch.tries else FIRM)
            motion = self._act_on(reached, grip, pinch, limit)
        hand = self._arm.state.T_world_hand
        if motion is None or motion.length < GIVES / 3:
            if not grip.holding:
                return Touch("it slipped out of my fingers")
            loose = both_ways(reached)
            return Touch(
                "it gives both ways" if loose else "it would not move", hand, loose=loose, at_stop=grip.at_stop
            )
        if not grip.holding:  # the part stayed where it slipped out
            hand = pose(pinch.tip.point + motion.steps(12)[0][-1], hand[:3, :3])
        amount = f"{np.degrees(motion.angle):.0f} degrees" if motion.is_spin else f"{1000 * motion.length:.0f} mm"
        return Touch(
            f"I {'put a part back by' if pinch.purpose == 'put_back' else 'moved a part'} {amount}",
            hand,
            motion,
            self._arm.state.width,
            at_stop=grip.at_stop,
            sprang=grip.sprang,
            puts_back=pinch.purpose == "put_back",
        )

    def _act_on(self, reached: Array, grip: Grip, pinch: Pinch, limit: float) -> Arc | None:
        """Follow the part where the probes say that it gives."""
        if (heading := _choose(reached, pinch)) is None:
            return self._try_spinning(grip, pinch, reached)
        motion, furthest = grip.follow(heading, HARD, limit), reached[np.linalg.norm(reached, axis=1).argmax()]
        # The probes were misread if one of them got further, unless that way is a mixer's, which gives back as well.
        if max(motion.length, -(reached @ unit(furthest)).min()) < 0.6 * np.linalg.norm(furthest):
            motion = grip.follow(unit(furthest), HARD, limit)
        if motion.length < PROBE and any(guess.is_spin for guess in pinch.tip.guesses):  # only the grip shifted
            return self._try_spinning(grip, pinch, reached)
        return motion

    def _try_spinning(self, grip: Grip, pinch: Pinch, reached: Array) -> Arc | None:
        """A knob gives to no push. It can be turned if the hand came in roughly along its axis."""
        axis = pinch.tip.outward
        if pinch.purpose != "feel" or both_ways(reached) or -self._arm.state.T_world_hand[:3, 2] @ axis < 0.65:
            return None
        for sense in (1, -1):  # a tap mostly opens anticlockwise
            if (motion := grip.spin(sense * axis)).length > GIVES:
                return motion
        return None


def _choose(reached: Array, pinch: Pinch) -> Array | None:
    hint = None if pinch.motion is None else across(pinch.motion.heading, pinch.tip.outward)
    if pinch.purpose in ("go_on", "put_back") and hint is not None:
        return most_like(reached, hint, at_least=0.1)
    # What is felt overrules what is remembered, which decides only between ways that both give.
    heading = one_way(reached)
    return most_like(reached, hint, at_least=0.8) if heading is None and hint is not None else heading
