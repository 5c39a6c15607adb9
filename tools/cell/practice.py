"""Attempts with a reset before each, as in the papers: strokes at sampled pixels, or grasps and pours."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Protocol

import numpy as np

from tools.affordance.cem import CEM, Uniform
from tools.cell.errand import Order
from tools.cell.handling import Handling
from tools.cell.job import Job
from tools.cell.workplace import Workplace
from tools.errors import GaveUp, Stopped
from tools.events import Attempted, Result
from tools.geometry.pose import Array, Mask
from tools.skills.attempts import AttemptLoop
from tools.skills.carry import Carrier
from tools.skills.judge import SUCCESS, Episodes
from tools.skills.v_stroke import VStroke

Region = Literal["mask", "box", "scene", "cube"]  # the last two are the paper's baselines, which don't learn
HEAT_MAP_AFTER = (5, 15)  # iterations, as in the paper; the last one is always shown
CUBE = 0.5  # m wide
WORTH_SHARING = 40  # strokes: fewer are over before a helper has started


def sampler(job: Job, region: Region, iterations: int, samples: int) -> CEM:
    if region == "mask" or region == "box":
        return CEM(job.sighting.mask, job.rng, region, iterations, samples)
    view, points = job.survey.view, job.survey.points
    pixels: Mask = view.valid
    if region == "cube":
        pixels = pixels & np.all(
            np.abs(view.points - (points.min(axis=0) + points.max(axis=0)) / 2) < CUBE / 2, axis=-1
        )
    return Uniform(pixels, job.rng, "mask", iterations, samples)


@dataclass(frozen=True)
class Stroked:
    episode_return: float  # where the arm can't go, that of standing still
    made: bool
    progress: float = 0.0
    note: str = ""


class Sharing(Protocol):
    """Others who stroke in copies of the world. Each stroke starts from a reset, so it ends the same anywhere."""

    def strokes(self, pixels: Sequence[Array], here: Callable[[Array], Stroked]) -> Iterator[Stroked]:
        """In the order of the pixels."""
        ...

    def close(self) -> None: ...


Share = Callable[[Job, bool, int], Sharing]  # with whether the reward is dense, and the most strokes at once


def stroke(loop: AttemptLoop, skill: VStroke, episodes: Episodes, pixel: Array) -> Stroked:
    attempt = loop.once(pixel, skill, episodes)
    earned = episodes.episode_return()
    return Stroked(earned, True, attempt.progress, attempt.note) if attempt else Stroked(earned, False)


def practise(job: Job, learner: CEM, episodes: Episodes, sharing: Sharing | None) -> Result:
    skill, made, successes = VStroke(job.arm, job.survey), 0, 0
    here = partial(stroke, job.loop, skill, episodes)
    result: Result = {"success": False, "progress": 0.0}
    returns: list[float] = []
    try:
        # The Gaussian moves only between iterations, so each one's pixels can be drawn at once.
        while pixels := [pixel for _ in range(learner.samples) if (pixel := learner.ask()) is not None]:
            strokes = sharing.strokes(pixels, here) if sharing else map(here, pixels)
            for at, stroked in zip(pixels, strokes, strict=True):
                learner.tell(at, stroked.episode_return if stroked.made else None)
                returns.append(stroked.episode_return)
                if stroked.made:
                    success, limit = stroked.progress > SUCCESS, learner.iterations * learner.samples
                    made, successes = made + 1, successes + success
                    job.loop.count = max(job.loop.count, made)  # those made elsewhere count too
                    job.emit(Attempted(learner.told, limit, stroked.progress, success, stroked.note))
            job.loop.count = made
            if learner.iteration in (*HEAT_MAP_AFTER, learner.iterations):
                job.show_gaussian(learner)
        if final := job.loop.once(learner.mean, skill, episodes):
            result = {"success": final.success, "progress": round(final.progress, 3)}
        if not result["success"]:
            result["reason"] = "a stroke at the learned point " + ("falls short" if final else "is out of reach")
    except Stopped as error:
        result["reason"] = str(error)
    finally:
        episodes.close()
        if sharing:
            sharing.close()
    by_iteration = np.reshape(returns[: learner.iteration * learner.samples], (-1, learner.samples))
    view, (u, v) = job.survey.view, np.rint(learner.mean).astype(int)
    return result | {
        "attempts": job.loop.count,
        "successes": successes,
        "mean_pixel": learner.mean.round(1).tolist(),
        "mean_point": view.points[v, u].round(4).tolist(),
        "mean_returns": by_iteration.mean(axis=1).round(1).tolist(),
        "judge": job.judge.name,
    }


def practise_handling(place: Workplace, order: Order, count: int) -> Result:
    """One attempt at a time, each from the world as it is now, and so with the vessel refilled. All are remembered."""
    result: Result = {"success": False, "object": order.object, "action": order.action, "attempts": 0, "progress": 0.0}
    try:
        place.clear_away()
    except (GaveUp, Stopped) as error:
        return result | {"reason": str(error)}
    resets, tries = place.referee.resets(), list[Result]()
    try:
        while len(tries) < count and (
            not tries or (tries[-1]["attempts"] and tries[-1].get("reason") != str(Stopped()))
        ):
            resets.reset()
            place.carrier = Carrier(place.arm)
            tries.append(Handling(place, order).run())
    finally:
        resets.close()
        place.carrier = Carrier(place.arm)
    if not (attempts := sum(each["attempts"] for each in tries)):
        return result | {"reason": tries[-1].get("reason", "that is already so")}
    last = {
        key: value for key, value in tries[-1].items() if key in ("success", "progress", "judge", "reason", "target")
    }
    judged = {"judge": next(each["judge"] for each in tries if "judge" in each)}
    return result | judged | last | {"attempts": attempts, "successes": sum(each["success"] for each in tries)}
