"""A taught motion of a part: grip the part, and move its frame as it was shown."""

import numpy as np
from scipy.spatial.transform import Rotation

from tools.affordance.frames import FrameScorer
from tools.affordance.learner import Touch
from tools.affordance.subparts import Proposals, experience_at
from tools.geometry.cloud import thin_out
from tools.geometry.pose import UP, Array, frame, pose, transform
from tools.motion.arm import Arm
from tools.motion.coupling import YIELDING
from tools.motion.dmp import Trajectory, minimum_jerk
from tools.motion.paths import solve_path
from tools.robot.interface import CONTROL_PERIOD
from tools.skills.carry import Carrier
from tools.skills.lessons import Lesson
from tools.skills.lift import Grasp, Lift
from tools.skills.survey import Survey
from tools.vocabulary import FITTINGS

WITHIN = 0.025  # m from the part to where it is gripped
FASTEST = (0.15, 0.9)  # m/s and rad/s in contact
LONGEST = 17.0  # s, which leaves time to grip and let go within 20
PERIOD = 0.12  # s between the poses that are solved
FORCE = 30.0  # N
HANGS = 0.03  # m: what ends higher than this is not let go


def part_frames(points: Array, origins: Array) -> Array:
    """(n, 4, 4) with z up, and x outward from the object's middle."""
    middle = np.median(thin_out(points, 600), axis=0)
    return pose(origins, frame(UP, np.cross(UP, origins - middle + (1e-6, 0, 0))))


def like_parts(cloud: Array, subpart: Array) -> Proposals:
    """The frames that are nearly as like the shown part as the likest. Another part is not what was taught."""
    frames = part_frames(cloud, thin_out(cloud, 700))
    logits = FrameScorer([experience_at(subpart, pose(), True)]).logits(cloud, frames).ravel()
    return Proposals(frames[logits > 0.88 * logits.max()], np.ones(np.sum(logits > 0.88 * logits.max())))


def seconds_in_contact(lesson: Lesson) -> float:
    """As shown, if that is neither too fast nor needlessly long."""
    path = lesson.motion.rollout(pose(), period=0.2)
    turns = Rotation.from_quat(path.xyzw)
    speeds = np.linalg.norm(np.diff(path.positions, axis=0), axis=1), (turns[:-1].inv() * turns[1:]).magnitude()
    least = max(steps.max() / limit for steps, limit in zip(speeds, FASTEST, strict=True)) * (len(path.times) - 1)
    return float(max(least, min(lesson.motion.duration, LONGEST)))


class Anchored:
    """A contact is the part's frame. With no lesson, as while one is being shown, any grasp there will do."""

    def __init__(self, carrier: Carrier, name: str, survey: Survey, lesson: Lesson | None) -> None:
        self._carrier, self._lift, self._lesson = carrier, Lift(carrier, name, survey), lesson
        self._points = None if name in FITTINGS else thin_out(survey.points, 1500)
        self._pinches = self._lift.proposals()

    def plan(self, contact: Array) -> Grasp | None:
        frames = self._pinches.frames
        gaps = np.linalg.norm(frames[:, :3, 3] - contact[:3, 3], axis=1)
        order = np.argsort(gaps / 0.015 - np.log(self._pinches.promise) + 0.5 * frames[:, 2, 2])
        for T in frames[order[gaps[order] < WITHIN][:8]]:
            if grasp := self._lift.plan(T, lambda hand: self._onward(contact, hand)):
                return grasp
        return None

    def perform(self, contact: Array, approach: Grasp) -> Touch:
        arm = self._carrier.arm
        if failure := self._lift.take_hold(approach):
            return Touch(failure)
        if not self._lesson:
            return Touch("I took hold of it", arm.state.T_world_hand)
        seconds = seconds_in_contact(self._lesson)
        if self._points is None:
            period = CONTROL_PERIOD * self._lesson.motion.duration / seconds
            finished = move_fitting(arm, self._lesson.hand_poses(contact, arm.commanded_pose(), period))
        else:
            path = solve_path(arm.kinematics, arm.q, self._onward(contact, arm.commanded_pose()))
            path = approach.up if path is None else path
            finished = arm.follow(path, np.linspace(0, seconds, len(path) + 1)[1:], FORCE)
        touch = Touch(
            "I moved it as I was taught" if finished else "it stopped me part of the way", arm.commanded_pose()
        )
        if not hangs(self._carrier):
            self._carrier.release()
        return touch

    def _onward(self, contact: Array, hand: Array) -> Array:
        if not (lesson := self._lesson):
            return hand[None]
        hands = lesson.hand_poses(contact, hand, PERIOD * lesson.motion.duration / seconds_in_contact(lesson))[1:]
        if self._points is None:
            return hands
        in_hand, resting = transform(np.linalg.inv(hand), self._points), bool(lesson.part and lesson.part.ends_resting)
        return over_table(hands, in_hand, self._points[:, 2].min(), resting)


def over_table(hands: Array, in_hand: Array, table: float, ends_resting: bool = False) -> Array:
    """Poses of the hand, raised wherever they would press the points that it holds into the table.

    With `ends_resting` they are also lowered, so that an object of another size comes down as the shown one did.
    """
    lowest = transform(hands, in_hand)[..., 2].min(axis=1) - table
    settling = max(lowest[-1], 0) * ends_resting * minimum_jerk(np.linspace(0, 1, len(hands)))
    return pose(np.outer(-np.minimum(lowest, settling), UP)) @ hands


def move_fitting(arm: Arm, hands: Array) -> bool:
    """One pose in each control period. The hand yields, as a part on a hinge has its own idea of the path."""
    return (
        arm.stroke(Trajectory.of(CONTROL_PERIOD * np.arange(len(hands)), hands), YIELDING, FORCE).ending == "finished"
    )


def hangs(carrier: Carrier) -> bool:
    held = carrier.held
    if not held or held.name in FITTINGS or not carrier.still_holding():
        return False
    return bool(transform(held.pose_in(carrier.arm), held.points)[:, 2].min() > held.stood_at[2] + HANGS)
