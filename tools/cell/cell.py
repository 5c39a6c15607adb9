"""The tools: look, act, practise, rest, recall and forget."""

from typing import Literal

import numpy as np
from PIL import Image
from scipy.special import expit

from tools.cell.errand import Order
from tools.cell.handling import Handling
from tools.cell.job import Result
from tools.cell.operating import Operating, proposer
from tools.cell.practice import Region, practise, sampler
from tools.cell.workplace import NotFound, Workplace
from tools.errors import BadInput, GaveUp, Stopped
from tools.events import Picture
from tools.skills.judge import SUCCESS
from tools.vocabulary import FITTINGS, HANDLING, STATE_AFTER, known_object, known_task


class Cell:
    def __init__(self, place: Workplace) -> None:
        self.place = place

    def look(self, object: str | None = None) -> Result:
        """Nothing moves."""
        place, held = self.place, self.place.carrier.held
        result: Result = {"success": True} | ({"holding": held.name} if held else {})
        if not object:
            view = place.arm.observe()
            place.emit(Picture("view", "What I see", Image.fromarray(view.colour)))
            return result | {"objects": [each.name for each in place.eyes.finder.find_all(held.view if held else view)]}
        name = known_object(object)
        result |= {"object": name, "found": True}
        if held and held.name == name:
            return result | {"position": np.median(place.points_of(name), axis=0).round(3).tolist()}
        try:
            sighting, survey = place.survey(name)
        except NotFound as error:
            return result | {"success": False, "found": False, "reason": str(error)}
        result |= {"box": list(sighting.box), "position": np.median(survey.points, axis=0).round(3).tolist()}
        if name in FITTINGS:
            forward, back = FITTINGS[name]
            judge = place.referee.judge(name, forward, survey.points)
            done, reached = judge.progress(), STATE_AFTER[forward]
            state = reached if done > SUCCESS else STATE_AFTER[back] if done < 1 - SUCCESS else f"partly {reached}"
            result |= {"state": state, "judge": judge.name}
        return result

    def act(self, order: Order) -> Result:
        """Try until the first measured success. The world is never reset."""
        return (Handling if order.action in HANDLING else Operating)(self.place, order).run()

    def rest(self) -> Result:
        """Put down what is held, and go home."""
        place, held = self.place, self.place.carrier.held
        judge = place.referee.judge(held.name, "place", place.points_of(held.name)) if held else None
        try:
            place.clear_away()
            place.arm.wait(0.5)
        except (GaveUp, Stopped) as error:
            return {"success": False, "reason": str(error)}
        result: Result = {"success": place.arm.at_home} | (
            {} if place.arm.at_home else {"reason": "I find no clear way"}
        )
        if held and judge:
            result |= {
                "put_down": held.name,
                "stands": judge.progress() > SUCCESS,
                "judge": judge.name,
                **judge.remarks(),
            }
        return result

    def practise(
        self, object: str, action: str | None, region: Region, reward: Literal["sparse", "dense"], iterations: int
    ) -> Result:
        """The world is left as it was found."""
        name, action = known_task(object, action)
        result: Result = {"success": False, "object": name, "action": action, "attempts": 0, "progress": 0.0}
        try:
            self.place.clear_away()
            job = self.place.begin(name, action)
        except (GaveUp, Stopped) as error:
            return result | {"reason": str(error)}
        if job.judge.progress() > SUCCESS:
            raise BadInput(f"The {name} is already {STATE_AFTER[action]}, so there is nothing to practise.")
        learner = sampler(job, region, iterations, samples=50 if reward == "dense" else 20)
        result |= practise(
            job, learner, self.place.referee.episodes(name, action, job.survey.points, dense=reward == "dense")
        )
        if region in ("mask", "box"):
            self.place.known[name].practised[action] = learner
        return result

    def recall(self, object: str | None = None) -> Result:
        """What is remembered, with a picture of where that applies to each such object in view. Nothing moves."""
        known = self.place.memory.summary(known_object(object) if object else None)
        for entry in (entry for entry in known if entry["action"] in STATE_AFTER):
            try:
                job = self.place.find(str(entry["object"]), str(entry["action"]), show=False)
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
            count = sum(int(str(entry["attempts"])) for entry in self.place.memory.summary(name))
            return {
                "success": not count,
                "object": name,
                "forgotten": 0,
                "needs_confirmation": bool(count),
                "known": count,
            }
        for forgotten in [name] if name else list(self.place.known):
            self.place.known.pop(forgotten, None)
        return {"success": True, "object": name, "forgotten": self.place.memory.forget(name)}
