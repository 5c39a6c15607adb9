"""Rebuilds tools/perception/examples.npz: `python -m scripts.make_examples`.

Run it after changing the region proposals, the screen, the descriptor or the built-in objects.
"""

import os
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from multiprocessing import get_context

import numpy as np
from PIL import Image
from tqdm import tqdm

from assistant.runner.assignment import WORKER_ENVIRONMENT
from scripts.example_scenes import example_scene, sink_scene
from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask
from tools.motion.arm import Arm
from tools.perception.descriptor import CROP, Describer, Descriptions, cut_out, size_of
from tools.perception.examples import Examples
from tools.perception.finder import Regions
from tools.perception.screen import KINDS, Screen, kind_of
from tools.robot.sim.catalogue import OBJECTS
from tools.robot.sim.simulator import Simulator

COUNTERS, SINKS = 300, 110  # scenes
REJECTS_PER_SCENE = 5
HIDDEN = 64


@dataclass(frozen=True, eq=False)
class Samples:
    """The regions of one scene."""

    shapes: Array
    sizes: Array
    cut_outs: list[Image.Image]
    fits: Array  # (n, names)


@cache
def _describer() -> Describer:
    return Describer(print)


def draw(seed: int) -> tuple[Observation, list[tuple[str, Mask]]]:
    rng = np.random.default_rng([seed, 1])  # a stream that no scene seed gives
    simulator = Simulator(example_scene(rng) if seed < COUNTERS else sink_scene(rng))
    model, qpos = simulator.model, simulator.world.start_qpos
    for joint in (joint for item in simulator.world.objects for joint in item.joints if rng.random() < 0.4):
        qpos[model.jnt_qposadr[joint]] = min(rng.uniform(0, 2), 1) * model.jnt_range[joint, 1]
    simulator.reset()
    view, truths = Arm(simulator).observe(), []
    for item in (item for item in simulator.world.objects if item.name in OBJECTS):
        # A drawer may be built into something larger, so its front alone counts too.
        fronts = [model.jnt_bodyid[item.joints[0]]] if item.name in ("drawer", "cabinet") else []
        truths += [(item.name, simulator.true_mask(body)) for body in (item.body, *fronts)]
    simulator.close()
    return view, truths


def samples_from(seed: int) -> Samples:
    view, truths = draw(seed)
    regions, grey = Regions(view, _describer()), Image.fromarray(view.colour).convert("L")
    pixels, fits = list(map(np.flatnonzero, regions.masks)), np.zeros((len(regions.masks), len(OBJECTS)))
    for name, truth in truths:
        both = np.array([truth.ravel()[each].sum() for each in pixels])
        iou = both / (np.count_nonzero(truth) + np.array(list(map(len, pixels))) - both)
        column = fits[:, OBJECTS.index(name)]
        column[:] = np.maximum(column, np.interp(iou, (0.5, 0.85), (0, 1)))
    cut_outs = [cut_out(grey, mask).resize((CROP, CROP), Image.Resampling.BICUBIC) for mask in regions.masks]
    return Samples(regions.shapes, np.array([size_of(view.points_at(each)) for each in pixels]), cut_outs, fits)


def train_screen(shapes: Array, fits: Array) -> Screen:
    """Noise on its inputs keeps it lenient toward shapes that no generator here makes."""
    import torch

    torch.manual_seed(0)
    kinds = np.array(list(map(kind_of, OBJECTS)))
    wanted = torch.tensor(np.stack([fits[:, kinds == kind].max(axis=1) for kind in range(len(KINDS))], 1)).float()
    mean, spread = shapes.mean(axis=0), shapes.std(axis=0) + 0.01
    inputs = torch.tensor((shapes - mean) / spread).float()
    linears = [torch.nn.Linear(a, b) for a, b in pairwise((len(mean), HIDDEN, HIDDEN, len(KINDS)))]
    net = torch.nn.Sequential(linears[0], torch.nn.ReLU(), linears[1], torch.nn.ReLU(), linears[2])
    optimiser = torch.optim.AdamW(net.parameters(), 3e-3, weight_decay=0.1)
    for _ in range(4000):
        batch = torch.randint(len(inputs), (512,))
        logits = net(inputs[batch] + 0.5 * torch.randn(512, len(mean)))
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, wanted[batch]).backward()
        optimiser.step()
    layers = [torch.vstack([each.weight.T, each.bias]).detach().numpy() for each in linears]
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return Screen(layers)


def learn(scenes: list[Samples]) -> Examples:
    """Looks have to turn down only what the screen lets through, so those are the rejects that are kept."""
    screen = train_screen(
        np.concatenate([each.shapes for each in scenes]), np.concatenate([each.fits for each in scenes])
    )
    describer, rows = _describer(), []
    for scene in scenes:
        whole, order = scene.fits.max(axis=1) > 0.8, np.argsort(-screen.chances(scene.shapes).max(axis=1))
        kept = [*np.flatnonzero(whole), *order[~whole[order]][:REJECTS_PER_SCENE]]
        rows.append((describer.looks([scene.cut_outs[i] for i in kept]), scene.sizes[kept], scene.fits[kept]))
    looks, sizes, fits = map(np.concatenate, zip(*rows, strict=True))
    print(dict(zip(OBJECTS, (fits > 0.8).sum(axis=0).tolist(), strict=True)), "of", len(fits))
    return Examples.fit(list(OBJECTS), Descriptions(looks, sizes), screen, fits)


if __name__ == "__main__":
    os.environ.update(WORKER_ENVIRONMENT)
    with get_context("spawn").Pool() as pool:  # the trials' runner takes only JSON, and these are pictures
        samples = list(tqdm(pool.imap(samples_from, range(COUNTERS + SINKS)), "scenes", COUNTERS + SINKS))
    learn(samples).save()
