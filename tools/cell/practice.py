"""Attempts with a reset before each, as in the papers: strokes at sampled pixels, or grasps and pours."""

from typing import Literal

import numpy as np

from tools.affordance.cem import CEM, Uniform
from tools.cell.errand import Order
from tools.cell.handling import Handling
from tools.cell.job import Job
from tools.cell.workplace import Workplace
from tools.errors import GaveUp, Stopped
from tools.events import Attempted, Result
from tools.geometry.pose import Mask
from tools.skills.carry import Carrier
from tools.skills.judge import Episodes
from tools.skills.v_stroke import VStroke

Region = Literal["mask", "box", "scene", "cube"]  # the last two are the paper's baselines, which don't learn
HEAT_MAP_AFTER = (5, 15)  # iterations, as in the paper; the last one is always shown
CUBE = 0.5  # m wide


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


def practise(job: Job, learner: CEM, episodes: Episodes) -> Result:
    skill, successes = VStroke(job.arm, job.survey), 0
    result: Result = {"success": False, "progress": 0.0}
    returns: list[float] = []
    try:
        while (pixel := learner.ask()) is not None:
            attempt = job.loop.once(pixel, skill, episodes)
            learner.tell(pixel, attempt.outcome if attempt else None)
            returns.append(episodes.episode_return())  # where the arm can't go, that of standing still
            if attempt:
                successes += attempt.success
                limit = learner.iterations * learner.samples
                job.emit(Attempted(learner.told, limit, attempt.progress, attempt.success, attempt.note))
            if learner.told % learner.samples == 0 and learner.iteration in (*HEAT_MAP_AFTER, learner.iterations):
                job.show_gaussian(learner)
        if final := job.loop.once(learner.mean, skill, episodes):
            result = {"success": final.success, "progress": round(final.progress, 3)}
        if not result["success"]:
            result["reason"] = "a stroke at the learned point " + ("falls short" if final else "is out of reach")
    except Stopped as error:
        result["reason"] = str(error)
    finally:
        episodes.close()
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
