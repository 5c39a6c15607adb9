"""What every tool works with: the arm, its eyes, its memory, and what is known of how things stand."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import numpy as np
from PIL import Image

from tools.affordance.cem import CEM
from tools.affordance.experience import Experience
from tools.affordance.learner import Touch
from tools.affordance.memory import REAL, Memory
from tools.affordance.notebook import Notebook
from tools.cell.job import Job
from tools.cell.own_learners import MakeLearner
from tools.cell.pictures import contact_picture, mask_picture
from tools.database import UnusableFile
from tools.errors import GaveUp
from tools.events import Listener, Picture, Status
from tools.geometry.camera import Observation
from tools.geometry.pose import Array, pose, transform
from tools.motion.arm import Arm
from tools.motion.guarded import Guarded
from tools.motion.limits import Limits
from tools.motion.obstacles import Obstacles
from tools.perception.eyes import Eyes, default_eyes
from tools.perception.mounted import whole_front
from tools.perception.names import Names
from tools.perception.sighting import Sighting, overlap
from tools.robot import panda
from tools.robot.interface import Cameras, Robot
from tools.skills.attempts import AttemptLoop
from tools.skills.carry import EMPTY, Carrier
from tools.skills.judge import Judge, Referee
from tools.skills.known_fittings import KnownFittings
from tools.skills.lessons import Lessons, Part
from tools.skills.person import Approve, Ask, Consent
from tools.skills.put_down import put_down
from tools.skills.retreat import go_home, withdraw
from tools.skills.sensing import See, SensingReferee
from tools.skills.survey import Survey
from tools.vocabulary import FITTINGS, OBJECTS


class NotFound(GaveUp):
    def __init__(self, name: str) -> None:
        super().__init__(f"I can't see a {name}")


@dataclass
class Acquaintance:
    """What is known of one fitting as it stands. A reset or a restart ends it; the memory outlives both."""

    last_action: str | None = None
    last_helpful: Touch | None = None
    practised: dict[str, CEM] = field(default_factory=dict)  # by action


@dataclass(frozen=True, eq=False)
class Guidance:
    """A demonstration that is being given."""

    hands: list[Array]  # the hand's pose in each control period
    obstacles: Obstacles
    part: Part | None = None
    T_world_part: Array = field(default_factory=pose)


class Equipment(Protocol):
    @property
    def robot(self) -> Robot: ...

    @property
    def cameras(self) -> Cameras: ...

    @property
    def referee(self) -> Referee | None:
        """None where no simulator knows the truth."""

    @property
    def limits(self) -> Limits | None:
        """Of a real arm, which then also needs consent."""


@dataclass(frozen=True)
class Helpers:
    """Whom a real cell can ask."""

    approve: Approve
    ask: Ask
    see: See


class Workplace:
    def __init__(
        self, rig: Equipment, memory: Memory, seed: int, emit: Listener, finder: str, helpers: Helpers
    ) -> None:
        robot, self.ask = rig.robot, helpers.ask
        self.consent: Consent | None = None
        self.fittings = KnownFittings(memory.path.parent)
        if rig.limits:
            self.consent = Consent(helpers.approve, self._marked)
            robot = Guarded(robot, rig.limits, self.consent.to_move)
        self.referee = rig.referee or SensingReferee(self.fittings, lambda: self.carrier, helpers.ask, helpers.see)
        self.lessons, self.names, self.finder = Lessons(memory.path.parent), Names(memory.path.parent), finder
        self.unconfirmed: tuple[Observation, Sighting] | None = None  # a guess that the person has been asked about
        self.awaiting: tuple[str, Callable[[float], None]] | None = None  # an action, and who hears whether it worked
        self.guidance: Guidance | None = None
        self.arm, self.memory, self._seed, self.emit = Arm(robot, rig.cameras, rig.limits), memory, seed, emit
        self.own_methods: dict[str, MakeLearner] = {}  # the user's learners, by name
        self.unsaved: str | None = None  # why the memory refused an attempt
        self.start_afresh()

    def start_afresh(self) -> None:
        """Drop what is known of how things stand, as the world has been reset."""
        self.rng = np.random.default_rng(self._seed)
        self.known: defaultdict[str, Acquaintance] = defaultdict(Acquaintance)
        self.carrier = Carrier(self.arm)
        self.guidance = self.awaiting = None
        self._seen_last: Observation | None = None
        self._worked_on: tuple[str, Survey] | None = None

    @property
    def eyes(self) -> Eyes:
        return default_eyes(lambda text: self.emit(Status(text)))

    @property
    def holding(self) -> str | None:
        return self.carrier.held.name if self.carrier.held else None

    def wake(self) -> None:
        """Take up the arm as the last request left it. A demonstration that was not saved ends here."""
        self.guidance = self.awaiting = None
        self.arm.sync(gripping=self.carrier.held is not None)
        if self._worked_on:
            name, survey = self._worked_on
            self.carrier.last_seen[name], self.carrier.obstacles = survey.points, survey.obstacles
            self._worked_on = None
        if not self.carrier.still_holding():
            self.carrier.release()

    def get_free(self) -> None:
        """Wake where the hand is, unless a stop may have left its fingers around something."""
        self.wake()
        if self.arm.was_stopped and not self.carrier.held:
            self.clear_away()

    def clear_away(self) -> str | None:
        """Put down what is held, and take the arm out of the camera's way. Returns the name of what was put down."""
        self.wake()
        held = self.carrier.held
        if self.consent:
            if not held and self.arm.state.gripping and self.arm.state.width > EMPTY:
                self.consent.to_open()
                self.arm.set_width(min(self.arm.state.width + 0.015, panda.MAX_WIDTH))
                self.end_preparation()
            self.consent.first = f"put the {held.name} down and go home" if held else "go home"
        if held and held.name in FITTINGS:
            held = None
            self.carrier.release()
        elif held:
            self.emit(Status(f"Putting the {held.name} down"))
            put_down(self.carrier)
        elif not self.arm.at_home:
            self.emit(Status("Moving out of the way"))
            if self.carrier.obstacles:
                withdraw(self.arm, self.carrier.obstacles)
            else:
                go_home(self.arm, self.surroundings())
        self.arm.was_stopped = False
        return held.name if held else None

    def end_preparation(self) -> None:
        """What was approved to get ready covers nothing further."""
        if self.consent and self.consent.lapse():
            self.arm.robot.let_go()
            self.arm.sync()

    def surroundings(self) -> Obstacles:
        held = self.carrier.held
        return (
            held.obstacles if held else Obstacles([self.arm.observe()], self.arm.position[None], limits=self.arm.limits)
        )

    def sight(self, name: str, view: Observation, show: bool = True, which: Sequence[str] = ()) -> Sighting:
        self.emit(Status(f"Looking for the {name}"))
        self._seen_last = view
        # A fitting that has been worked on has not wandered off, so a look-alike elsewhere is its neighbour.
        pinned = name in self.known and not which
        named = self.names.in_place(name, view) if pinned else self._by_name(name, view, bool(which))
        instead = named or (None if name in OBJECTS else [])
        if not instead and name in OBJECTS and self.finder not in ("auto", "examples"):
            instead = [self.eyes.outline_box(view, box) for box in self.eyes.ground(view, name, self.finder)[:6]]
        stays_put = name in FITTINGS or name in self.known
        if (sighting := self.eyes.locate(view, name, self._last_seen(name), stays_put, which, instead)) is None:
            raise NotFound(" ".join([*which, name]))
        if show:
            self.emit(Picture("mask", f"I found the {name}.", mask_picture(view, sighting), sighting.mask))
        return sighting

    def everything_in(self, view: Observation) -> list[Sighting]:
        """With what has been worked on, even if it no longer looks the part."""
        named = [each for name in self.names.all() for each in self._by_name(name, view)[:1]]
        seen = named + [
            each for each in self.eyes.finder.find_all(view) if all(overlap(each, other) < 0.6 for other in named)
        ]
        for name in FITTINGS:
            last_seen = self._last_seen(name)
            if last_seen is not None and not any(each.name == name for each in seen):
                seen = [*seen, *filter(None, [self.eyes.locate(view, name, last_seen)])]
        return seen

    def lose_track_of(self, name: str) -> None:
        self.wake()
        self.carrier.last_seen.pop(name, None)
        self.known.pop(name, None)

    def clear_view(self) -> Observation:
        """While something is held, the scene as it was seen before the arm came into the picture."""
        return self.carrier.held.view if self.carrier.held else self.arm.observe()

    def _marked(self, point: Array | None) -> Image.Image:
        seen = self._seen_last or self.arm.observe()
        return Image.fromarray(seen.colour) if point is None else contact_picture(seen, point)

    def _last_seen(self, name: str) -> Array | None:
        on = self._worked_on
        return on[1].points if on and on[0] == name else self.carrier.last_seen.get(name)

    def _by_name(self, name: str, view: Observation, rivals: bool = False) -> list[Sighting]:
        return self.names.find(name, view, lambda: self.eyes.finder.regions_of(view), rivals)

    def points_of(self, name: str, which: Sequence[str] = ()) -> Array:
        """In the world."""
        held = self.carrier.held
        if held and held.name == name and not which:
            return transform(held.pose_in(self.arm), held.points)
        view = self.clear_view()
        return Survey(self.arm, view, self.sight(name, view, which=which).mask).points

    def survey(
        self, name: str, show: bool = True, which: Sequence[str] = (), front: bool = False
    ) -> tuple[Sighting, Survey]:
        """A `front` is a drawer's or a door."""
        view = self.arm.observe()
        try:
            sighting = self.sight(name, view, show, which)
        except NotFound:
            if not self.arm.cameras.calibration_error:
                raise
            self.arm.correct_fixed_camera()  # a tilted counter cuts objects in the wrong place, and noise varies
            sighting = self.sight(name, view := self.arm.observe(), show, which)
        return sighting, Survey(self.arm, view, whole_front(view, sighting.mask) if front else sighting.mask)

    def look_round(self, survey: Survey) -> None:
        """A free object is gripped from two sides, so the wrist camera looks at both."""
        self.carrier.obstacles = survey.obstacles
        self.emit(Status("Taking a closer look"))
        self.expect_contact(survey.points.mean(axis=0))
        survey.look_closer()
        survey.look_closer()

    def expect_contact(self, point: Array) -> None:
        if self.consent:
            self.consent.expect(point)

    def begin(self, name: str, action: str, which: Sequence[str] = ()) -> Job:
        """The arm is about to work on a fitting, and must be out of the way."""
        if which:  # it may be another one than last time
            self.known.pop(name, None)
        job = self.find(name, action, which=which)
        self._worked_on = name, job.survey
        return job

    def find(self, name: str, action: str, show: bool = True, which: Sequence[str] = ()) -> Job:
        sighting, survey = self.survey(name, show, which, front=action in ("open", "close") and name not in self.known)
        judge = self.referee.judge(name, action, survey.points)
        notebook = Notebook(partial(self.memory.similar, action), self.keeper(name, action, judge.name))
        return Job(action, sighting, self.arm, survey, judge, self.attempt_loop(judge), notebook, self.rng, self.emit)

    def attempt_loop(self, judge: Judge) -> AttemptLoop:
        return AttemptLoop(self.arm, judge, lambda number: self.emit(Status(f"Attempt {number}")), self.consent)

    def keeper(self, name: str, action: str, judge: str) -> Callable[[Experience], None]:
        def keep(experience: Experience) -> None:
            try:
                self.memory.add(name, action, REAL * bool(self.consent) + judge, [experience])
            except UnusableFile as error:  # the arm has moved, so the outcome must still be told
                self.unsaved = str(error)

        return keep
