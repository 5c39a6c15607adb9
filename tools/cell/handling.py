"""The errands with free objects: pick_up, place and pour."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from tools.affordance.basin import find_basin
from tools.affordance.learner import InOrder
from tools.affordance.lips import Mouth, find_lips, opening
from tools.affordance.subparts import Proposals, SubpartSearch
from tools.cell.errand import Errand, Order
from tools.cell.pictures import chances_picture
from tools.cell.workplace import NotFound, Workplace
from tools.errors import GaveUp
from tools.events import Picture, Status
from tools.geometry.pose import Array, pose, transform
from tools.robot import panda
from tools.skills.attempts import AttemptLoop
from tools.skills.carry import Place
from tools.skills.held import Held
from tools.skills.judge import SUCCESS, Judge
from tools.skills.lift import Lift, Usable
from tools.skills.pour import Pour
from tools.skills.put_down import NEAR_ENOUGH, put_down, resting_poses, spots_for
from tools.skills.shown import shown
from tools.skills.survey import Survey
from tools.vocabulary import SINK

GRASPS_WEIGHED = 14  # for what they would allow afterwards, before any grasp will do


class Handling(Errand):
    """A grasp that serves a place or a pour is part of that attempt. One that fails is an attempt of its own."""

    loop: AttemptLoop

    def __init__(self, place: Workplace, order: Order) -> None:
        super().__init__(place, order)
        self._name, self._carrier = str(order.object), place.carrier
        self._seen: Survey | None = None  # until the object is touched

    def work(self) -> None:
        place, order = self.place, self.order
        place.wake()
        if place.holding != self._name or order.which not in ((), self._carrier.chosen_by):
            self.clear_away()
            self._seen, self._carrier.chosen_by = place.survey(self._name, which=order.which)[1], order.which
        points = self._seen.points if self._seen else place.points_of(self._name)
        target, mouth = self._find_target(order.target) if order.target else (None, None)
        self.judge = place.referee.judge(self._name, order.action, points, target)
        self.loop = place.attempt_loop(self.judge)
        self._grasps = self._search("pick_up")
        place.arm.wait(0.0 if self._seen else 1.0)  # what is held has to be seen to hang
        elsewhere = order.at is not None and np.linalg.norm(points[:, :2].mean(axis=0) - order.at) > NEAR_ENOUGH
        if self.judge.progress() > SUCCESS and not elsewhere:
            return
        if order.action == "pick_up":
            put_down(self._carrier)  # a stop may have left it held, but not clear
            self._grasp()
        elif order.action == "place":
            self._place(self.judge, target[1] if target else None)
        elif target:
            self._pour(self.judge, mouth)

    def _find_target(self, name: str) -> tuple[tuple[str, Array], Mouth | None]:
        if name != SINK:
            points = self.place.points_of(name, self.order.target_which)
            return (name, points), opening(points)
        if not (basin := find_basin(self.place.clear_view())):
            raise NotFound(name)
        return (name, basin[0]), basin[1]

    def _grasp(self, usable: Usable | None = None) -> bool:
        """Try until it hangs in the hand. A grasp that is `usable` is preferred."""
        method = self.order.method if self.order.action == "pick_up" else "auto"
        while not self._carrier.held and not self.exhausted:
            survey, self._seen = self._seen or self.place.survey(self._name, show=False)[1], None
            self.loop.judge = self.place.referee.judge(self._name, "pick_up", survey.points)
            self.place.look_round(survey)
            self.place.emit(Status("Choosing where to grasp"))
            lift = Lift(self._carrier, self._name, survey)
            proposals = _proposals(method, "pick_up", survey.points, lift.proposals)
            if proposals and not len(proposals.frames):
                survey.go_home()
                raise GaveUp(f"it is too wide for the gripper ({1000 * panda.MAX_WIDTH:.0f} mm), or hemmed in")
            self._grasps.see(survey.points, proposals)
            self.loop.on_planned = partial(self._show_grasp, survey)
            attempt = None
            for skill in (Lift(self._carrier, self._name, survey, _for_a_while(usable)), lift) if usable else (lift,):
                self._grasps.reconsider()
                if attempt := next(self.loop.run(self._grasps, skill), None):
                    break
            self.loop.on_planned = None
            if attempt is None:
                survey.go_home()
                return False
            if self.order.action == "pick_up" or not attempt.success:
                self.announce(attempt)
            if not attempt.success:
                put_down(self._carrier)
            self.loop.goes_on = attempt.success
        return self._carrier.held is not None

    def _place(self, judge: Judge, target: Array | None) -> None:
        skill, spots = Place(self._carrier), None

        def usable(held: Held, q: Array) -> bool:
            nonlocal spots
            spots = spots_for(held, target, at=self.order.at)[:4] if spots is None else spots
            return any(skill.plan_for(held, q, rest) for rest in resting_poses(held, spots))

        while not self.exhausted or self.loop.goes_on:
            if not (self._carrier.held or self._grasp(usable)) or not (held := self._carrier.held):
                raise GaveUp("I could not pick it up")
            self.loop.judge, rests = judge, resting_poses(held, spots_for(held, target, at=self.order.at))
            attempt = next(self.loop.run(InOrder(rests), skill), None)
            if attempt is None:
                where = "there" if self.order.target or self.order.at else "on the table"
                raise GaveUp(f"I find no room for it {where} within reach")
            self.announce(attempt)
            if not self._carrier.held or self.attempts >= 3:
                return

    def _pour(self, judge: Judge, mouth: Mouth | None) -> None:
        if judge.remarks().get("balls") == 0:
            raise GaveUp("it is empty")
        if mouth is None:
            raise GaveUp(f"I see no opening in the {self.order.target}")
        skill, lips, regrasps = Pour(self._carrier, mouth), self._search("pour"), 0
        guess = SubpartSearch(shown("pour").subpart, self.place.rng, lambda *_: [], None)

        def usable(held: Held, q: Array) -> bool:
            if not guess.has_seen:
                guess.see(held.points, find_lips(held.points))
            return any(skill.plan_for(held, q, lip) for lip in guess.favourites(4))

        while self._carrier.held or self._grasp(usable):
            held, guess.has_seen = self._carrier.held, False
            assert held is not None
            standing = self.place.referee.judge(self._name, "place", self.place.points_of(self._name))
            self.loop.judge, began = judge, self.attempts - self.loop.goes_on
            self.place.emit(Status("Choosing where to pour from"))
            lips.see(held.points, _proposals(self.order.method, "pour", held.points, partial(find_lips, held.points)))
            self.loop.on_planned = partial(self._show_lip, lips, held)
            for attempt in self.loop.run(lips, skill):
                self.announce(attempt)
                if attempt.success or judge.remarks().get("spilled") or self.exhausted or not self._carrier.held:
                    self._put_back(held, standing)
                    if judge.remarks().get("spilled"):
                        raise GaveUp("some of it was spilled")
                    return
            self.loop.on_planned, self.loop.goes_on, regrasps = None, False, regrasps + 1
            self.loop.count = max(self.attempts, began + 1)  # to put it down and take it again is an attempt too
            put_down(self._carrier, turned_to_arm=regrasps < 3)
            if regrasps == 3:
                raise GaveUp(f"I find no way to tip it over the {self.order.target} within my reach")

    def _put_back(self, held: Held, judge: Judge) -> None:
        """The pour has been judged, whatever comes of this."""
        with suppress(GaveUp):
            put_down(self._carrier)
        self.place.arm.wait(0.5)
        if not self._carrier.held:
            near = np.linalg.norm(
                self._carrier.last_seen[self._name].mean(axis=0) - held.points.mean(axis=0) - held.stood_at
            )
            self.notes["vessel"] = (
                "not upright on the table" if judge.progress() <= SUCCESS else "back" if near < 0.03 else "elsewhere"
            )

    def _search(self, action: str) -> SubpartSearch:
        place = self.place
        keep = None if self.order.method == "auto-kdap" else place.keeper(self._name, action, str(self.loop.judge.name))
        return SubpartSearch(shown(action).subpart, place.rng, partial(place.memory.similar, action), keep)

    def _show_grasp(self, survey: Survey, chosen: Array) -> None:
        picture = chances_picture(survey.view, survey.points, *self._grasps.prospects(), chosen)
        self.place.emit(
            Picture("heat_map", "K-DAP's probability of a good grasp, and the frame that I chose.", picture)
        )

    def _show_lip(self, lips: SubpartSearch, held: Held, chosen: Array) -> None:
        (places, chances), stood = lips.prospects(), pose(held.stood_at)
        picture = chances_picture(
            held.view, transform(stood, held.points), transform(stood, places), chances, stood @ chosen
        )
        self.place.emit(Picture("heat_map", "K-DAP's probability of a good pour, and the frame that I chose.", picture))


def _proposals(method: str, action: str, points: Array, by_shape: Callable[[], Proposals]) -> Proposals | None:
    if method == "replay":
        return Proposals(shown(action).at_centre_of(points)[None], np.ones(1))
    return None if method == "kdap" else by_shape()


def _for_a_while(usable: Usable) -> Usable:
    """Planning a whole pour for each of hundreds of grasps would take minutes."""
    refused: list[Array] = []

    def limited(held: Held, q: Array) -> bool:
        grip = np.linalg.inv(held.T_hand_object)
        alike = (
            np.abs(grip - other)[:3, 3].max() < 0.04 and np.abs(grip - other)[:3, :3].max() < 0.25 for other in refused
        )
        if len(refused) == GRASPS_WEIGHED or any(alike):
            return False
        if not (fit := usable(held, q)):
            refused.append(grip)
        return fit

    return limited
