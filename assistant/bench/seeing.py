"""`affordant bench seeing`: names to masks, and goal pictures to calls."""

import json
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from assistant.api import Assistant
from assistant.bench.figures import Figure, at_least, mean, share
from assistant.bench.goal_cases import goal_cases
from assistant.bench.meters import timed
from assistant.bench.setup import Setup
from assistant.bench.trials import in_parallel
from assistant.bench.variations import vary
from assistant.bench.vessels import name_in
from tools.motion.arm import Arm
from tools.perception.choosing import Ambiguous
from tools.perception.eyes import default_eyes
from tools.perception.outliner import SamOutliner
from tools.perception.sighting import box_of
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator
from tools.vocabulary import FITTINGS, OBJECTS

OPENED = ((), (), ("faucet",), ("drawer",), (), ("cabinet", "faucet"))  # before the picture is read, by turns


@dataclass(frozen=True)
class Named:
    scene: str
    seed: int
    name: str
    iou: float | None  # None if it is absent
    found: bool


@dataclass(frozen=True)
class Read:
    seed: int
    kind: str
    spoiled: str
    right: bool
    acts: list[str]
    seconds: float


def bench_seeing(setup: Setup) -> list[Figure]:
    rng, seeds = (
        np.random.default_rng(setup.first_seed),
        range(setup.first_seed, setup.first_seed + (17 if setup.full else 6)),
    )
    with tempfile.TemporaryDirectory() as folder:
        given = [
            (str(vary(scene, Path(folder), rng, i % 2 == 1)), 0)
            for scene in setup.scenes
            for i in range(2 if setup.full else 1)
        ]
        named = list(chain(*in_parallel(_name_all, [*(("kitchen", seed) for seed in seeds), *given], "names")))
    read = list(chain(*in_parallel(_read_goals, seeds, "goals")))
    (setup.out / "seeing.json").write_text(json.dumps([*map(asdict, named), *map(asdict, read)], indent=1))

    def outlined(generated: bool) -> list[bool]:
        return [each.iou >= 0.8 for each in named if each.iou is not None and (each.scene == "kitchen") == generated]

    idle = [each for each in read if each.kind in ("unchanged", "unrelated")]
    return [
        share("generated kitchens: found with an IoU of 0.8", outlined(True), 0.97),
        *([share("given scenes: found with an IoU of 0.8", outlined(False), 0.9)] if setup.scenes else []),
        share("an absent object is not found", [not each.found for each in named if each.iou is None], 0.98),
        share("goal pictures with a change, read rightly", [each.right for each in read if each not in idle], 0.95),
        share("unchanged or unrelated pictures that move nothing", [not each.acts for each in idle], 1.0),
        share("unchanged or unrelated pictures, told apart", [each.right for each in idle]),
        mean("seconds to read a goal picture, one core", [each.seconds for each in read]),
        *_speed(seeds[:8]),
    ]


def _speed(seeds: Sequence[int]) -> list[Figure]:
    """SAM alone is given the true box, for nothing."""
    eyes, full_size, rows = default_eyes(lambda _: None), SamOutliner(lambda _: None, 1024), []
    for seed in (seeds[-1], *seeds):  # the first is a warm-up for both
        simulator = Simulator(load_scene("kitchen", seed))
        view, truth = Arm(simulator).observe(), simulator.true_mask(simulator.world.objects[0].body)
        simulator.close()
        first, ours = timed(partial(eyes.locate, view, "faucet"))
        second, _ = timed(partial(eyes.locate, view, "jug"))
        sam, theirs = timed(partial(full_size.outline, view.colour, box_of(truth)))
        rows.append([first, second, sam, _iou(ours.mask, truth) if ours else 0, _iou(theirs, truth)])
    first, second, sam, our_iou, sam_iou = np.mean(rows[1:], axis=0).tolist()
    return [
        Figure("seconds from a name to a mask", round(first, 2)),
        at_least("times faster than SAM 2.1 alone at 1024 px", sam / first, 3),
        at_least("IoU above SAM's", our_iou - sam_iou, -0.01),
        at_least("times faster for a second name in the frame", first / second, 10),
    ]


def _iou(a: np.ndarray, b: np.ndarray) -> float:
    return float((a & b).sum() / (a | b).sum())


def _name_all(task: tuple[str, int]) -> list[Named]:
    """Asks for every name that there is. Of a scene file, only the first object is scored as present."""
    simulator = Simulator(load_scene(*task))
    view, eyes, named = Arm(simulator).observe(), default_eyes(lambda _: None), []
    present = {
        item.name if item.name in OBJECTS else "faucet" if item.joints else name_in(item.name): item
        for item in simulator.world.objects
    }
    for name in OBJECTS:
        item = present.get(name)
        if item and task[0] != "kitchen" and item is not simulator.world.objects[0]:
            continue
        sighting, iou = None, None
        with suppress(Ambiguous):  # a needless question is a miss
            sighting = eyes.locate(view, name)
        if item:
            # A request for a drawer or a door may mean its front alone, and one for a faucet is not for its sink.
            bodies = [item.body, *(simulator.model.jnt_bodyid[item.joints] if name in ("drawer", "cabinet") else ())]
            truths = [simulator.true_mask(body) & view.valid for body in bodies]
            truths += [truths[0] & (view.points[..., 2] > 0.012)] * (name == "faucet")
            iou = max(_iou(truth, sighting.mask) for truth in truths) if sighting else 0.0
        named.append(Named(*task, name, iou, sighting is not None))
    simulator.close()
    return named


def _read_goals(seed: int) -> list[Read]:
    read = []
    with tempfile.TemporaryDirectory() as home, Assistant("kitchen", seed, home) as robot:
        opened = tuple(
            name
            for name in OPENED[seed % len(OPENED)]
            if robot.call("act", object=name, action=FITTINGS[name][0]).result["success"]
        )
        for case in goal_cases(seed, opened):
            began = time.perf_counter()
            reading, *acts = robot.plan("", [case.picture])
            pairs = {(call.args["object"], call.args["action"]) for call in acts}
            right = pairs == case.wanted and reading.result["success"] == (case.kind != "unrelated")
            read.append(
                Read(seed, case.kind, case.spoiled, right, sorted(map(" ".join, pairs)), time.perf_counter() - began)
            )
    return read
