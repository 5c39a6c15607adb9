"""The errands with a taught action: a gesture, or a motion anchored to a part."""

from functools import partial

import numpy as np

from tools.affordance.kernel import CLOUD_PITCH
from tools.affordance.subparts import SubpartSearch
from tools.cell.errand import Errand, Order
from tools.cell.pictures import chances_picture
from tools.cell.workplace import Workplace
from tools.errors import GaveUp
from tools.events import Picture
from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample
from tools.geometry.pose import Array, pose
from tools.motion.obstacles import Obstacles
from tools.motion.paths import plan_path
from tools.motion.transit import plan_route
from tools.robot import panda
from tools.skills.anchored import LONGEST, Anchored, like_parts, seconds_in_contact
from tools.skills.judge import SUCCESS, Told
from tools.skills.lessons import Lesson, Part

# Where a gesture may start when it doesn't fit from home, where the arm is folded: the hand ahead and pointing down.
READY = np.array(
    [
        [turn, lean, 0, bend, 0, lean - bend, 0.785]
        for lean, bend in ((-0.6, -2.3), (-0.9, -2.6))
        for turn in (0, 0.7, -0.7)
    ]
)
PERIOD = 0.1  # s between the poses of a gesture that are solved
ARRIVED = 0.005  # m
MOST_MISSES = 4


class Gesture(Errand):
    def __init__(self, place: Workplace, order: Order, lesson: Lesson) -> None:
        super().__init__(place, order)
        self._lesson = lesson

    def work(self) -> None:
        place, arm = self.place, self.place.arm
        place.get_free()
        if place.carrier.held:
            self.clear_away()
        obstacles = place.surroundings()
        for start in (arm.q, *(READY if arm.at_home else ())):
            hand = arm.kinematics.forward(start)
            hands = self._lesson.hand_poses(pose(hand[:3, 3]), hand, PERIOD)[1:]
            path = plan_path(arm.kinematics, obstacles, start, hands, arm.state.width)
            if path is not None and self._get_to(start, obstacles):
                break
        else:
            raise GaveUp("the motion would leave my reach or my joints' limits, or hit something, so I did not start")
        self.judge = judge = Told("arm's own sensors")
        self.loop, place.carrier.obstacles = place.attempt_loop(judge), obstacles
        self.loop.count = 1
        if not arm.follow(path, np.linspace(0, self._lesson.motion.duration, len(path) + 1)[1:]):
            raise GaveUp("I touched something on the way")
        judge.value = float(np.linalg.norm(arm.position - hands[-1, :3, 3]) < ARRIVED)

    def _get_to(self, start: Array, obstacles: Obstacles) -> bool:
        arm = self.place.arm
        if start is arm.q:
            return True
        route = plan_route(arm.kinematics, obstacles, arm.q, start, panda.MAX_WIDTH)
        if route and not arm.travel(route):
            raise GaveUp("something was in the way")
        self.notes["unfolded"] = bool(route)
        return bool(route)


class OnPart(Errand):
    """Only the person knows what the motion is for, so it ends by asking them."""

    def __init__(self, place: Workplace, order: Order, lesson: Lesson, part: Part) -> None:
        super().__init__(place, order)
        self._lesson, self._part = lesson, part

    def work(self) -> None:
        place, name, key = self.place, str(self.order.object), self._lesson.remembered_as
        if (seconds := seconds_in_contact(self._lesson)) > LONGEST:
            raise GaveUp(f"at a safe speed the motion takes {seconds:.0f} s, and a contact may last {LONGEST:.0f}")
        self.clear_away()
        self.loop = loop = place.attempt_loop(Told("person"))
        search = SubpartSearch(
            self._part.subpart, place.rng, partial(place.memory.similar, key), place.keeper(name, key, "person")
        )
        while not self.exhausted and self.attempts < MOST_MISSES:
            survey = place.survey(name, not self.attempts, () if self.attempts else self.order.which)[1]
            place.look_round(survey)
            search.see(survey.points, like_parts(downsample(survey.points, CLOUD_PITCH), self._part.subpart))
            skill, attempt = Anchored(place.carrier, name, survey, self._lesson), None
            loop.on_planned = partial(self._show, search, survey.view, survey.points)
            while attempt is None and (part := search.ask()) is not None:
                attempt = loop.once(part, skill)
            if attempt is None or part is None:
                survey.go_home()
                raise GaveUp("I find no such part from which the motion stays clear, and within my reach and limits")
            self.announce(attempt)
            if attempt.outcome.touch.T_world_hand is not None:
                place.awaiting = self._lesson.name, partial(_hear, search, part)
                self.notes |= {"needs_verdict": True, "judge": "person"}
                raise GaveUp(f"{attempt.note}, and only you can tell whether that worked")
            search.tell(part, False)

    def _show(self, search: SubpartSearch, view: Observation, points: Array, chosen: Array) -> None:
        picture = chances_picture(view, points, *search.prospects(), chosen)
        self.place.emit(
            Picture("heat_map", "Where it is like the part that you showed me, and the frame that I chose.", picture)
        )


def _hear(search: SubpartSearch, part: Array, answer: float) -> None:
    search.tell(part, answer > SUCCESS)
