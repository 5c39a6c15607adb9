"""A request beside the paper's pipeline, and an attempt beside its physics and frames."""

import os
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from unittest.mock import patch

import mujoco
import numpy as np

from assistant.api import Assistant
from assistant.bench.figures import Figure, at_least, at_most
from assistant.bench.meters import timed
from assistant.rig import SimulatedRig
from tools.events import Attempted, Event, Picture, Status
from tools.geometry.camera import Observation
from tools.perception.outliner import SamOutliner
from tools.perception.sighting import box_of
from tools.robot.interface import CameraName
from tools.robot.sim.simulator import Simulator

ITERATIONS = 20  # of 20 attempts each, in the paper


class _Clocks:
    """Stands in for the cameras, to time them. MuJoCo times its own steps."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._drawing = simulator, 0.0
        self.T_hand_camera, self.home, self.calibration_error = simulator.T_hand_camera, simulator.home, 0.0
        self.at: dict[str, np.ndarray] = {}  # of each stage's start: the time, and the bare part of it

    def observe(self, camera: CameraName = "fixed") -> Observation:
        seconds, view = timed(partial(self._simulator.observe, camera))
        self._drawing += seconds
        return view

    def hear(self, event: Event) -> None:
        stepping = self._simulator.data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration
        match event:
            case Picture("mask"):
                stage = "found"
            case Status(text) if text.startswith("Attempt"):
                stage = "moving"
            case Attempted():
                stage = "judged"
            case _:
                return
        self.at.setdefault(stage, np.array([time.perf_counter(), self._drawing + stepping]))


def pipeline(seeds: Sequence[int], iterations: int) -> list[Figure]:
    """With fewer `iterations` than the paper's, their time is scaled up."""
    _request(seeds[-1] + 1)  # loads the models
    requests, stages = zip(*map(_request, seeds), strict=True)
    whole, motion = (
        np.sum([at["judged"] - at[start] for at in stages if "judged" in at], axis=0) for start in ("found", "moving")
    )
    paper = _paper(seeds[0], iterations)
    return [
        Figure(
            "seconds from a request to a faucet that is on, unpaced",
            round(float(np.mean(requests)), 2),
            runs=len(seeds),
        ),
        Figure(f"seconds for SAM at 1024 px and 400 CEM attempts, from {20 * iterations}", round(paper, 1)),
        at_least("request: times faster than the paper's pipeline", paper / np.mean(requests), 10),
        at_most("a whole attempt, over its physics steps and camera frames", whole[0] / whole[1], 1.5),
        Figure("the same without the closer look, the choice and the planning", round(motion[0] / motion[1], 2)),
    ]


def _request(seed: int) -> tuple[float, dict[str, np.ndarray]]:
    rig = SimulatedRig("faucet", seed)
    rig.cameras = clocks = _Clocks(rig.robot)
    with tempfile.TemporaryDirectory() as home, Assistant(seed=seed, home=home, robot=rig) as robot:
        robot.on_event = clocks.hear
        robot.snapshot("audience")  # starts the renderer
        return timed(partial(robot.chat, "turn on the faucet"))[0], clocks.at


def _paper(seed: int, iterations: int) -> float:
    """SAM is given the true box, for nothing. The attempts run one after another, as on an arm."""
    rig, sam = SimulatedRig("faucet", seed), SamOutliner(lambda _: None, 1024)
    with tempfile.TemporaryDirectory() as home, Assistant(seed=seed, home=home, robot=rig) as robot:
        box = box_of(rig.robot.true_mask(rig.robot.world.objects[0].body))
        masking, _ = timed(partial(sam.outline, np.asarray(robot.snapshot()), box))
        began: list[float] = []
        robot.on_event = lambda event: began.append(time.perf_counter()) if isinstance(event, Picture) else None
        with patch.dict(os.environ, AFFORDANT_WORKERS="1"):
            robot.call("practise", object="faucet", action="turn_on", iterations=iterations)
        return masking + (time.perf_counter() - began[0]) * ITERATIONS / iterations
