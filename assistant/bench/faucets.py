"""`affordant bench faucets`: attempts on objects that nothing was tuned on."""

import json
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Plot

from assistant.api import Assistant
from assistant.bench.figures import Figure, mean, share
from assistant.bench.setup import Setup
from assistant.bench.speed.inputs import like, tried_on_faucets
from assistant.bench.trials import MAX_ATTEMPTS, Run, Trial, in_parallel, run_in_order
from assistant.bench.variations import vary, write_scene
from tools.affordance.memory import Memory
from tools.affordance.search import INGREDIENTS
from tools.cell.operating import CHOOSING
from tools.events import Attempted, Event, Picture

BASELINES = ("cem", "kdap", "uniform")
OPEN = ("turn_on",)


@dataclass(frozen=True)
class Size:
    """Objects in each row. Each is operated both ways, except to compare methods and at a new pose."""

    generated: int
    foreign: int
    revisited: int
    furniture: int
    compared: int


QUICK, FULL = Size(10, 6, 4, 6, 4), Size(50, 30, 50, 26, 6)


def bench_faucets(setup: Setup) -> list[Figure]:
    size, rng = FULL if setup.full else QUICK, np.random.default_rng(setup.first_seed)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        generated = [Trial(("kitchen", "faucet")[i % 2], setup.first_seed + i) for i in range(size.generated)]
        chosen = islice(cycle(rng.permutation(len(setup.scenes))), size.foreign)
        foreign = [Trial(str(vary(setup.scenes[k], folder, rng, mirrored=i % 2 == 1))) for i, k in enumerate(chosen)]
        furniture = [
            Trial("kitchen", setup.first_seed + i, ("drawer", "cabinet")[i % 2], ("open", "close"))
            for i in range(size.furniture)
        ]
        alone = write_scene(
            folder / "faucet.toml", {"object": [{"model": "faucet", "pos": [0.6, 0, 0], "fixed": True}]}
        )
        revisits = [
            [Trial(str(vary(alone, folder, rng, mirrored=False)), setup.first_seed + i, actions=OPEN) for _ in range(2)]
            for i in range(size.revisited)
        ]
        compared = list(chain(*zip(generated, foreign, strict=False))) or generated
        methods = [*BASELINES, *(f"auto-{ingredient}" for ingredient in INGREDIENTS)]
        rows: dict[str, Sequence[Sequence[Trial]]] = {
            "given scenes, with memory": [foreign] if foreign else [],  # the longest task goes first
            "generated faucets": [[trial] for trial in generated],
            "given scenes": [[trial] for trial in foreign],
            "opened before, new pose": revisits,
            "drawers and doors": [[trial] for trial in furniture],
            **{m: [[replace(trial, method=m, actions=OPEN)] for trial in compared[: size.compared]] for m in methods},
        }
        groups = [name for name, tasks in rows.items() for _ in tasks]
        done = iter(in_parallel(run_in_order, list(chain(*rows.values())), "faucets", groups))
        runs: dict[str, list[Run]] = {name: list(chain(*islice(done, len(tasks)))) for name, tasks in rows.items()}
    runs["opened before, new pose"] = runs["opened before, new pose"][1::2]
    same_objects = [
        run for run in runs["generated faucets"] + runs["given scenes"] if run.trial in compared[: size.compared]
    ]
    by_method = {"auto": [run for run in same_objects if run.action in OPEN]} | {m: runs[m] for m in methods}
    (setup.out / "faucets.json").write_text(
        json.dumps({name: list(map(asdict, row)) for name, row in runs.items()}, indent=1)
    )
    _plot(by_method, setup.out / "faucets.png")
    return [*_headline(runs), *_choosing_time(setup.first_seed), *_comparison(by_method)]


def _headline(runs: dict[str, list[Run]]) -> list[Figure]:
    targets = {
        "generated faucets": (0.98, 1.5),
        "given scenes": (0.96, 1.5),
        "given scenes, with memory": (0.96, 1.25),
        "opened before, new pose": (0.98, None),
        "drawers and doors": (0.95, 2.0),
    }
    figures, every = [], [run for name in targets for run in runs[name]]
    for name, (success, attempts) in targets.items():
        if row := runs[name]:
            figures += [
                share(f"{name}: success", [run.success for run in row], success),
                mean(f"{name}: attempts of the successes", [run.attempts for run in row if run.success], attempts),
                share(f"{name}: first try", [_within(run, 1) for run in row], None if attempts else 0.95),
            ]
    return [
        *figures,
        share("auto: force stayed under 100 N", [run.peak_force < 100 for run in every], 0.95),
        share("auto: no other joint left over 10 degrees off", [run.disturbed <= 10 for run in every], 0.95),
        share("all methods: no false success", [run.success or not run.claimed for run in chain(*runs.values())], 1.0),
        mean("auto: peak force, N", [run.peak_force for run in every]),
        mean("auto: robot seconds", [run.robot_seconds for run in every]),
        mean("auto: seconds to compute, one core", [run.seconds for run in every]),
    ]


def _comparison(by_method: dict[str, list[Run]]) -> list[Figure]:
    figures = []
    for method, row in by_method.items():
        figures += [share(f"{method}: success within {n}", [_within(run, n) for run in row]) for n in (1, 5, 10, 40)]
        counts = [run.attempts if run.success else MAX_ATTEMPTS for run in row]
        figures.append(mean(f"{method}: attempts, a failure as {MAX_ATTEMPTS}", counts))
        figures.append(mean(f"{method}: robot seconds on these objects", [run.robot_seconds for run in row]))
    return figures


def _choosing_time(seed: int) -> list[Figure]:
    """With a memory of real attempts, repeated with noise and random outcomes."""
    rng, choosing, planning = np.random.default_rng(seed), [], []
    with tempfile.TemporaryDirectory() as home:
        memory = Memory(Path(home))
        for i in range(4):
            times: dict[str, float] = {}

            def stamp(event: Event, times: dict[str, float] = times) -> None:
                if not isinstance(event, Attempted):
                    times.setdefault(event.name if isinstance(event, Picture) else event.text, time.perf_counter())

            with Assistant("faucet", seed + i, home, on_event=stamp) as robot:
                robot.call("act", object="faucet", action="turn_on", max_attempts=3)
            if i == 0:
                memory.add("faucet", "turn_on", "simulator", like(tried_on_faucets(memory), 10_000, rng))
            elif "Attempt 1" in times:
                choosing.append(times["heat_map"] - times[CHOOSING])
                planning.append(times["Attempt 1"] - times["heat_map"])
    return [
        mean("seconds to choose a contact, with 10,000 attempts in memory", choosing, 0.5),
        mean("seconds more to plan its grasp and route", planning),
    ]


def _within(run: Run, attempts: int) -> bool:
    return run.success and run.attempts <= attempts


def _plot(by_method: dict[str, list[Run]], path: Path) -> None:
    plot, budgets = Plot(figsize=(11, 4.2), layout="constrained"), range(1, MAX_ATTEMPTS + 1)
    panels = {"Methods": BASELINES, "auto with one ingredient left out": [m for m in by_method if "-" in m]}
    for axes, (title, methods) in zip(plot.subplots(1, 2, sharey=True), panels.items(), strict=True):
        for method in ("auto", *methods):
            opened = [np.mean([_within(run, n) for run in by_method[method]]) for n in budgets]
            style = {"color": "black", "linewidth": 3} if method == "auto" else {}
            axes.step(budgets, opened, where="post", label=method, **style)
        axes.set(
            title=title, xscale="log", xlabel="attempts", ylabel=f"share of {len(by_method['auto'])} faucets opened"
        )
        axes.set_xticks([1, 2, 5, 10, 20, 40], ["1", "2", "5", "10", "20", "40"])
        axes.legend()
    plot.savefig(path, dpi=90)
