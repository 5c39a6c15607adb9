"""One trial of `affordant practise`: an `act` in a fresh world, with a memory that starts empty."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from assistant.api import Assistant
from assistant.bench.variations import vary
from tools.affordance.memory import Memory, Portable
from tools.errors import BadInput
from tools.events import Result
from tools.storage import write_whole
from tools.vocabulary import FITTINGS


@dataclass(frozen=True)
class PracticeTrial:
    scene: str
    seed: int
    object: str
    action: str
    target: str | None = None
    method: str = "auto"
    max_attempts: int = 40
    finder: str = "auto"
    varied: bool = False


@dataclass(frozen=True)
class Practised:
    outcome: Result
    learned: list[Portable]


def practise_once(names: dict[str, str], trial: PracticeTrial) -> Practised:
    """`names` are the files of the names that the person has given, by their path in the home."""
    with tempfile.TemporaryDirectory() as temporary:
        home, scene = Path(temporary), Path(trial.scene)
        for path, text in names.items():
            write_whole(home / path, text.encode())
        if trial.varied:
            scene = vary(scene, home, np.random.default_rng(trial.seed), mirrored=False)
        with Assistant(str(scene), trial.seed, home, finder=trial.finder) as robot:
            outcome = _act(robot, trial)
        return Practised(outcome, Memory(home).export())


def _act(robot: Assistant, trial: PracticeTrial) -> Result:
    def act(action: str) -> Result:
        asked = {"target": trial.target, "method": trial.method, "max_attempts": trial.max_attempts}
        result = robot.call("act", object=trial.object, action=action, **asked).result
        if result.get("refused"):
            raise BadInput(result["reason"])
        return result

    result = act(trial.action)
    if result["success"] and not result["attempts"] and result["object"] in FITTINGS:  # a tap starts off
        there = act(next(other for other in FITTINGS[result["object"]] if other != result["action"]))
        result = (
            act(trial.action) if there["success"] else result | {"reason": f"I could not {there['action']} it first"}
        )
    if result["success"] and not result["attempts"]:
        return {"reason": "that was already so"} | result | {"success": False, "progress": 0.0}
    return result
