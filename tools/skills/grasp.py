"""Chooses how the hand takes hold of a tip: with room around it, and room to follow the part when it moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tools.affordance.learner import PITCH, Pinch
from tools.affordance.tips import widest_across
from tools.geometry.arc import Arc
from tools.geometry.pose import UP, Array, across, exp, frame, pose, transform, unit
from tools.motion.kinematics import (
    FINGERS,
    MOVING_LINKS,
    PALM,
    WRIST,
    Kinematics,
    is_at_full_reach,
    is_stretched,
    room_in_joints,
)
from tools.motion.obstacles import Obstacles
from tools.motion.paths import too_far
from tools.robot import panda
from tools.skills.survey import Survey

STANDOFF = 0.07  # m from which the hand comes straight in
HALF_TURN = pose(rotation=exp(UP * np.pi))  # the hand is symmetric
SHORTLIST = 10


@dataclass(frozen=True, eq=False)
class Approach:
    route: list[Array]  # joint angles, ending a standoff away from the contact
    T_world_hand: Array  # at the contact
    width: float


@dataclass(frozen=True, eq=False)
class _Option:
    score: float
    T_world_hand: Array
    standoff: Array  # joint angles
    width: float


def plan_grasp(kinematics: Kinematics, survey: Survey, pinch: Pinch) -> Approach | None:
    motions = [pinch.motion] if pinch.motion else list(pinch.tip.guesses)
    if pinch.purpose == "feel" and pinch.motion:  # a hint may be stale
        motions = [*[pinch.motion] * 4, *pinch.tip.guesses]
    poses, widths, scores = rank_poses(kinematics, survey.obstacles, pinch, motions)
    scores[too_far(poses)] = -np.inf
    fixed = survey.obstacles.without(pinch.tip.part)
    options: list[_Option] = []
    tried: list[Array] = []
    best_share = 0.0
    for i in np.argsort(-scores)[: np.isfinite(scores).sum()]:
        enough = (SHORTLIST + 4 * pinch.tries) * (1 if best_share > 0.85 else 2)
        if len(options) >= enough or len(tried) > 3 * SHORTLIST:
            break
        if sum(_alike(poses[i], other, 0.9) for other in tried) >= 2:
            continue
        tried.append(poses[i])
        for T in (poses[i], poses[i] @ HALF_TURN):
            if found := reach_in(kinematics, survey, T, widths[i]):
                score = scores[i] + _freedom(kinematics, fixed, found[0], pinch)
                share = _share_followed(kinematics, fixed, found[0], T, motions)
                options.append(_Option(score + 8 * share, T, found[1], widths[i]))
                best_share = max(best_share, share)
    options.sort(key=lambda option: -option.score)
    for _ in range(pinch.tries - (pinch.stiff is not None)):  # the best grips have failed, so begin with an unlike one
        options = [each for each in options if not _alike(each.T_world_hand, options[0].T_world_hand, 0.8)] or options
    for persist, best in ((False, options[:4]), (True, options[: pinch.tip.promise > 0.2])):
        for option in best:
            if route := survey.route_to(option.standoff, option.width, persist):
                return Approach(route, option.T_world_hand, option.width)
    return None


def reach_in(kinematics: Kinematics, survey: Survey, T_world_hand: Array, width: float) -> tuple[Array, Array] | None:
    """Joint angles at the contact and at its standoff, if the links are clear at both."""
    q = kinematics.solve_anew(T_world_hand)
    standoff = None if q is None else kinematics.solve(T_world_hand @ pose(-UP * STANDOFF), q)
    if q is None or standoff is None or is_at_full_reach(q) or is_at_full_reach(standoff):
        return None
    for angles in (q, standoff):
        links = kinematics.skin(angles, width, MOVING_LINKS)
        if survey.obstacles.clearance(links.points, links.radii, 0.001) < 0 or kinematics.touches_itself(angles):
            return None
    return q, standoff


def rank_poses(
    kinematics: Kinematics, obstacles: Obstacles, pinch: Pinch, motions: Sequence[Arc]
) -> tuple[Array, Array, Array]:
    """Poses (k, 4, 4) that close across the branch, the opening for each, and its score; -inf where it collides."""
    tip = pinch.tip
    closing = exp(np.radians(np.arange(0, 180, 22.5))[:, None] * tip.outward) @ widest_across(tip.section, tip.outward)
    spinning = bool(motions) and motions[0].is_spin
    tilts = np.radians([-45, -22.5, 0, 22.5, 45] if spinning else np.arange(-112.5, 113, 22.5))
    rotations = np.concatenate([frame(exp(tilts[:, None] * axis) @ -tip.outward, axis) for axis in closing])
    held = [] if pinch.T_world_hand is None else [pinch.T_world_hand[:3, :3]]
    poses = pose(tip.point, [*held, *rotations])
    approach, pads = poses[:, :3, 2], poses[:, :3, 1]

    thickness = 2 * np.abs(tip.section @ pads.T).max(axis=0) + PITCH / 2
    widths = np.ceil((thickness + 0.012) / 0.004) * 0.004
    scores = -60 * (thickness - thickness.min()) + 0.5 * approach @ (0.6 * unit(tip.point * (1, 1, 0)) - UP)
    for motion in motions:
        # With the hinge along the approach only the last joint turns, and along the pads' axis none has to.
        axis, angle = unit(motion.turn), min(motion.angle, 1.5)
        scores += angle * np.maximum(np.abs(approach @ axis), np.abs(pads @ axis)) ** 2 / len(motions)
    scores[: len(held)] += 0.7
    scores[(widths > panda.MAX_WIDTH) | (approach[:, 2] > 0.4)] = -np.inf

    chosen = np.isfinite(scores)
    scores[chosen] += room_for_hand(kinematics, obstacles, poses[chosen], widths[chosen])
    return poses, widths, scores


def room_for_hand(kinematics: Kinematics, obstacles: Obstacles, poses: Array, widths: Array) -> Array:
    """A score for each pose (k, 4, 4) of the hand, opened to its width; -inf where it would collide."""
    scores = np.zeros(len(poses))
    for width in np.unique(widths):
        fingers, chosen = kinematics.hand_skin(width, FINGERS), widths == width
        gap = obstacles.clearance(transform(poses[chosen], fingers.points), fingers.radii, 0.005)
        scores[chosen] += np.where(gap > 0.0005, 100 * gap, -np.inf)
    palm, chosen = kinematics.hand_skin(0.0, PALM), np.isfinite(scores)
    points = transform(poses[chosen], palm.points)
    gap = obstacles.clearance(points, palm.radii, 0.03)
    gap_on_the_way = obstacles.clearance(points[:, ::2] - STANDOFF * poses[chosen, None, :3, 2], palm.radii[::2], 0.01)
    unseen = obstacles.hidden_share(points)
    scores[chosen] += np.where((gap > 0) & (gap_on_the_way > 0) & (unseen < 0.3), 35 * gap - 12 * unseen, -np.inf)
    return scores


def _freedom(kinematics: Kinematics, obstacles: Obstacles, q: Array, pinch: Pinch) -> float:
    """How much room and strength the arm has to spare."""
    links = kinematics.skin(q, 0.0, MOVING_LINKS)
    room = 25 * float(obstacles.clearance(links.points, links.radii, 0.05))
    if pinch.stiff is not None:
        room += min(kinematics.strength(q, pinch.stiff), 75) / 10
    return room + 0.5 * min(-q[3], 1.9) + min(room_in_joints(q), 0.6)


def _share_followed(kinematics: Kinematics, obstacles: Obstacles, q: Array, T: Array, motions: Sequence[Arc]) -> float:
    """How much of the motions the arm could follow before it hit something or ran out of reach."""
    shares: dict[Arc, float] = {}
    for motion in set(motions):
        count = int(np.clip(motion.angle / 0.35, 2, 5))
        offsets, turn = motion.steps(count)
        angles, rotation, done = q, T[:3, :3], 0
        for offset in offsets:
            rotation = exp(across(turn, rotation[:, 1])) @ rotation  # about their own axis the pads let it pivot
            goal = pose(T[:3, 3] + offset, rotation)
            for _ in range(3):
                angles = kinematics.track(angles, goal, period=0.3)
            wrist, reached = kinematics.skin(angles, 0.0, WRIST), kinematics.forward(angles)
            blocked = obstacles.clearance(wrist.points[::2], wrist.radii[::2], 0.004) < 0.003 or is_stretched(angles)
            if blocked or np.abs(reached - goal).max() > 0.2 or np.linalg.norm((reached - goal)[:3, 3]) > 0.01:
                break
            done += 1
        shares[motion] = 1.0 if done == count else 0.7 * done / count
    return float(np.mean([shares[motion] for motion in motions])) if motions else 1.0


def _alike(a: Array, b: Array, cosine: float) -> bool:
    return bool(a[:3, 2] @ b[:3, 2] > cosine and abs(a[:3, 1] @ b[:3, 1]) > cosine)
