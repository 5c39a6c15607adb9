"""The errands with a faucet, a drawer or a door. Each method is a learner, a skill, and when to look again."""

from collections.abc import Callable, Iterator
from itertools import islice

from tools.affordance.cem import CEM, Uniform
from tools.affordance.handles import find_handles
from tools.affordance.kdap import KDAP
from tools.affordance.learner import Tip, Touch
from tools.affordance.search import Search
from tools.affordance.tips import find_controls, find_tips
from tools.cell.errand import Errand
from tools.cell.job import Job
from tools.cell.own_learners import Checked, MakeLearner, Workpiece
from tools.cell.workplace import Acquaintance
from tools.events import Status
from tools.geometry.pose import Array
from tools.skills.attempts import Attempt
from tools.skills.feel import Feel
from tools.skills.judge import SUCCESS
from tools.skills.survey import Survey
from tools.skills.v_stroke import VStroke
from tools.vocabulary import FITTINGS

CHOOSING = "Choosing where to try"


class Operating(Errand):
    """An errand with a fitting: try until the first measured success."""

    def work(self) -> None:
        self.clear_away()
        name = str(self.order.object)
        job = self.place.begin(name, self.order.action, self.order.which)
        self.judge, self.loop = job.judge, job.loop
        job.judge.check()
        if job.judge.progress() > SUCCESS:
            return
        known = self.place.known[name]
        if self.place.consent:
            if not known.last_helpful and (stored := self.place.fittings.at(name, job.survey.points)) and stored.last:
                known.last_action, known.last_helpful = stored.last.action, stored.last.touch
            self.place.expect_contact(_likeliest_contact(job, known))
        own = self.place.own_methods.get(self.order.method)
        attempts = _own(job, own) if own else attempts_by(self.order.method, job, known)
        for attempt in islice(attempts, self.order.max_attempts):
            self.announce(attempt)
            if attempt.success:
                job.survey.go_home()
                job.judge.check()
                if job.judge.progress() > SUCCESS:  # the arm may have brushed it on the way
                    if name not in FITTINGS and job.action in ("open", "close"):  # no example knows it as it is now
                        job.survey.keep_what_moved(attempt.outcome.touch.T_world_hand)
                    break
        job.survey.go_home()


def attempts_by(method: str, job: Job, known: Acquaintance) -> Iterator[Attempt]:
    if method.startswith("auto"):
        return _search(job, known, without=method.partition("-")[2] or None)
    return _kdap(job) if method == "kdap" else _pixels(job, known, CEM if method == "cem" else Uniform)


def proposer(action: str, survey: Survey) -> Callable[[Array], list[Tip]]:
    last: tuple[Array, list[Tip]] | None = None

    def propose(points: Array) -> list[Tip]:
        nonlocal last
        if action in ("open", "close"):
            return find_handles(points, pull=action == "open")
        if not last or last[0] is not points:
            wall = survey.wall
            last = (
                points,
                find_controls(points, wall.normal) if wall else find_tips(points, survey.obstacles.hidden_share),
            )
        return last[1]

    return propose


def _likeliest_contact(job: Job, known: Acquaintance) -> Array:
    """From the fixed view alone."""
    if known.last_action != job.action and known.last_helpful and known.last_helpful.T_world_hand is not None:
        return known.last_helpful.T_world_hand[:3, 3]
    tips = proposer(job.action, job.survey)(job.survey.points)
    return max(tips, key=lambda tip: tip.promise).point if tips else job.survey.points.mean(axis=0)


class _Looking:
    """When to look again, during a search. With `closely` False, only the fixed camera looks."""

    def __init__(self, job: Job, closely: bool = True) -> None:
        self._job, self._survey, self._closely = job, job.survey, closely
        self.propose = proposer(job.action, job.survey)

    def first(self, undo: Touch | None = None) -> None:
        self._closer(undo.T_world_hand if undo else None)
        if not undo and not any(tip.promise > 0.45 for tip in self.propose(self._survey.points)):
            # Nothing here looks like a handle, so it may stand apart, or on the far side.
            if self._job.action in ("turn_on", "turn_off"):
                self._survey.widen()
            self._closer()
        self._job.emit(Status(CHOOSING))

    def after(self, touch: Touch) -> bool:
        """Whether it looked."""
        if touch.travel > 0.003:
            self._survey.look_again(touch.T_world_hand)
            self._closer(touch.T_world_hand)
        elif self._survey.wrist_looks < 2:
            self._closer()
        else:
            return False
        return True

    def _closer(self, held: Array | None = None) -> None:
        if self._closely:
            self._job.emit(Status("Taking a closer look"))
            self._survey.look_closer(held)


def _search(job: Job, known: Acquaintance, without: str | None) -> Iterator[Attempt]:
    survey, looking = job.survey, _Looking(job, closely=without != "wrist")
    undo = known.last_helpful if known.last_action != job.action else None
    looking.first(undo)
    search = Search(survey.points, looking.propose, job.notebook, job.rng, job.judge.progress(), undo, without)
    job.show_places("Where I expect it to give.", *search.prospects())
    for attempt in job.loop.run(search, Feel(job.arm, survey)):
        if search.helpful:
            known.last_action, known.last_helpful = job.action, search.helpful
        yield attempt
        if looking.after(attempt.outcome.touch):
            search.see(survey.points, job.judge.progress())


def _own(job: Job, make: MakeLearner) -> Iterator[Attempt]:
    """The user's learner gets the same looks and the same skill as ours, and leaves the memory alone."""
    looking = _Looking(job)
    looking.first()
    for attempt in job.loop.run(Checked(make(Workpiece(job, looking.propose))), Feel(job.arm, job.survey)):
        yield attempt
        looking.after(attempt.outcome.touch)


def _kdap(job: Job) -> Iterator[Attempt]:
    learner = KDAP(job.survey.points, job.action, job.rng, job.judge.progress(), job.notebook)
    job.show_places("K-DAP's probability of success.", *learner.prospects())
    for attempt in job.loop.run(learner, Feel(job.arm, job.survey)):
        yield attempt
        if attempt.outcome.touch.travel > 0.003:
            job.survey.look_again(attempt.outcome.touch.T_world_hand)
            learner.see(job.survey.points)


def _pixels(job: Job, known: Acquaintance, kind: type[CEM]) -> Iterator[Attempt]:
    learner = kind(job.sighting.mask, job.rng)
    if practised := known.practised.get(job.action):
        learner.mean, learner.covariance = practised.mean, practised.covariance
    job.show_gaussian(learner)
    for attempt in job.loop.run(learner, VStroke(job.arm, job.survey)):
        yield attempt
        job.survey.look_again()  # the paper reads the camera once an episode
