"""An arm with its cameras and its judge, and the whole tasks that it can be given."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np
from PIL import Image

from tools.affordance.cem import CEM
from tools.affordance.learner import Touch
from tools.affordance.search import TipSearch
from tools.errors import AffordantError, BadInput, Stopped, UnknownName
from tools.events import Attempted, Listener, Picture, Status
from tools.geometry.camera import Observation
from tools.motion.arm import Arm
from tools.motion.obstacles import Obstacles
from tools.perception.eyes import Eyes, default_eyes
from tools.perception.sighting import Sighting
from tools.pictures import heat_of_places, heat_picture, mask_picture
from tools.robot.interface import Robot
from tools.skills.attempts import Attempt, AttemptLoop
from tools.skills.feel import Feel
from tools.skills.judge import SUCCESS, Judge, Referee
from tools.skills.retreat import withdraw
from tools.skills.survey import Survey
from tools.skills.v_stroke import VStroke
from tools.vocabulary import AFFORDS, METHODS, known_object, known_task

Result = dict[str, Any]  # plain JSON values
HEAT_MAP_AFTER = (5, 15)  # iterations, as in the paper; the last one is always shown


class NotFound(AffordantError):
    def __init__(self, name: str) -> None:
        super().__init__(f"I can't see a {name}")


@dataclass(frozen=True, eq=False)
class _Job:
    name: str
    action: str
    sighting: Sighting
    survey: Survey
    judge: Judge
    loop: AttemptLoop


class Cell:
    def __init__(self, robot: Robot, referee: Referee, seed: int, emit: Listener) -> None:
        self._arm, self._referee, self._seed, self._emit = Arm(robot), referee, seed, emit
        self.start_afresh()

    def start_afresh(self) -> None:
        """Drop what was learned about the world, as it is about to be reset."""
        self._rng = np.random.default_rng(self._seed)
        self._last_helpful: dict[str, tuple[str, Touch]] = {}  # by object: the action, and the touch that did it
        self._practised: dict[tuple[str, str], CEM] = {}
        self._obstacles: Obstacles | None = None

    @property
    def eyes(self) -> Eyes:
        return default_eyes(lambda text: self._emit(Status(text)))

    def look(self, object: str | None = None) -> Result:
        """Nothing moves."""
        name = known_object(object) if object else None
        view = self._arm.observe()
        if name is None:
            self._emit(Picture("view", "What I see", Image.fromarray(view.colour)))
            return {"success": True, "objects": [sighting.name for sighting in self.eyes.finder.find_all(view)]}
        try:
            sighting = self._locate(view, name)
        except NotFound as error:
            return {"success": False, "object": name, "found": False, "reason": str(error)}
        points = view.points[sighting.mask & view.valid]
        result = {"success": True, "object": name, "found": True, "box": list(sighting.box)}
        result["position"] = np.median(points, axis=0).round(3).tolist()
        if name in AFFORDS:
            judge = self._referee.judge("turn_on", points)
            opened = judge.progress()
            state = "on" if opened > SUCCESS else "off" if opened < 1 - SUCCESS else "partly on"
            result |= {"state": state, "judge": judge.name}
        return result

    def act(self, object: str, action: str, target: str | None, method: str, max_attempts: int) -> Result:
        """Try until the first measured success. The world is never reset."""
        name, action = check_act(object, action, target, method)
        arm = self._arm
        began, arm.peak_force = arm.robot.state().time, 0.0
        result: Result = {"success": False, "object": name, "action": action, "method": method, "attempts": 0}
        job, reason = None, None
        try:
            job = self._begin(name, action)
            if job.judge.progress() <= SUCCESS:
                tries = self._feel_for_it(job) if method == "auto" else self._stroke_pixels(job)
                for attempt in islice(tries, max_attempts):
                    self._emit(Attempted(job.loop.count, max_attempts, attempt.progress, attempt.success, attempt.note))
                    if attempt.success:
                        break
                job.survey.go_home()
        except (NotFound, Stopped) as error:
            reason = str(error)
        result |= {"progress": 0.0, "robot_seconds": round(arm.robot.state().time - began, 1)}
        result["peak_force"] = round(arm.peak_force, 1)
        if job:
            self._obstacles, progress = job.survey.obstacles, job.judge.progress()
            # A stopped hand may still be holding the part, and only a part that stays put counts.
            result |= {"success": progress > SUCCESS and not reason, "attempts": job.loop.count}
            result |= {"progress": round(progress, 3), "judge": job.judge.name}
            reason = reason or _why_not(job.loop.count, max_attempts, progress)
        return result if result["success"] else result | {"reason": reason}

    def practise(
        self,
        object: str,
        action: str,
        region: Literal["mask", "box"],
        reward: Literal["sparse", "dense"],
        iterations: int,
    ) -> Result:
        """The paper's experiment: CEM with a reset before each attempt. The world is left as it was found."""
        name, action = known_task(object, action)
        result: Result = {"success": False, "object": name, "action": action, "attempts": 0, "progress": 0.0}
        try:
            job = self._begin(name, action)
        except (NotFound, Stopped) as error:
            return result | {"reason": str(error)}
        if job.judge.progress() > SUCCESS:
            raise BadInput(f"The {name} is already {action.removeprefix('turn_')}, so there is nothing to practise.")
        cem = CEM(job.sighting.mask, self._rng, region, iterations, samples=50 if reward == "dense" else 20)
        episodes = self._referee.episodes(action, job.survey.points, dense=reward == "dense")
        skill, returns, successes = VStroke(self._arm, job.survey), np.zeros((iterations + 1, 2)), 0
        try:
            shown = 0
            for attempt in job.loop.run(cem, skill, episodes):
                successes += attempt.success
                returns[(cem.told - 1) // cem.samples] += (attempt.outcome.score, 1)
                self._emit(
                    Attempted(cem.told, iterations * cem.samples, attempt.progress, attempt.success, attempt.note)
                )
                if cem.iteration in HEAT_MAP_AFTER and shown < cem.iteration < iterations:
                    shown = self._show_gaussian(job, cem)
            self._show_gaussian(job, cem)
            self._practised[name, action] = cem
            final = job.loop.once(cem.mean, skill, episodes)
            result |= {"success": bool(final and final.success), "progress": round(final.progress, 3) if final else 0.0}
            if not result["success"]:
                result["reason"] = "a stroke at the learned point " + ("falls short" if final else "is out of reach")
        except Stopped as error:
            result["reason"] = str(error)
        finally:
            episodes.close()
        return result | {
            "attempts": job.loop.count,
            "successes": successes,
            "mean_pixel": cem.mean.round(1).tolist(),
            "mean_returns": [
                round(total / count, 1) if count else None for total, count in returns[: cem.iteration].tolist()
            ],
            "judge": job.judge.name,
        }

    def _begin(self, name: str, action: str) -> _Job:
        self._arm.sync()
        if not self._arm.at_home and self._obstacles:
            self._emit(Status("Letting go and moving out of the way"))
            withdraw(self._arm, self._obstacles)
        view = self._arm.observe()
        sighting = self._locate(view, name)
        survey = Survey(self._arm, view, sighting.mask)
        self._obstacles = survey.obstacles
        judge = self._referee.judge(action, survey.points)
        loop = AttemptLoop(self._arm, judge, lambda number: self._emit(Status(f"Attempt {number}")))
        return _Job(name, action, sighting, survey, judge, loop)

    def _locate(self, view: Observation, name: str) -> Sighting:
        eyes = self.eyes
        self._emit(Status(f"Looking for the {name}"))
        if (sighting := eyes.locate(view, name)) is None:
            raise NotFound(name)
        self._emit(Picture("mask", f"I found the {name}.", mask_picture(view, sighting)))
        return sighting

    def _feel_for_it(self, job: _Job) -> Iterator[Attempt]:
        self._emit(Status("Taking a closer look"))
        job.survey.look_closer()
        done, touch = self._last_helpful.get(job.name, (job.action, None))
        search = TipSearch(job.survey.points, self._rng, job.judge.progress(), touch if done != job.action else None)
        heat = heat_of_places(job.survey.view, *search.prospects())
        self._emit(
            Picture("heat_map", "Where I expect it to give.", heat_picture(job.survey.view, heat, job.sighting.box))
        )
        for attempt in job.loop.run(search, Feel(self._arm, job.survey)):
            if search.helpful:
                self._last_helpful[job.name] = (job.action, search.helpful)
            yield attempt
            if attempt.outcome.touch.travel > 0.003:
                self._emit(Status("Looking again"))
                job.survey.look_again()
                search.see(job.survey.points)

    def _stroke_pixels(self, job: _Job) -> Iterator[Attempt]:
        cem = CEM(job.sighting.mask, self._rng)
        if practised := self._practised.get((job.name, job.action)):
            cem.mean, cem.covariance = practised.mean, practised.covariance
        self._show_gaussian(job, cem)
        for attempt in job.loop.run(cem, VStroke(self._arm, job.survey)):
            yield attempt
            job.survey.look_again(closer=False)  # the paper reads the camera once an episode

    def _show_gaussian(self, job: _Job, cem: CEM) -> int:
        picture = heat_picture(job.survey.view, cem.heat_map(), job.sighting.box)
        self._emit(Picture("heat_map", f"Where CEM samples after {cem.iteration} iterations.", picture))
        return cem.iteration


def check_act(object: str, action: str, target: str | None, method: str) -> tuple[str, str]:
    """The object's and the action's own names. Raises `BadInput` if this can't be asked of the robot."""
    name, action = known_task(object, action)
    if method not in METHODS:
        raise UnknownName("method", method, METHODS)
    if target:
        raise BadInput(f"The action {action} takes no target, but got {target!r}.")
    return name, action


def _why_not(attempts: int, limit: int, progress: float) -> str:
    if attempts == 0:
        return "I can't reach any part of it"
    outcome = "nothing that I tried moved the valve" if progress < 0.05 else f"it got only {progress:.0%} of the way"
    return outcome if attempts == limit else f"{outcome}, and I have no places left to try"
