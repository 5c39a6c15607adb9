"""Chooses how the hand takes hold of a tip: the pose with most room around it that the arm can get to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tools.affordance.search import Pinch
from tools.affordance.tips import PITCH
from tools.geometry.cloud import principal_axes
from tools.geometry.pose import UP, Array, across, exp, frame, pose, transform, unit
from tools.motion.kinematics import FINGERS, MOVING_LINKS, PALM, Kinematics, room_in_joints
from tools.robot import panda
from tools.skills.survey import Survey

STANDOFF = 0.07  # m from which the hand comes straight in
HALF_TURN = pose(rotation=exp(UP * np.pi))  # the hand is symmetric


@dataclass(frozen=True, eq=False)
class Approach:
    route: list[Array]  # joint angles, ending a standoff away from the contact
    T_world_hand: Array  # at the contact
    width: float


def plan_grasp(kinematics: Kinematics, survey: Survey, pinch: Pinch) -> Approach | None:
    poses, widths, scores = _rank_poses(kinematics, survey, pinch)
    options: list[tuple[float, Array, Array, float]] = []
    for i in np.argsort(-scores)[:30]:
        if not np.isfinite(scores[i]) or len(options) >= 8 + 4 * pinch.tries:
            break
        for T, q, standoff in _postures(kinematics, survey, poses[i], widths[i]):
            options.append((scores[i] + _freedom(kinematics, survey, q, pinch), T, standoff, widths[i]))
    options.sort(key=lambda option: -option[0])
    for _ in range(pinch.tries - (pinch.stiff is not None)):  # the best grips have failed, so begin with an unlike one
        unlike = [option for option in options if not _alike(option[1], options[0][1])]
        options = unlike or options
    for _, T, standoff, width in options[:4]:
        if route := survey.route_to(standoff, width):
            return Approach(route, T, width)
    return None


def reach_in(kinematics: Kinematics, survey: Survey, T_world_hand: Array, width: float) -> tuple[Array, Array] | None:
    """Joint angles at the contact and at its standoff, if the links are clear at both."""
    q = kinematics.solve_anew(T_world_hand)
    standoff = None if q is None else kinematics.solve(T_world_hand @ pose(-UP * STANDOFF), q)
    if q is None or standoff is None:
        return None
    for angles in (q, standoff):
        links = kinematics.skin(angles, width, MOVING_LINKS)
        if survey.obstacles.clearance(links.points, links.radii, 0.001) < 0 or kinematics.touches_itself(angles):
            return None
    return q, standoff


def _postures(kinematics: Kinematics, survey: Survey, T: Array, width: float) -> Iterator[tuple[Array, Array, Array]]:
    for flipped in (T, T @ HALF_TURN):
        if found := reach_in(kinematics, survey, flipped, width):
            yield flipped, *found


def _rank_poses(kinematics: Kinematics, survey: Survey, pinch: Pinch) -> tuple[Array, Array, Array]:
    """Poses (k, 4, 4) that close across the branch, the opening for each, and its score; -inf where it collides."""
    tip = pinch.tip
    wide = unit(across(principal_axes(across(tip.section, tip.outward))[0] + 1e-6, tip.outward))
    closing = exp(np.radians(np.arange(0, 180, 22.5))[:, None] * tip.outward) @ wide
    tilts = np.radians(np.arange(-100, 101, 20))
    rotations = np.concatenate([frame(exp(tilts[:, None] * axis) @ -tip.outward, axis) for axis in closing])
    poses = pose(tip.point, rotations)
    if pinch.T_world_hand is not None:
        poses = np.r_[poses, [pose(tip.point, pinch.T_world_hand[:3, :3])]]

    thickness = 2 * np.abs(tip.section @ poses[:, :3, 1].T).max(axis=0) + PITCH / 2
    widths = np.ceil((thickness + 0.012) / 0.004) * 0.004
    from_base = unit(tip.point * (1, 1, 0))
    scores = -60 * (thickness - thickness.min()) + 0.5 * poses[:, :3, 2] @ (0.6 * from_base - UP)
    scores[(widths > panda.MAX_WIDTH) | (poses[:, 2, 2] > 0.4)] = -np.inf
    if pinch.T_world_hand is not None:
        scores[-1] += 2.0

    for width in np.unique(widths[np.isfinite(scores)]):
        fingers, chosen = kinematics.hand_skin(width, FINGERS), (widths == width) & np.isfinite(scores)
        gap = survey.obstacles.clearance(transform(poses[chosen], fingers.points), fingers.radii, 0.005)
        scores[chosen] += np.where(gap > 0.0005, 100 * gap, -np.inf)
    palm, chosen = kinematics.hand_skin(0.0, PALM), np.isfinite(scores)
    points = transform(poses[chosen], palm.points)
    gap = survey.obstacles.clearance(points, palm.radii, 0.04)
    withdrawn = points[:, ::2] - STANDOFF * poses[chosen, None, :3, 2]
    gap_on_the_way = survey.obstacles.clearance(withdrawn, palm.radii[::2], 0.01)
    room = 35 * gap - 5 * survey.obstacles.hidden_share(points)
    scores[chosen] += np.where((gap > 0) & (gap_on_the_way > 0), room, -np.inf)
    return poses, widths, scores


def _freedom(kinematics: Kinematics, survey: Survey, q: Array, pinch: Pinch) -> float:
    """How well the arm can follow a part from here."""
    links = kinematics.skin(q, 0.0, MOVING_LINKS)
    room = 25 * float(survey.obstacles.clearance(links.points, links.radii, 0.06))
    if pinch.stiff is not None:
        room += min(kinematics.strength(q, pinch.stiff), 75) / 10
    elbow = 1.5 * min(-q[3], 1.9)  # a stretched arm has no reach to spare
    return room + elbow + 1.2 * min(room_in_joints(q), 0.6) + 0.4 * min(panda.Q_MAX[6] - abs(q[6]), 2.0)


def _alike(a: Array, b: Array) -> bool:
    return bool(a[:3, 2] @ b[:3, 2] > 0.8 and abs(a[:3, 1] @ b[:3, 1]) > 0.8)
