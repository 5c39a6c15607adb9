"""The six tasks of the Franka Kitchen, asked for by chat and scored by that package's own rule."""

import tempfile
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.ndimage import distance_transform_edt

from assistant.api import Assistant
from assistant.bench.figures import Figure, at_least, at_most, mean, share
from assistant.bench.setup import Setup
from assistant.bench.trials import in_parallel
from tools.geometry.pose import Array, Mask
from tools.robot.sim.franka_kitchen import Task, from_package, package_tasks
from tools.robot.sim.simulator import Simulator

REQUESTS = {  # by the package's name for the task
    "microwave": "open the microwave",
    "kettle": "put the kettle on the back hob",
    "light switch": "turn on the light switch",
    "bottom burner": "turn on the burner",
    "slide cabinet": "open the slide cabinet",
    "hinge cabinet": "open the hinge cabinet",
}
BODIES = {  # what the stand-in for a person clicks on, by the name that they give it
    "microwave": "0/microdoorroot",
    "kettle": "1/",
    "burner": "0/knob 2",
    "light switch": "0/lightswitchroot",
    "slide cabinet": "0/slidelink",
    "hinge cabinet": "0/hingerightdoor",
}
HOB = "back hob"  # the plate at the kettle's goal
TARGET = 5


@dataclass(frozen=True)
class Episode:
    """The six tasks, from an empty memory."""

    seed: int
    alone: bool  # each begins from the scene's start, instead of from what the last one left


@dataclass(frozen=True)
class Chore:
    task: str
    done: bool  # within the threshold at some control step, which is what the package counts
    stays: bool  # and still within it at rest: when the task is over if it is alone, else when all six are
    distance: float  # from the goal, then
    claimed: bool
    attempts: int
    robot_seconds: float
    peak_force: float  # N
    reply: str


def bench_kitchen(setup: Setup) -> list[Figure]:
    seeds = range(setup.first_seed, setup.first_seed + (6 if setup.full else 2))
    episodes = [Episode(seed, alone) for alone in (True, False) for seed in seeds]
    results = in_parallel(run_episode, episodes, "Franka Kitchen")
    return _figures("alone", results[: len(seeds)]) + _figures("in a row", results[len(seeds) :])


def run_episode(episode: Episode) -> list[Chore]:
    with tempfile.TemporaryDirectory() as home, Assistant("franka_kitchen", episode.seed, home) as robot:
        simulator, chores = robot.rig.robot, []
        assert isinstance(simulator, Simulator)
        for name, click in clicks(simulator, episode.seed).items():
            robot.call("name_object", name=name, click=click)
        for task in REQUESTS:
            if episode.alone:
                robot.reset()
            chores.append(run_chore(robot, simulator, task))
        end, goals = simulator.shown_qpos, package_tasks()
        return [chore if episode.alone else replace(chore, **_at_rest(goals[chore.task], end)) for chore in chores]


def run_chore(robot: Assistant, simulator: Simulator, task: str) -> Chore:
    goal, states = package_tasks()[task], list[Array]()
    simulator.after_step = lambda: states.append(simulator.shown_qpos)
    reply = robot.chat(REQUESTS[task])
    results = [call.result for call in reply.calls if call.tool == "act"]
    return Chore(
        task,
        done=any(map(goal.is_done, states)),
        claimed=any(result["success"] for result in results),
        attempts=sum(result["attempts"] for result in results),
        robot_seconds=sum(result.get("robot_seconds", 0.0) for result in results),
        peak_force=max((result.get("peak_force", 0.0) for result in results), default=0.0),
        reply=reply.text,
        **_at_rest(goal, simulator.shown_qpos),
    )


def clicks(simulator: Simulator, seed: int) -> dict[str, tuple[int, int]]:
    """A person's clicks are stood in for by random pixels, well inside what the camera truly shows of each thing."""
    view, rng = simulator.observe(), np.random.default_rng(seed)
    masks = {name: simulator.true_mask(simulator.model.body(body).id) for name, body in BODIES.items()}
    masks[HOB] = np.linalg.norm(view.points - from_package(package_tasks()["kettle"].goal[:3]), axis=2) < 0.08
    return {name: _well_inside(mask, rng) for name, mask in masks.items()}


def _well_inside(mask: Mask, rng: np.random.Generator) -> tuple[int, int]:
    depth = distance_transform_edt(mask)
    v, u = rng.choice(np.argwhere(depth > depth.max() / 2))
    return int(u), int(v)


def _at_rest(goal: Task, qpos: Array) -> dict[str, Any]:
    return {"stays": goal.is_done(qpos), "distance": round(goal.distance(qpos), 3)}


def _figures(way: str, episodes: list[list[Chore]]) -> list[Figure]:
    chores = [chore for episode in episodes for chore in episode]
    figures = [
        at_least(f"{way}: tasks done of 6", sum(each.done for each in chores) / len(episodes), TARGET),
        at_least(f"{way}: tasks of 6 still so at rest", sum(each.stays for each in chores) / len(episodes), TARGET),
        at_most(f"{way}: false claims of success", sum(each.claimed and not each.done for each in chores), 0),
    ]
    for task in REQUESTS:
        runs = [chore for chore in chores if chore.task == task]
        figures += [
            share(f"{way}, {task}: done", [run.done for run in runs]),
            share(f"{way}, {task}: still so at rest", [run.stays for run in runs]),
            share(f"{way}, {task}: reported as done", [run.claimed for run in runs]),
            mean(f"{way}, {task}: mean attempts", [run.attempts for run in runs]),
            mean(f"{way}, {task}: mean robot seconds", [run.robot_seconds for run in runs]),
            Figure(f"{way}, {task}: highest force (N)", max(run.peak_force for run in runs)),
        ]
    return figures
