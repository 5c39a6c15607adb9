"""`affordant practise`: many trials of one action, whose attempts end in the user's memory."""

import json
import sys
import time
from argparse import Namespace
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from assistant.bench.export import export
from assistant.bench.figures import mean, share
from assistant.home import home_folder
from assistant.practice_trials import PracticeTrial, practise_once
from assistant.runner.runner import Finished, in_parallel, running
from assistant.runner.values import plain
from tools.affordance.memory import Memory
from tools.errors import BadInput
from tools.perception.eyes import check_finder, download_models
from tools.perception.names import Names
from tools.robot.sim.catalogue import SCENES
from tools.robot.sim.scene_file import load_scene

MOST_TRIALS = 1_000_000


def practise(args: Namespace, settings: dict[str, Any]) -> int:
    """Prints the result and returns the exit status."""
    trials, home = _trials(args, settings), home_folder(settings.get("home"))
    memory, began = Memory(home), time.time()
    with running(args.out / "practise.journal", args.workers, args.cluster):
        download_models(lambda text: print(text, file=sys.stderr))
        done = in_parallel(partial(practise_once, Names(home).files()), trials, "practise")
        learned = [attempt for each in done for attempt in each.learned]
        memory.merge(learned)
        outcomes = [each.outcome for each in done]
        figures = [
            share("success", [each["success"] for each in outcomes]),
            mean("attempts of the successes", [each["attempts"] for each in outcomes if each["success"]]),
        ]
        group = f"{args.action} {args.object}"
        finished = [Finished(group, plain(trial), outcome) for trial, outcome in zip(trials, outcomes, strict=True)]
        export("practise", figures, finished, args.out, began)
    result = {
        "trials": len(trials),
        "successes": sum(each["success"] for each in outcomes),
        "attempts": sum(each["attempts"] for each in outcomes),
        "remembered": len(learned),
        "judge": "simulator",
        "reasons": dict(Counter(each["reason"] for each in outcomes if not each["success"]).most_common()),
    }
    print(json.dumps(result, indent=2) if args.json else _in_words(result))
    print(f"practise.csv and report.html are in {args.out}.", file=sys.stderr)
    return int(not result["successes"])


def _trials(args: Namespace, settings: dict[str, Any]) -> list[PracticeTrial]:
    if "robot" in settings:
        raise BadInput("Practice resets the world before each trial, which only the simulator can. Leave out --robot.")
    if not 1 <= args.trials <= MOST_TRIALS:
        raise BadInput(f"The trials must number from 1 to {MOST_TRIALS:,}, not {args.trials}.")
    scene, first, finder = settings.get("scene", "kitchen"), settings.get("seed", 0), settings.get("finder", "auto")
    check_finder(finder)
    load_scene(scene, first)
    if args.vary and scene in SCENES:
        raise BadInput("--vary is for a scene file. A built-in scene is drawn anew by each seed.")
    scene = scene if scene in SCENES else str(Path(scene).expanduser().absolute())
    return [
        PracticeTrial(
            scene, seed, args.object, args.action, args.target, args.method, args.max_attempts, finder, args.vary
        )
        for seed in range(first, first + args.trials)
    ]


def _in_words(result: dict[str, Any]) -> str:
    tally = (
        "Trials: {trials}. Succeeded: {successes}, judged by the {judge}. "
        "Attempts: {attempts}. Added to the memory: {remembered}."
    )
    return "\n".join([tally.format(**result), *(f"{count} failed: {why}." for why, count in result["reasons"].items())])
