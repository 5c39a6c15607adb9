"""The built-in objects and scenes."""

from collections.abc import Callable

import mujoco
import numpy as np
from numpy.random import Generator

from tools.robot.sim.faucets import random_faucet
from tools.robot.sim.franka_kitchen import franka_kitchen_scene
from tools.robot.sim.furniture import random_cabinet, random_drawer
from tools.robot.sim.kitchenware import KITCHENWARE, random_kitchenware
from tools.robot.sim.scene import Basin, Scene, SceneObject

FITTINGS = {"faucet": random_faucet, "drawer": random_drawer, "cabinet": random_cabinet}
OBJECTS = (*FITTINGS, *KITCHENWARE)


def built_in_object(name: str, rng: Generator) -> tuple[mujoco.MjSpec, tuple[str, ...]]:
    """The model and its scored joints."""
    spec = FITTINGS[name](rng) if name in FITTINGS else random_kitchenware(name, rng)
    return spec, tuple(joint.name for joint in spec.joints if joint.name != "swivel")


def faucet_scene(rng: Generator) -> Scene:
    """One faucet behind a sink, with kitchenware on both sides."""
    faucet, basin = _sink(rng, sideways=0.12, front=0.25, half_width=0.21)
    rows = ((0.3, 0.35), (0.53, 0.38), (0.76, 0.31))
    places = [(x, faucet.pos[1] + side * offset) for side in (-1, 1) for x, offset in rows]
    names = rng.permutation([name for name in KITCHENWARE if name not in ("watering can", "teapot")])[
        : rng.integers(3, 6)
    ]
    clutter = [_loose(str(name), place, rng) for name, place in zip(names, rng.permutation(places), strict=False)]
    return Scene([faucet, *clutter], basin=basin, wall_x=0.9, decor=int(rng.integers(2**31)))


def kitchen_scene(rng: Generator) -> Scene:
    """A faucet ahead, a drawer on one side and a cabinet on the other, and four vessels between them."""
    faucet, basin = _sink(rng, sideways=0.03, front=0.3, half_width=0.125)
    objects = [faucet]
    for name, side in zip(("drawer", "cabinet"), rng.permutation([-1, 1]), strict=True):
        bearing, distance = side * np.radians(rng.uniform(55, 59)), rng.uniform(0.6, 0.65)
        spec, joints = built_in_object(name, rng)
        pos = (distance * np.cos(bearing), distance * np.sin(bearing), 0.0)
        objects.append(SceneObject(name, spec, pos, bearing + rng.uniform(-0.15, 0.15), fixed=True, joints=joints))
    for names, x, y in ((("jug", "watering can"), 0.72, 0.34), (("mug", "bowl"), 0.48, 0.245)):
        objects += [
            _loose(name, (x, side * y), rng) for name, side in zip(names, rng.permutation([-1, 1]), strict=True)
        ]
    return Scene(objects, basin=basin, wall_x=0.95, decor=int(rng.integers(2**31)))


SCENES: dict[str, Callable[[Generator], Scene]] = {
    "kitchen": kitchen_scene,
    "faucet": faucet_scene,
    "franka_kitchen": franka_kitchen_scene,
}


def _sink(rng: Generator, sideways: float, front: float, half_width: float) -> tuple[SceneObject, Basin]:
    spec, valves = built_in_object("faucet", rng)
    x, y = rng.uniform(0.56, 0.66), rng.uniform(-sideways, sideways)
    faucet = SceneObject("faucet", spec, (x, y, 0), np.radians(rng.uniform(-20, 20)), fixed=True, joints=valves)
    return faucet, Basin(x=(front, x - 0.075), y=(y - half_width, y + half_width))


def _loose(name: str, place: tuple[float, float], rng: Generator) -> SceneObject:
    x, y = place + rng.uniform(-0.012, 0.012, 2)
    # A handle faces the arm, more or less. A watering can is long, so it keeps closer to the counter's depth.
    yaw = np.arctan2(-y, -x) + rng.uniform(-1, 1) * (0.45 if name == "watering can" else 1.0)
    balls = 3 * (name in ("mug", "jug", "watering can"))
    return SceneObject(name, random_kitchenware(name, rng), (x, y, 0), yaw, balls=balls)
