"""What an input of ten times the usual size costs."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from assistant.api import Assistant
from assistant.bench.figures import Figure, at_most
from assistant.bench.meters import timed
from assistant.bench.speed.inputs import Inputs, Maker
from assistant.history_command import everything_in
from assistant.own_pictures import propose
from tools.affordance.kdap import KDAP
from tools.affordance.memory import Memory

CLOUD, ROWS, ATTEMPTS, CONVERSATIONS = 3000, 1000, 1000, 100  # the usual sizes


def growth(maker: Maker, folder: Path) -> list[Figure]:
    costs = []
    for times in (1, 10):
        inputs = maker.inputs(folder / str(times), ATTEMPTS * times, CONVERSATIONS * times, ROWS * times, 0.3 * times)
        rng = np.random.default_rng(inputs.seed)
        cloud = rng.normal(rng.choice(maker.faucet, CLOUD * times), 0.0005)
        with Assistant("faucet", inputs.seed, inputs.home) as robot:
            works: dict[str, Callable[[], object]] = {
                "a cloud": partial(_choose, cloud),
                "a depth frame": partial(_propose, inputs, folder / "empty"),
                "a demonstration": partial(robot.call, "teach", action="wave", file=inputs.demonstration),
                "a memory": partial(_recall, inputs.home, cloud[:300] - cloud[0]),
                "a history": partial(everything_in, robot.history),
            }
            costs.append({name: _cost(work) for name, work in works.items()})
    return [
        at_most(f"{name} of ten times the size: times the {what}", large / usual, 12)
        for name in costs[0]
        for what, usual, large in zip(("time", "memory"), costs[0][name], costs[1][name], strict=True)
    ]


def _choose(cloud: np.ndarray) -> None:
    KDAP(cloud, "turn_on", np.random.default_rng(0)).ask()


def _propose(inputs: Inputs, home: Path) -> None:
    propose("mug", "pick_up", inputs.colour, inputs.depth, inputs.camera, home=home)


def _recall(home: Path, subpart: np.ndarray) -> None:
    memory = Memory(home)
    memory.summary()
    memory.similar("turn_on", [subpart], 48)


def _cost(work: Callable[[], object]) -> tuple[float, int]:
    """Seconds, and the most bytes that Python and NumPy held for it."""
    seconds = min(timed(work)[0] for _ in range(5))
    tracemalloc.start()
    try:
        work()
        return seconds, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
