"""Actions in the simulator as a real cell would run them, with a person who answers truly."""

import tempfile
from dataclasses import dataclass

import numpy as np

from assistant.api import Assistant
from assistant.bench.trials import Run, Trial, openness, run_action
from assistant.real_rig import RehearsalRig
from tools.skills.person import MOST_AT_ONCE


@dataclass(frozen=True)
class RealRun:
    run: Run
    known: bool  # the arm had worked this object before
    questions: int
    judge: str | None
    reason: str | None


def run_as_real(trial: Trial) -> list[RealRun]:
    """Half-way, the program is started anew on the same world, so that only what was stored carries over."""
    runs: list[RealRun] = []
    rig, asked = RehearsalRig(trial.scene, trial.seed), list[str]()
    with tempfile.TemporaryDirectory() as home:
        for half in (trial.actions[:2], trial.actions[2:]):
            with Assistant(home=home, seed=trial.seed, robot=rig, approve=lambda _: MOST_AT_ONCE) as robot:
                for action in half:

                    def answer(question: str, opens: bool = action in ("turn_on", "open")) -> float:
                        asked.append(question)
                        done = openness(robot, trial) if opens else 1 - openness(robot, trial)
                        return float(np.digitize(done, (0.1, 0.9))) / 2

                    robot.ask, before = answer, len(asked)
                    run, result = run_action(robot, trial, action)
                    known = any(each.run.claimed for each in runs)
                    runs.append(RealRun(run, known, len(asked) - before, result.get("judge"), result.get("reason")))
                    if not run.success:  # the next action would have nothing to do
                        return runs
    return runs
