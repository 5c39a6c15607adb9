"""The parts of the suite, one after another, so that none is timed under another's load."""

import multiprocessing
import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from assistant.bench.browser import why_no_browser
from assistant.bench.figures import Figure, at_most
from assistant.bench.setup import Setup
from assistant.bench.speed.endurance import endurance
from assistant.bench.speed.growth import growth
from assistant.bench.speed.inputs import Inputs, Maker
from assistant.bench.speed.interfaces import Costs, through_command, through_mcp, through_page, through_python
from assistant.bench.speed.pipeline import ITERATIONS, pipeline
from assistant.bench.speed.starting import PAGE_START, command_start, page_start

Done = TypeVar("Done")
# Attempts in the memory, conversations in the history, rows of a demonstration, and megapixels.
SIZES = {"small": (0, 0, 200, 0.3), "large": (10_000, 1000, 100_000, 12)}


def bench_speed(setup: Setup) -> list[Figure]:
    seeds = range(setup.first_seed, setup.first_seed + (20 if setup.full else 5))
    if no_browser := why_no_browser():
        print(f"The page is not timed: {no_browser}. `make test` sets up both.", file=sys.stderr)
    interfaces: dict[str, Callable[[Inputs], Costs]] = {
        "Python": partial(_apart, through_python),
        "command": through_command,
        "MCP": through_mcp,
        **({} if no_browser else {"page": through_page}),
    }
    with tempfile.TemporaryDirectory() as folder:
        maker = Maker(seeds[0])
        sizes = {name: maker.inputs(Path(folder, name), *size) for name, size in SIZES.items()}
        parts: list[Callable[[], list[Figure]]] = [
            partial(pipeline, seeds, ITERATIONS if setup.full else 2),
            lambda: (
                [Figure(PAGE_START, None, 1.5, False)] if no_browser else page_start(seeds[: 7 if setup.full else 3])
            ),
            partial(command_start, 15),
            partial(growth, maker, Path(folder)),
            partial(_apart, endurance, seeds[0], 1000 if setup.full else 100),
            *(
                partial(_features, f"{way}, {size}", interfaces[way], sizes[size])
                for way in interfaces
                for size in sizes
            ),
        ]
        return [figure for part in tqdm(parts, "speed", leave=False, disable=None) for figure in part()]


def _features(title: str, through: Callable[[Inputs], Costs], inputs: Inputs) -> list[Figure]:
    with tempfile.TemporaryDirectory() as home:
        if inputs.home.exists():
            shutil.copytree(inputs.home, home, dirs_exist_ok=True)
        costs = through(replace(inputs, home=Path(home)))
    return [
        *(
            Figure(f"{title}: seconds to {feature}{' (it failed)' * (feature in costs.failed)}", round(seconds, 2))
            for feature, seconds in costs.seconds.items()
        ),
        at_most(f"{title}: peak MB", round(costs.megabytes), 3000),
    ]


def _apart(work: Callable[..., Done], *arguments: Any) -> Done:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()
