"""Rebuilds tools/perception/examples.npz: `python -m scripts.make_examples`.

Run it after changing the region proposals, the descriptor or the built-in objects.
"""

import multiprocessing
import os
from functools import cache

import numpy as np
from tqdm import tqdm

from scripts.example_scenes import example_scene, sink_scene
from tools.motion.arm import Arm
from tools.perception.descriptor import Describer, Descriptions
from tools.perception.finder import Examples
from tools.perception.regions import propose_regions
from tools.robot.sim.catalogue import OBJECTS
from tools.robot.sim.simulator import Simulator

COUNTERS, SINKS = 300, 70  # scenes
REJECTS_PER_SCENE = 5


@cache
def _describer() -> Describer:
    return Describer(announce=lambda message: None)


def examples_from(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng([seed, 1])  # a stream that no scene seed gives
    simulator = Simulator(example_scene(rng) if seed < COUNTERS else sink_scene(rng))
    model, qpos = simulator.model, simulator.world.start_qpos
    for joint in (joint for item in simulator.world.objects for joint in item.joints if rng.random() < 0.4):
        qpos[model.jnt_qposadr[joint]] = min(rng.uniform(0, 2), 1) * model.jnt_range[joint, 1]
    simulator.reset()
    view = Arm(simulator).observe()
    regions = propose_regions(view)
    fits = np.zeros((len(regions), len(OBJECTS)))
    for item in simulator.world.objects:
        if item.name in OBJECTS:
            # A drawer may be built into something larger, so its front alone counts too.
            fronts = [model.jnt_bodyid[item.joints[0]]] if item.name in ("drawer", "cabinet") else []
            for truth in map(simulator.true_mask, [item.body, *fronts]):
                iou = np.array([(truth & region).sum() / (truth | region).sum() for region in regions])
                column = fits[:, OBJECTS.index(item.name)]
                column[:] = np.maximum(column, np.interp(iou, (0.5, 0.85), (0, 1)))
    simulator.close()
    whole, partial = (np.flatnonzero(chosen) for chosen in (fits.max(axis=1) > 0.8, fits.max(axis=1) <= 0.8))
    kept = [*whole, *rng.permutation(partial)[:REJECTS_PER_SCENE]]
    described = _describer().describe(view, [regions[i] for i in kept])
    return described.looks, described.sizes, fits[kept]


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool() as pool:
        scenes = list(tqdm(pool.imap(examples_from, range(COUNTERS + SINKS)), total=COUNTERS + SINKS))
    looks, sizes, fits = map(np.concatenate, zip(*scenes, strict=True))
    Examples.fit(list(OBJECTS), Descriptions(looks, sizes), fits).save()
    print(dict(zip(OBJECTS, (fits > 0.8).sum(axis=0).tolist(), strict=True)), "of", len(fits))


if __name__ == "__main__":
    main()
