"""Ranked contact poses for one frame, for a lab that moves its own arm."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from tools.affordance.handles import find_handles
from tools.affordance.learner import PITCH, Pinch, Touch
from tools.affordance.lips import find_lips
from tools.affordance.memory import REAL, Memory
from tools.affordance.notebook import Notebook
from tools.affordance.pinches import opening_for
from tools.affordance.search import TRUST
from tools.affordance.subparts import SubpartSearch
from tools.affordance.tips import find_tips
from tools.errors import UnknownName
from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample, main_piece
from tools.geometry.pose import Array, Mask
from tools.motion.kinematics import Kinematics
from tools.motion.obstacles import Obstacles
from tools.skills.grasp import rank_poses
from tools.skills.lift import roomy_pinches
from tools.skills.shown import shown
from tools.vocabulary import FITTINGS, STATE_AFTER

PROPOSED = (*STATE_AFTER, "pick_up", "pour")
MOST = 10


@dataclass(frozen=True, eq=False)
class Candidate:
    T_world_contact: Array
    width: float | None  # m to open the fingers; None for a lip
    score: float  # 0 to 1: the shape's promise, weighed by experience
    moves: list[Array]  # directions in which the part is likely to give
    learn: Callable[[bool], None]


def propose(view: Observation, mask: Mask, name: str, action: str, memory: Memory) -> list[Candidate]:
    """The best first."""
    if action not in PROPOSED:
        raise UnknownName("action", action, PROPOSED)
    points = downsample(view.points[mask & view.valid], PITCH)
    if len(points) < 30:
        return []
    points = points if name in FITTINGS else main_piece(points, 5 * PITCH)  # a mask's edge spills onto what is behind
    obstacles, kinematics = Obstacles([view], points, reach=np.inf), Kinematics()
    recall, keep = (
        partial(memory.similar, action),
        lambda experience: memory.add(name, action, REAL + "person", [experience]),
    )
    if action not in STATE_AFTER:
        search = SubpartSearch(shown(action).subpart, np.random.default_rng(0), recall, keep)
        proposals = find_lips(points) if action == "pour" else roomy_pinches(kinematics, obstacles, points)
        if not len(proposals.frames):
            return []
        search.see(points, proposals)
        return [
            Candidate(
                T, opening_for(points, T) if action == "pick_up" else None, search.merit(T), [], partial(search.tell, T)
            )
            for T in search.favourites(MOST)
        ]
    tips = (
        find_handles(points, action == "open")
        if action in ("open", "close")
        else find_tips(points, obstacles.hidden_share)
    )
    notebook, candidates = Notebook(recall, keep), []
    notebook.see(points, tips)

    def learn(pinch: Pinch, T: Array, worked: bool) -> None:
        notebook.note(pinch, Touch("as reported", T), float(worked))

    for tip, advice in zip(tips, notebook.advise(tips), strict=True):
        motions = [advice.motion] if advice.motion else list(tip.guesses)
        poses, widths, scores = rank_poses(kinematics, obstacles, Pinch(tip), motions)
        if np.isfinite(scores[best := scores.argmax()]):
            score = float(expit(np.log(tip.promise + 1e-9) + np.clip(advice.logit, -TRUST, TRUST)))
            moves = [motion.heading for motion in motions if not motion.is_spin]
            candidates.append(
                Candidate(poses[best], float(widths[best]), score, moves, partial(learn, Pinch(tip), poses[best]))
            )
    return sorted(candidates, key=lambda candidate: -candidate.score)[:MOST]
