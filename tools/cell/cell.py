"""The tools: look, act, infer_goal, practise, rest, guide, teach, recall and forget."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from scipy.special import expit

from tools.cell.by_hand import record_by_hand
from tools.cell.errand import Order
from tools.cell.goals import GoalReader, infer_goal
from tools.cell.guiding import find_part, nudge, take_hold
from tools.cell.handling import Handling
from tools.cell.naming import find_unknown, is_known, learn_name, name_at_click
from tools.cell.operating import Operating, proposer
from tools.cell.practice import WORTH_SHARING, Region, Share, practise, practise_handling, sampler
from tools.cell.taught import Gesture, OnPart
from tools.cell.teaching import learn
from tools.cell.workplace import Workplace
from tools.errors import BadInput, GaveUp, Stopped
from tools.events import Picture, Result
from tools.geometry.pose import pose
from tools.motion.dmp import Trajectory
from tools.motion.recordings import Recording
from tools.perception.choosing import Ambiguous
from tools.perception.names import object_name
from tools.robot.interface import CONTROL_PERIOD
from tools.skills.anchored import hangs
from tools.skills.judge import SUCCESS
from tools.vocabulary import ACTIONS, FITTINGS, HANDLING, STATE_AFTER, split_name


class Cell:
    def __init__(
        self, place: Workplace, goal_reader: GoalReader | None, recent: Callable[[str | None], list[Result]]
    ) -> None:
        """`recent` gives the records of the latest actions, on one object or on any."""
        self.place, self.goal_reader, self._recent = place, goal_reader, recent
        self.share: Share | None = None  # finds others to practise with

    def look(self, object: str | None = None) -> Result:
        """Nothing moves."""
        place, held = self.place, self.place.carrier.held
        result: Result = {"success": True} | ({"holding": held.name} if held else {})
        if not object:
            view = place.arm.observe()
            place.emit(Picture("view", "What I see", Image.fromarray(view.colour)))
            return result | {"objects": [each.name for each in place.everything_in(held.view if held else view)]}
        name, which = split_name(object, place.names.all())
        result |= {"object": name, "found": True}
        if held and held.name == name:
            return result | {"position": np.median(place.points_of(name), axis=0).round(3).tolist()}
        try:
            if not is_known(place, name):
                return result | {"box": list(find_unknown(place, name, which)[1].box), "unsure": True}
            sighting, survey = place.survey(name, which=which)
        except GaveUp as error:
            choice = {"needs_choice": error.name} if isinstance(error, Ambiguous) else {}
            return result | {"success": False, "found": False, "reason": str(error)} | choice
        result |= {"box": list(sighting.box), "position": np.median(survey.points, axis=0).round(3).tolist()}
        last = place.known[name].last_action if name in place.known else None
        if pair := FITTINGS.get(name) or next((pair for pair in FITTINGS.values() if last in pair), None):
            forward, back = pair
            judge = place.referee.judge(name, forward, survey.points)
            done, reached = judge.progress(), STATE_AFTER[forward]
            state = reached if done > SUCCESS else STATE_AFTER[back] if done < 1 - SUCCESS else f"partly {reached}"
            result |= {"state": state if judge.sure else "unknown", "judge": judge.name}
        return result

    def name_object(self, name: str, click: Sequence[float]) -> Result:
        return name_at_click(self.place, name, click)

    def act(self, order: Order, confirm: bool) -> Result:
        """Try until the first measured success. The world is never reset."""
        guess, self.place.unconfirmed = self.place.unconfirmed, None
        for name, which in ((order.object, order.which), (order.target, order.target_which)):
            if not name or is_known(self.place, name):
                continue
            if confirm and guess and guess[1].name == name:
                learn_name(self.place, object_name(name), guess[0], [guess[1].mask])
                continue
            result: Result = {
                "success": False,
                "object": order.object,
                "action": order.action,
                "attempts": 0,
                "progress": 0.0,
            }
            try:
                self.place.unconfirmed = find_unknown(self.place, name, which)
            except GaveUp as error:
                return result | {"reason": str(error), "needs_choice": name}
            return result | {"reason": f"I have never met a {name}", "needs_confirmation": name}
        if order.action not in ACTIONS:
            lesson = self.place.lessons.load(order.action)
            return (
                OnPart(self.place, order, lesson, lesson.part) if lesson.part else Gesture(self.place, order, lesson)
            ).run()
        return (Handling if order.action in HANDLING else Operating)(self.place, order).run()

    def infer_goal(self, goal: Image.Image, before: Image.Image | None, words: str) -> Result:
        return infer_goal(self.place, goal, before, words, self.goal_reader)

    def rest(self) -> Result:
        """Put down what is held, and go home."""
        place, held = self.place, self.place.carrier.held
        try:
            judge = place.referee.judge(held.name, "place", place.points_of(held.name)) if held else None
            place.clear_away()
            place.arm.wait(0.5)
            stands = judge is not None and judge.progress() > SUCCESS
        except (GaveUp, Stopped) as error:
            return {"success": False, "reason": str(error)}
        result: Result = {"success": place.arm.at_home} | (
            {} if place.arm.at_home else {"reason": "I find no clear way"}
        )
        if held and judge and held.name not in FITTINGS:
            result |= {
                "put_down": held.name,
                "stands": stands,
                "judge": judge.name,
                **judge.remarks(),
            }
        return result

    def guide(
        self, object: str | None, click: Sequence[float] | None, shift: Sequence[float], turn_deg: Sequence[float]
    ) -> Result:
        """Take hold of a part, if one is named or clicked, and move the hand a step. The steps make a demonstration."""
        try:
            if object or click:
                take_hold(self.place, object, click)
            if any(shift) or any(turn_deg):
                nudge(self.place, np.array(shift), np.radians(turn_deg))
        except (GaveUp, Stopped) as error:
            return {"success": False, "reason": str(error)}
        guidance = self.place.guidance
        seconds = CONTROL_PERIOD * (len(guidance.hands) - 1) if guidance else 0.0
        return {
            "success": True,
            "holding": guidance.part.object if guidance and guidance.part else None,
            "seconds": round(seconds, 1),
        }

    def teach(
        self,
        action: str,
        recording: Recording | None,
        object: str | None,
        click: Sequence[float] | None,
        replay: Path | None,
        worked: float | None,
        by_hand: bool,
    ) -> Result:
        """A new action from a recording, or from the guided steps; or, with `worked`, the verdict on its last try."""
        place, guidance = self.place, self.place.guidance
        if worked is not None:
            if not place.awaiting or place.awaiting[0] != action:
                raise BadInput(f"No try of {action} is waiting for a verdict.")
            (_, hear), place.awaiting, place.unsaved = place.awaiting, None, None
            hear(worked)
            return {"success": True, "action": action, "worked": worked > SUCCESS, "judge": "person"} | (
                {"not_remembered": place.unsaved} if place.unsaved else {}
            )
        if recording or by_hand:
            part, T = None, pose()
            try:
                if object or click:
                    part, T, survey = find_part(place, object, click)
                    survey.go_home()
                recording = recording or record_by_hand(place, part is not None)
            except (GaveUp, Stopped) as error:
                return {"success": False, "action": action, "reason": str(error)}
            return learn(place.lessons, action, recording, place.emit, replay, part, T[:3, :3])
        if not guidance or len(guidance.hands) < 2:
            raise BadInput("There is nothing to learn from. Give a recording's file, or guide the hand first.")
        hands = np.array(guidance.hands)
        if guidance.part:  # it is the part's frame that moves
            hands = hands @ np.linalg.inv(hands[0]) @ guidance.T_world_part
        guided = Recording(Trajectory.of(CONTROL_PERIOD * np.arange(len(hands)), hands), {})
        part = guidance.part and replace(guidance.part, ends_resting=not hangs(place.carrier))
        result = learn(place.lessons, action, guided, place.emit, replay, part, guidance.T_world_part[:3, :3])
        place.wake()
        with suppress(Stopped):  # the lesson is saved all the same
            if part and part.ends_resting:
                place.carrier.release()
        return result

    def practise(
        self, order: Order, region: Region, reward: Literal["sparse", "dense"], iterations: int | None
    ) -> Result:
        """The world is left as it was found."""
        name, action = str(order.object), order.action
        if action in HANDLING:
            return practise_handling(self.place, order, iterations or 5)
        result: Result = {"success": False, "object": name, "action": action, "attempts": 0, "progress": 0.0}
        try:
            self.place.clear_away()
            job = self.place.begin(name, action, order.which)
        except (GaveUp, Stopped) as error:
            return result | {"reason": str(error)}
        if job.judge.progress() > SUCCESS:
            raise BadInput(f"The {name} is already {STATE_AFTER[action]}, so there is nothing to practise.")
        learner = sampler(job, region, iterations or 20, samples=50 if reward == "dense" else 20)
        dense, many = reward == "dense", learner.iterations * learner.samples >= WORTH_SHARING
        episodes = self.place.referee.episodes(name, action, job.survey.points, dense)
        sharing = self.share(job, dense, learner.samples) if self.share and many else None
        result |= practise(job, learner, episodes, sharing)
        if region in ("mask", "box"):
            self.place.known[name].practised[action] = learner
        return result

    def recall(self, object: str | None, recent: bool) -> Result:
        """What is remembered, with a picture of where that applies to each such object in view. Nothing moves."""
        name = split_name(object, self.place.names.all())[0] if object else None
        if recent:
            records = [{key: each[key] for key in ("time", "tool", "outcome")} for each in self._recent(name)]
            return {"success": True, "object": name, "recent": records}
        known = self.place.memory.summary(name)
        for entry in (entry for entry in known if entry["action"] in STATE_AFTER):
            try:
                job = self.place.find(str(entry["object"]), str(entry["action"]), show=False)
            except GaveUp:
                continue
            tips = proposer(job.action, job.survey)(job.survey.points)
            job.notebook.see(job.survey.points, tips)
            chances = expit([advice.logit for advice in job.notebook.advise(tips)])
            if tips and chances.max() > 0.505:
                entry["place"] = tips[chances.argmax()].point.round(3).tolist()
                caption = f"Where I remember that I can {job.action.replace('_', ' ')} a {entry['object']}."
                job.show_places(caption, np.array([tip.point for tip in tips]), (chances - 0.5).clip(min=0))
        return {"success": True, "known": known, "taught": [] if object else self.place.lessons.names()}

    def forget(self, object: str | None, confirm: bool) -> Result:
        name = split_name(object)[0] if object else None
        if not confirm:
            count = sum(int(str(entry["attempts"])) for entry in self.place.memory.summary(name))
            return {
                "success": not count,
                "object": name,
                "forgotten": 0,
                "needs_confirmation": bool(count),
                "known": count,
            }
        self.place.awaiting = None
        self.place.fittings.forget(name)
        for forgotten in [name] if name else list(self.place.known):
            self.place.known.pop(forgotten, None)
        return {"success": True, "object": name, "forgotten": self.place.memory.forget(name)}
