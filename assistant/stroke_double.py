"""A worker's copy of the world in which the `practise` tool strokes."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import mujoco

from tools.cell.job import Job
from tools.cell.practice import Stroked, stroke
from tools.geometry.camera import Observation
from tools.geometry.pose import Array
from tools.motion.arm import Arm
from tools.perception.sighting import Sighting
from tools.robot.sim.referee import SimulatorReferee
from tools.robot.sim.simulator import Simulator
from tools.robot.sim.world import World
from tools.skills.attempts import AttemptLoop
from tools.skills.survey import Survey
from tools.skills.v_stroke import VStroke

_staged: list[Callable[[Array], Stroked]] = []


@dataclass(frozen=True, eq=False)
class Stage:
    """With what was seen, so that a worker needs no camera and no vision model."""

    world: World
    start: mujoco.MjData
    view: Observation
    sighting: Sighting
    action: str
    dense: bool

    @classmethod
    def of(cls, simulator: Simulator, job: Job, dense: bool) -> Self:
        view = copy.copy(job.survey.view)  # another thread sends it, while this one may fill its caches
        return cls(simulator.world, copy.copy(simulator.data), view, job.sighting, job.action, dense)


def set_stage(stage: Stage) -> None:
    simulator = Simulator(stage.world)
    simulator.restore(stage.start)
    arm, referee, name = Arm(simulator), SimulatorReferee(simulator), stage.sighting.name
    survey = Survey(arm, stage.view, stage.sighting.mask)
    loop = AttemptLoop(arm, referee.judge(name, stage.action, survey.points), lambda _: None, None)
    episodes = referee.episodes(name, stage.action, survey.points, stage.dense)
    _staged[:] = [partial(stroke, loop, VStroke(arm, survey), episodes)]


def stroke_on_stage(pixel: Array) -> Stroked:
    return _staged[0](pixel)
