"""The trials of `affordant bench kdap`: one vessel, shifted between tries, with a memory that starts empty."""

import re
import tempfile
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from assistant.api import Assistant
from assistant.bench.trials import saved_world
from assistant.bench.variations import vary, write_scene
from tools.robot.sim.loose import CLEAR, corners
from tools.vocabulary import VESSELS, object_named

GRASPS, POURS, MOST_FAILURES, WITHIN = 5, 3, 6, 3


@dataclass(frozen=True)
class VesselTrial:
    vessel: str  # a built-in object or a scene file
    seed: int  # draws a built-in one
    action: str
    method: str = "auto"
    repeat: int = 0


@dataclass(frozen=True)
class Try:
    success: bool  # by the saved world
    claimed: bool
    attempts: int  # a refusal counts as one
    robot_seconds: float
    peak_force: float
    reason: str | None


def run_trial(trial: VesselTrial) -> list[Try]:
    """Five single grasps, or pours until three succeed. With a scene file, one `act` of three attempts."""
    tries: list[Try] = []
    with closing(_tries(trial)) as stream:
        for each in stream:
            tries.append(each)
            poured = sum(each.success for each in tries) == POURS or failures(tries) >= MOST_FAILURES
            if trial.vessel not in VESSELS or (len(tries) == GRASPS if trial.action == "pick_up" else poured):
                break
    return tries


def failures(tries: list[Try]) -> int:
    return sum(each.attempts - each.success for each in tries)


def _tries(trial: VesselTrial) -> Generator[Try]:
    rng, built_in = np.random.default_rng([trial.seed, trial.repeat]), trial.vessel in VESSELS
    limit = 1 if built_in and trial.action == "pick_up" else WITHIN
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        while True:
            if built_in:
                scene = _shifted(trial, folder / "scene.toml", rng)
            else:
                scene = vary(Path(trial.vessel), folder, rng, mirrored=False) if trial.repeat else Path(trial.vessel)
            with Assistant(scene, trial.seed, folder / "home") as robot:
                name = trial.vessel if built_in else _name_for(Path(trial.vessel), robot)
                result = robot.call(
                    "act", object=name, action=trial.action, method=trial.method, max_attempts=limit
                ).result
                done = (is_lifted if trial.action == "pick_up" else is_poured)(*saved_world(robot))
            seconds, force = result.get("robot_seconds", 0.0), result.get("peak_force", 0.0)
            yield Try(done, result["success"], max(result["attempts"], 1), seconds, force, result.get("reason"))


def _shifted(trial: VesselTrial, path: Path, rng: np.random.Generator) -> Path:
    """Anywhere in a patch of 15 by 20 cm, and facing any way."""
    pouring, (x, y, yaw) = trial.action == "pour", rng.uniform((0.45, 0.0, 0), (0.6, 0.2, 360)).tolist()
    vessel = {"model": trial.vessel, "pos": [x, y, 0], "yaw_deg": yaw, "balls": 3 * pouring}
    return write_scene(path, {"object": [vessel, *[{"model": "bowl", "pos": [0.5, -0.28, 0]}] * pouring]})


def name_in(file: str) -> str | None:
    """The object that a file's name speaks of."""
    return next(filter(None, map(object_named, re.findall("[a-z]+", Path(file).stem.lower()))), None)


def _name_for(scene: Path, robot: Assistant) -> str:
    """What a person would call it: as its file does, or else as the robot does."""
    return name_in(scene.name) or next((name for name in robot.call("look").result["objects"] if name != "bowl"), "mug")


def _outlines(model: mujoco.MjModel, qpos: np.ndarray) -> tuple[mujoco.MjData, list[np.ndarray]]:
    data = mujoco.MjData(model)
    data.qpos = qpos
    mujoco.mj_kinematics(model, data)
    bodies = [i for i in range(model.nbody) if re.fullmatch(r"\d+/", model.body(i).name)]
    return data, [corners(model, data, body) for body in bodies]


def is_lifted(model: mujoco.MjModel, qpos: np.ndarray) -> bool:
    return bool(_outlines(model, qpos)[1][0][:, 2].min() >= CLEAR)


def is_poured(model: mujoco.MjModel, qpos: np.ndarray) -> bool:
    """The scene's second object is the bowl."""
    data, (_, bowl, *_) = _outlines(model, qpos)
    balls = data.xpos[[i for i in range(model.nbody) if "_ball" in model.body(i).name]]
    low, high = bowl.min(axis=0), bowl.max(axis=0)
    inside = np.linalg.norm((balls - (low + high) / 2)[:, :2], axis=1) < (high - low)[0] / 2
    return bool(len(balls) and np.all(inside & (balls[:, 2] > low[2] + 0.008) & (balls[:, 2] < high[2])))
