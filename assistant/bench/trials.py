"""Runs actions in scenes, and scores them from the saved world as an outsider would."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from assistant.api import Assistant
from assistant.runner.runner import in_parallel as in_parallel
from tools.events import Result
from tools.geometry.pose import Array
from tools.robot.sim.scene_file import load_scene

MAX_ATTEMPTS = 40


@dataclass(frozen=True)
class Trial:
    """Each action in turn, in one scene."""

    scene: str
    seed: int = 0
    object: str = "faucet"
    actions: tuple[str, ...] = ("turn_on", "turn_off")
    method: str = "auto"


@dataclass(frozen=True)
class Run:
    trial: Trial
    action: str
    success: bool  # by the saved world, and not because it was so already
    claimed: bool
    attempts: int
    peak_force: float  # N
    disturbed: float  # degrees: the furthest that any other hinge was left from where it was
    robot_seconds: float
    seconds: float


def run_in_order(trials: Sequence[Trial]) -> list[Run]:
    """Trials that share one memory, which starts empty."""
    runs = []
    with tempfile.TemporaryDirectory() as home:
        for trial in trials:
            with Assistant(trial.scene, trial.seed, home) as robot:
                robot.warm_up()
                runs += [run_action(robot, trial, action)[0] for action in trial.actions]
    return runs


def saved_world(robot: Assistant) -> tuple[mujoco.MjModel, Array]:
    with tempfile.TemporaryDirectory() as folder:
        robot.save_world(folder)
        return mujoco.MjModel.from_binary_path(str(Path(folder, "world.mjb"))), np.load(Path(folder, "qpos.npy"))


def scored_joints(model: mujoco.MjModel, trial: Trial) -> list[int]:
    """Of the object with the trial's name or, in a scene file, of the first that has any."""
    jointed = [(i, item) for i, item in enumerate(load_scene(trial.scene, trial.seed).objects) if item.joints]
    i, item = next((pair for pair in jointed if pair[1].name == trial.object), jointed[0])
    return [model.joint(f"{i}/{name}").id for name in item.joints]


def openness(robot: Assistant, trial: Trial) -> float:
    model, qpos = saved_world(robot)
    low, high = model.jnt_range[joints := scored_joints(model, trial)].T
    return float(np.max((qpos[model.jnt_qposadr[joints]] - low) / (high - low)))


def run_action(robot: Assistant, trial: Trial, action: str) -> tuple[Run, Result]:
    (model, before), began = saved_world(robot), time.monotonic()
    result = robot.call(
        "act", object=trial.object, action=action, method=trial.method, max_attempts=MAX_ATTEMPTS
    ).result
    seconds, (_, after), joints = time.monotonic() - began, saved_world(robot), scored_joints(model, trial)
    opened = openness(robot, trial)
    done = opened > 0.9 if action in ("turn_on", "open") else opened < 0.1
    hinges = np.flatnonzero(model.jnt_type == int(mujoco.mjtJoint.mjJNT_HINGE))[7:]
    others = model.jnt_qposadr[np.setdiff1d(hinges, joints)]
    run = Run(
        trial,
        action,
        success=bool(done and result["attempts"]),
        claimed=bool(result["success"] and (result["attempts"] or not done)),
        attempts=result["attempts"],
        peak_force=result.get("peak_force", 0.0),
        disturbed=float(np.degrees(np.abs(after - before)[others]).max(initial=0)),
        robot_seconds=result.get("robot_seconds", 0.0),
        seconds=seconds,
    )
    return run, result
