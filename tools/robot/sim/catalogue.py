"""The built-in objects and scenes."""

from collections.abc import Callable

import mujoco
import numpy as np
from numpy.random import Generator

from tools.robot.sim.faucets import random_faucet
from tools.robot.sim.furniture import random_drawer
from tools.robot.sim.kitchenware import KITCHENWARE, random_kitchenware
from tools.robot.sim.scene import Basin, Scene, SceneObject

OBJECTS = ("faucet", "drawer", *KITCHENWARE)


def built_in_object(name: str, rng: Generator) -> tuple[mujoco.MjSpec, tuple[str, ...]]:
    """The model and its scored joints."""
    if name == "drawer":
        return random_drawer(rng), ("slide",)
    spec = random_faucet(rng) if name == "faucet" else random_kitchenware(name, rng)
    return spec, tuple(joint.name for joint in spec.joints if joint.name.startswith("valve"))


def faucet_scene(rng: Generator) -> Scene:
    """One faucet behind a sink, with kitchenware on both sides."""
    spec, valves = built_in_object("faucet", rng)
    x, y = rng.uniform(0.56, 0.66), rng.uniform(-0.12, 0.12)
    objects = [SceneObject("faucet", spec, (x, y, 0), np.radians(rng.uniform(-20, 20)), fixed=True, joints=valves)]
    basin = Basin(x=(0.25, x - 0.075), y=(y - 0.21, y + 0.21))
    places = [(row, y + side * offset) for side in (-1, 1) for row, offset in ((0.3, 0.35), (0.53, 0.38), (0.76, 0.31))]
    count = rng.integers(3, 6)
    for name, place in zip(rng.permutation(list(KITCHENWARE))[:count], rng.permutation(places), strict=False):
        at = place + rng.uniform(-0.012, 0.012, 2)
        objects.append(SceneObject(str(name), random_kitchenware(name, rng), (at[0], at[1], 0), rng.uniform(-np.pi, np.pi)))
    return Scene(objects, basin=basin, wall_x=0.9, decor=int(rng.integers(2**31)))


SCENES: dict[str, Callable[[Generator], Scene]] = {"faucet": faucet_scene}
