"""`affordant bench kdap`: the two experiments of Kroemer and others, and the speed of the kernel."""

import json
from dataclasses import asdict
from itertools import chain, product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Plot

from assistant.bench.figures import Figure, mean, share
from assistant.bench.kernel import kernel_figures
from assistant.bench.setup import Setup
from assistant.bench.trials import in_parallel
from assistant.bench.vessels import MOST_FAILURES, POURS, Try, VesselTrial, failures, run_trial
from tools.robot.sim.scene_file import load_scene

GRASPED, POURED = ("mug", "jug", "watering can", "teapot", "bowl"), ("jug", "watering can", "mug")
LABELS = {"auto": "auto", "kdap": "K-DAP as published", "auto-kdap": "no learning", "replay": "replay at the centre"}

Results = dict[VesselTrial, list[Try]]


def bench_kdap(setup: Setup) -> list[Figure]:
    trials = []
    for method in LABELS:
        objects, repeats = ((20, 5) if setup.full else (5, 1)) if method == "auto" else (5 if setup.full else 1, 1)
        poured = POURED if setup.full or method == "auto" else POURED[:1]
        trials += [
            VesselTrial(name, setup.first_seed + i, "pour", method, k)
            for i, name in enumerate(poured)
            for k in range(repeats)
        ]
        trials += [VesselTrial(GRASPED[i % 5], setup.first_seed + i, "pick_up", method) for i in range(objects)]
    for scene, repeat in product(setup.scenes, range(4 if setup.full else 1)):
        actions = ("pick_up", "pour") if load_scene(scene, 0).objects[0].balls else ("pick_up",)
        trials += [VesselTrial(str(scene), setup.first_seed, action, repeat=repeat) for action in actions]
    groups = [
        f"{trial.action}, {LABELS[trial.method] if trial.vessel in GRASPED else 'given vessels'}" for trial in trials
    ]
    results = dict(zip(trials, in_parallel(run_trial, trials, "kdap", groups), strict=True))
    runs = [asdict(trial) | {"tries": list(map(asdict, tries))} for trial, tries in results.items()]
    (setup.out / "kdap.json").write_text(json.dumps(runs, indent=1))
    _plot(results, setup.out / "kdap.png")
    return [*_figures(results), *kernel_figures(setup.first_seed)]


def _select(results: Results, action: str, method: str, given: bool = False) -> Results:
    return {
        trial: tries
        for trial, tries in results.items()
        if (trial.action, trial.method, trial.vessel not in GRASPED) == (action, method, given)
    }


def _figures(results: Results) -> list[Figure]:
    figures = []
    for method, label in LABELS.items():
        grasps, pours = (_select(results, action, method).values() for action in ("pick_up", "pour"))
        ours = method == "auto"
        figures += [
            share(f"{label}: grasps of new objects", [each.success for each in chain(*grasps)], 0.95 if ours else None),
            mean(
                f"{label}: failed pours for every {POURS} successes", list(map(failures, pours)), 0.5 if ours else None
            ),
            share(
                f"{label}: trials with {POURS} pours before {MOST_FAILURES} failures",
                [sum(each.success for each in tries) == POURS for tries in pours],
            ),
        ]
    for action, done, target in (("pick_up", "lifted", 0.85), ("pour", "poured", 0.75)):
        if given := list(chain(*_select(results, action, "auto", given=True).values())):
            figures.append(share(f"given vessels {done} within 3 attempts", [each.success for each in given], target))
    figures.append(
        share(
            "all methods: no false success",
            [each.success or not each.claimed for each in chain(*results.values())],
            1.0,
        )
    )
    for action in ("pick_up", "pour"):
        tries = list(chain(*_select(results, action, "auto").values()))
        figures.append(mean(f"auto: robot seconds to {action}", [each.robot_seconds for each in tries]))
        figures.append(mean(f"auto: peak force to {action}, N", [each.peak_force for each in tries]))
    return figures


def _plot(results: Results, path: Path) -> None:
    plot = Plot(figsize=(11, 4), layout="constrained")
    grasping, pouring = plot.subplots(1, 2)
    for k, (method, label) in enumerate(LABELS.items()):
        grasps, pours = (_select(results, action, method) for action in ("pick_up", "pour"))
        for i, name in enumerate(GRASPED):
            if held := [each.success for trial, tries in grasps.items() if trial.vessel == name for each in tries]:
                bar = grasping.bar(i + 0.2 * k - 0.3, np.mean(held), 0.18, color=f"C{k}", label=None if i else label)
                grasping.bar_label(bar, [f"{sum(held)}/{len(held)}"], fontsize=6)
        for trial, tries in pours.items():  # our five trials stand side by side, and the baselines after them
            at = POURED.index(trial.vessel) + 0.1 * (trial.repeat if k == 0 else 4 + k) - 0.35
            pouring.bar(at, POURS + failures(tries), 0.085, color=f"C{k}")
    grasping.set(title="Grasping", ylabel="share of single attempts that lifted it")
    grasping.set_xticks(range(len(GRASPED)), GRASPED)
    pouring.axhline(POURS, color="red")
    pouring.set(
        title="Pouring, a bar for each trial",
        ylabel=f"attempts for {POURS} pours; {MOST_FAILURES} failures end a trial",
    )
    pouring.set_xticks(range(len(POURED)), POURED)
    plot.legend(loc="outside lower center", ncols=4)
    plot.savefig(path, dpi=90)
