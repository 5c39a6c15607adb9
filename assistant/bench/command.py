"""Runs a suite and prints its figures."""

import json
import sys
import time
from argparse import Namespace
from dataclasses import asdict

from assistant.bench.chat import bench_chat
from assistant.bench.export import export
from assistant.bench.faucets import bench_faucets
from assistant.bench.kdap import bench_kdap
from assistant.bench.kitchen import bench_kitchen
from assistant.bench.paper import bench_paper
from assistant.bench.real import bench_real
from assistant.bench.scale import bench_scale
from assistant.bench.seeing import bench_seeing
from assistant.bench.setup import Setup
from assistant.bench.speed.suite import bench_speed
from assistant.runner.runner import running
from tools.errors import BadInput, UnknownName
from tools.perception.eyes import download_models
from tools.robot.sim.scene_file import load_scene

SUITES = {
    "faucets": bench_faucets,
    "paper": bench_paper,
    "kdap": bench_kdap,
    "seeing": bench_seeing,
    "chat": bench_chat,
    "real": bench_real,
    "speed": bench_speed,
    "scale": bench_scale,
    "kitchen": bench_kitchen,
}
FIRST_SEED = 80_000  # the design was tuned on seeds under 1,000


def bench(args: Namespace) -> None:
    suite, folder, out, given = args.suite, args.scenes, args.out, vars(args)
    if suite not in SUITES:
        raise UnknownName("suite", suite, SUITES)
    scenes = sorted(folder.rglob("*.toml")) if folder else []
    if folder and not scenes:
        raise BadInput(f"There is no scene file (*.toml) in {folder}.")
    for scene in scenes:  # a mistake should show now, not after ten minutes
        objects = load_scene(scene, 0).objects
        if suite == "kdap" and (objects[0].fixed or (objects[0].balls and len(objects) < 2)):
            raise BadInput(f"{scene} must list a free vessel first and then, if that has balls, a bowl.")
        if suite in ("faucets", "paper", "real") and not any(item.joints for item in objects):
            raise BadInput(f"{scene} has no joint to score.")
    seed = given.get("seed", FIRST_SEED)
    with running(out / f"{suite}.journal", args.workers, args.cluster) as runner:
        download_models(lambda text: print(text, file=sys.stderr))
        began = time.time()
        figures = SUITES[suite](
            Setup(scenes, args.full, seed, out, given.get("model"), given.get("base_url"), args.requests)
        )
        export(suite, figures, runner.finished, out, began)
    print(json.dumps([asdict(figure) for figure in figures], indent=1) if args.json else "\n".join(map(str, figures)))
    print(f"Scored by the simulator. Intervals are 95%. {suite}.csv and report.html are in {out}.", file=sys.stderr)
