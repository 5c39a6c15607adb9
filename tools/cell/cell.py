"""The tools: look, act, practise, recall and forget."""

from collections import defaultdict
from functools import partial
from itertools import islice
from typing import Literal

import numpy as np
from PIL import Image
from scipy.special import expit

from tools.affordance.experience import Experience
from tools.affordance.memory import Memory, UnusableMemory
from tools.affordance.notebook import Notebook
from tools.cell.job import Job, Result
from tools.cell.methods import BASELINES, METHODS, Acquaintance, attempts_by, proposer
from tools.cell.pictures import mask_picture
from tools.cell.practice import Region, practise, sampler
from tools.errors import AffordantError, BadInput, Stopped, UnknownName
from tools.events import Attempted, Listener, Picture, Status
from tools.motion.arm import Arm
from tools.perception.eyes import Eyes, default_eyes
from tools.robot.interface import Robot
from tools.skills.attempts import AttemptLoop
from tools.skills.judge import SUCCESS, Referee
from tools.skills.retreat import withdraw
from tools.skills.survey import Survey
from tools.vocabulary import AFFORDS, STATE_AFTER, known_object, known_task


class NotFound(AffordantError):
    def __init__(self, name: str) -> None:
        super().__init__(f"I can't see a {name}")


class Cell:
    def __init__(self, robot: Robot, referee: Referee, memory: Memory, seed: int, emit: Listener) -> None:
        self._arm, self._referee, self._memory, self._seed, self._emit = Arm(robot), referee, memory, seed, emit
        self._unsaved: str | None = None
        self.start_afresh()

    def start_afresh(self) -> None:
        """Drop what is known of how things stand, as the world has been reset."""
        self._rng = np.random.default_rng(self._seed)
        self._known: defaultdict[str, Acquaintance] = defaultdict(Acquaintance)
        self._last_survey: Survey | None = None  # of the last job that moved the arm

    @property
    def eyes(self) -> Eyes:
        return default_eyes(lambda text: self._emit(Status(text)))

    def look(self, object: str | None = None) -> Result:
        """Nothing moves."""
        if not object:
            view = self._arm.observe()
            self._emit(Picture("view", "What I see", Image.fromarray(view.colour)))
            return {"success": True, "objects": [sighting.name for sighting in self.eyes.finder.find_all(view)]}
        name = known_object(object)
        forward, back = AFFORDS.get(name, ("", ""))
        try:
            job = self._find(name, forward)
        except NotFound as error:
            return {"success": False, "object": name, "found": False, "reason": str(error)}
        result = {"success": True, "object": name, "found": True, "box": list(job.sighting.box)}
        result["position"] = np.median(job.survey.points, axis=0).round(3).tolist()
        if forward:
            done, reached = job.judge.progress(), STATE_AFTER[forward]
            state = reached if done > SUCCESS else STATE_AFTER[back] if done < 1 - SUCCESS else f"partly {reached}"
            result |= {"state": state, "judge": job.judge.name}
        return result

    def act(self, object: str, action: str, target: str | None, method: str, max_attempts: int) -> Result:
        """Try until the first measured success. The world is never reset."""
        name, action = check_act(object, action, target, method)
        arm, job, reason = self._arm, None, None
        began, arm.peak_force, self._unsaved = arm.robot.state().time, 0.0, None
        try:
            job = self._begin(name, action)
            if job.judge.progress() <= SUCCESS:
                for attempt in islice(attempts_by(method, job, self._known[name]), max_attempts):
                    self._emit(Attempted(job.loop.count, max_attempts, attempt.progress, attempt.success, attempt.note))
                    if attempt.success:
                        job.survey.go_home()
                        if job.judge.progress() > SUCCESS:  # the arm may have brushed it on the way
                            break
                job.survey.go_home()
        except (NotFound, Stopped) as error:
            reason = str(error)
        progress, attempts = (job.judge.progress(), job.loop.count) if job else (0.0, 0)
        # A stopped hand may still be holding the part, and only a part that stays put counts.
        success = progress > SUCCESS and not reason
        result = {
            "success": success,
            "object": name,
            "action": action,
            "method": method,
            "attempts": attempts,
            "progress": round(progress, 3),
            "robot_seconds": round(arm.robot.state().time - began, 1),
            "peak_force": round(arm.peak_force, 1),
            "judge": job.judge.name if job else None,
            "reason": None if success else reason or _why_not(attempts, max_attempts, progress),
            "not_remembered": self._unsaved,
        }
        return {key: value for key, value in result.items() if value is not None}

    def practise(
        self, object: str, action: str | None, region: Region, reward: Literal["sparse", "dense"], iterations: int
    ) -> Result:
        """The world is left as it was found."""
        name, action = known_task(object, action)
        result: Result = {"success": False, "object": name, "action": action, "attempts": 0, "progress": 0.0}
        try:
            job = self._begin(name, action)
        except (NotFound, Stopped) as error:
            return result | {"reason": str(error)}
        if job.judge.progress() > SUCCESS:
            raise BadInput(f"The {name} is already {STATE_AFTER[action]}, so there is nothing to practise.")
        learner = sampler(job, region, iterations, samples=50 if reward == "dense" else 20)
        result |= practise(
            job, learner, self._referee.episodes(name, action, job.survey.points, dense=reward == "dense")
        )
        if region in ("mask", "box"):
            self._known[name].practised[action] = learner
        return result

    def recall(self, object: str | None = None) -> Result:
        """What is remembered, with a picture of where that applies to each such object in view. Nothing moves."""
        known = self._memory.summary(known_object(object) if object else None)
        for entry in known:
            try:
                job = self._find(str(entry["object"]), str(entry["action"]), show=False)
            except NotFound:
                continue
            tips = proposer(job.action, job.survey)(job.survey.points)
            job.notebook.see(job.survey.points, tips)
            chances = expit([advice.logit for advice in job.notebook.advise(tips)])
            if tips and chances.max() > 0.505:
                entry["place"] = tips[chances.argmax()].point.round(3).tolist()
                caption = f"Where I remember that I can {job.action.replace('_', ' ')} a {entry['object']}."
                job.show_places(caption, np.array([tip.point for tip in tips]), (chances - 0.5).clip(min=0))
        return {"success": True, "known": known}

    def forget(self, object: str | None, confirm: bool) -> Result:
        name = known_object(object) if object else None
        if not confirm:
            count = sum(int(str(entry["attempts"])) for entry in self._memory.summary(name))
            return {
                "success": not count,
                "object": name,
                "forgotten": 0,
                "needs_confirmation": bool(count),
                "known": count,
            }
        for forgotten in [name] if name else list(self._known):
            self._known.pop(forgotten, None)
        return {"success": True, "object": name, "forgotten": self._memory.forget(name)}

    def _begin(self, name: str, action: str) -> Job:
        self._arm.sync()
        if not self._arm.at_home and self._last_survey:
            self._emit(Status("Letting go and moving out of the way"))
            withdraw(self._arm, self._last_survey.obstacles)
        job = self._find(name, action)
        self._last_survey = self._known[name].survey = job.survey
        return job

    def _find(self, name: str, action: str, show: bool = True) -> Job:
        eyes, view, known = self.eyes, self._arm.observe(), self._known[name]
        self._emit(Status(f"Looking for the {name}"))
        if (sighting := eyes.locate(view, name, known.survey.points if known.survey else None)) is None:
            raise NotFound(name)
        if show:
            self._emit(Picture("mask", f"I found the {name}.", mask_picture(view, sighting)))
        survey = Survey(self._arm, view, sighting.mask)
        judge = self._referee.judge(name, action, survey.points)
        loop = AttemptLoop(self._arm, judge, lambda number: self._emit(Status(f"Attempt {number}")))

        def keep(experience: Experience) -> None:
            try:
                self._memory.add(name, action, judge.name, [experience])
            except UnusableMemory as error:  # the arm has moved, so the outcome must still be told
                self._unsaved = str(error)

        notebook = Notebook(partial(self._memory.similar, action), keep)
        return Job(action, sighting, self._arm, survey, judge, loop, notebook, self._rng, self._emit)


def check_act(object: str, action: str, target: str | None, method: str) -> tuple[str, str]:
    """The object's and the action's own names. Raises `BadInput` if this can't be asked of the robot."""
    name, action = known_task(object, action)
    if method not in METHODS + BASELINES:
        raise UnknownName("method", method, METHODS)
    if target:
        raise BadInput(f"The action {action} takes no target, but got {target!r}.")
    return name, action


def _why_not(attempts: int, limit: int, progress: float) -> str:
    if attempts == 0:
        return "I can't reach any part of it"
    outcome = "nothing that I tried made any progress" if progress < 0.05 else f"it got only {progress:.0%} of the way"
    return outcome if attempts == limit else f"{outcome}, and I have no places left to try"
