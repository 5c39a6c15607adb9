"""Things that stand on a counter, drawn at random. Each stands on the origin."""

import colorsys
from collections.abc import Callable

import mujoco
import numpy as np
from numpy.random import Generator

from tools.robot.sim.shapes import VISUAL_ONLY, box, lathe, new_model, rod, tube

Maker = Callable[[mujoco.MjSpec, mujoco.MjsBody, Generator], None]


def random_kitchenware(name: str, rng: Generator) -> mujoco.MjSpec:
    spec, body = new_model()
    spec.default.geom.rgba = random_colour(rng)
    spec.default.geom.density = 400
    KITCHENWARE[name](spec, body, rng)
    return spec


def random_colour(rng: Generator) -> tuple[float, ...]:
    return (*colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.1, 0.75), rng.uniform(0.5, 0.95)), 1.0)


def _vessel(spec: mujoco.MjSpec, body: mujoco.MjsBody, wall: list[tuple[float, float]]) -> None:
    inside = [(radius - 0.004, max(height, 0.006)) for radius, height in reversed(wall)]
    lathe(spec, body, [(0, 0), *wall, *inside, (0, 0.006)])


def _loop_handle(body: mujoco.MjsBody, wall: float, height: float, reach: float) -> None:
    angle = np.linspace(-np.pi / 2, np.pi / 2, 6)
    tube(body, np.c_[wall + reach * np.cos(angle), 0 * angle, height * (0.52 + 0.3 * np.sin(angle))], 0.005)


def _mug(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = rng.uniform(0.034, 0.046), rng.uniform(0.075, 0.115)
    _vessel(spec, body, [(radius * rng.uniform(0.8, 1), 0), (radius, height / 3), (radius, height)])
    _loop_handle(body, radius, height, rng.uniform(0.022, 0.032))


def _jug(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = rng.uniform(0.045, 0.06), rng.uniform(0.15, 0.21)
    neck = radius * rng.uniform(0.7, 0.95)
    _vessel(spec, body, [(radius * 0.85, 0), (radius, height * 0.3), (neck, height * 0.8), (neck * 1.12, height)])
    _loop_handle(body, neck, height, rng.uniform(0.04, 0.05))


def _watering_can(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = rng.uniform(0.048, 0.06), rng.uniform(0.11, 0.15)
    _vessel(spec, body, [(radius, 0), (radius, height * 0.85), (radius * rng.uniform(0.65, 0.9), height)])
    _loop_handle(body, radius, height, rng.uniform(0.035, 0.045))
    root, tip = np.array([-radius, 0, 0.03]), np.array([-radius - rng.uniform(0.06, 0.085), 0, height * 1.05])
    tube(body, [root, tip], 0.009)
    rod(body, tip, tip + 0.08 * (tip - root), rng.uniform(0.011, 0.02))


def _bowl(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = rng.uniform(0.06, 0.09), rng.uniform(0.045, 0.07)
    _vessel(spec, body, [(radius * (0.45 + 0.55 * t**0.6), height * t) for t in np.linspace(0, 1, 5)])


def _plate(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius = rng.uniform(0.08, 0.105)
    _vessel(spec, body, [(radius * 0.6, 0), (radius * 0.7, 0.008), (radius, rng.uniform(0.016, 0.024))])


def _bottle(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height, neck = rng.uniform(0.026, 0.038), rng.uniform(0.14, 0.23), rng.uniform(0.01, 0.015)
    shoulder = height * rng.uniform(0.55, 0.72)
    profile = [(0, 0), (radius, 0), (radius, shoulder), (neck, shoulder + height * 0.17), (neck, height), (0, height)]
    lathe(spec, body, profile)
    rod(body, (0, 0, height - 0.015), (0, 0, height + 0.002), neck + 0.002, rgba=random_colour(rng), **VISUAL_ONLY)
    rod(body, (0, 0, shoulder * 0.3), (0, 0, shoulder * 0.8), radius + 5e-4, rgba=random_colour(rng), **VISUAL_ONLY)


def _can(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = rng.uniform(0.03, 0.042), rng.uniform(0.06, 0.125)
    rod(body, (0, 0, 0), (0, 0, height), radius, rgba=(0.75, 0.76, 0.78, 1))
    rod(body, (0, 0, 0.005), (0, 0, height - 0.005), radius + 5e-4, **VISUAL_ONLY)


def _sponge(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    x, y, height = rng.uniform(0.04, 0.055), rng.uniform(0.028, 0.036), rng.uniform(0.02, 0.03)
    box(body, (-x, -y, 0), (x, y, height), rgba=(0.95, rng.uniform(0.6, 0.9), rng.uniform(0.2, 0.5), 1))
    box(body, (-x, -y, height), (x, y, height + 0.007), rgba=(0.15, 0.42, rng.uniform(0.2, 0.6), 1))


KITCHENWARE: dict[str, Maker] = {
    "mug": _mug,
    "jug": _jug,
    "watering can": _watering_can,
    "bowl": _bowl,
    "plate": _plate,
    "bottle": _bottle,
    "can": _can,
    "sponge": _sponge,
}
