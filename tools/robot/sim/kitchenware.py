"""Things that stand on a counter, drawn at random. Each stands on the origin."""

import colorsys
import math
from collections.abc import Callable
from itertools import pairwise

import mujoco
import numpy as np
from numpy.random import Generator

from tools.geometry.pose import UP, Array, frame, unit, wxyz
from tools.robot.sim.shapes import CONTACT_ONLY, VISUAL_ONLY, Geom, box, lathe, new_model, rod, shell, tube

WALL = 0.004  # m

Maker = Callable[[mujoco.MjSpec, mujoco.MjsBody, Generator], None]


def random_kitchenware(name: str, rng: Generator) -> mujoco.MjSpec:
    spec, body = new_model()
    spec.default.geom.rgba = random_colour(rng)
    spec.default.geom.density = 400 if name in ("bottle", "can", "sponge") else 1400
    KITCHENWARE[name](spec, body, rng)
    return spec


def random_colour(rng: Generator) -> tuple[float, ...]:
    return (*colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.1, 0.75), rng.uniform(0.5, 0.95)), 1.0)


def vessel(spec: mujoco.MjSpec, body: mujoco.MjsBody, wall: list[tuple[float, float]], gap: int = 0) -> None:
    """An open vessel with a flat bottom, from its wall's (radius, height) pairs."""
    inside = [(radius - WALL, max(height, 0.006)) for radius, height in reversed(wall)]
    lathe(spec, body, [(0, 0), *wall, *inside, (0, 0.006)], **VISUAL_ONLY)
    lathe(spec, body, [(0, 0), wall[0], (wall[0][0], 0.006), (0, 0.006)], **CONTACT_ONLY)
    shell(spec, body, [(wall[0][0], 0.001), *wall[1:]], WALL, gap=gap)


def loop_handle(body: mujoco.MjsBody, wall: list[tuple[float, float]], reach: float, radius: float = 0.005) -> None:
    """On the side of +x."""
    angle, (radii, heights) = np.linspace(-np.pi / 2, np.pi / 2, 6), np.transpose(wall)
    z = heights[-1] * (0.52 + 0.3 * np.sin(angle))
    low, high = np.interp(z[[0, -1]], heights, radii)
    x = np.linspace(low, high, len(z)) + reach * np.cos(angle) + radius - WALL
    tube(body, np.c_[x, 0 * z, z], radius)


def _mug(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = rng.uniform(0.034, 0.046), rng.uniform(0.075, 0.115)
    wall = [(radius * rng.uniform(0.8, 1), 0), (radius, height / 3), (radius, height)]
    vessel(spec, body, wall)
    loop_handle(body, wall, rng.uniform(0.022, 0.032))


def _jug(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = rng.uniform(0.045, 0.06), rng.uniform(0.15, 0.21)
    neck = radius * rng.uniform(0.7, 0.95)
    wall = [(radius * 0.85, 0), (radius, height * 0.3), (neck, height * 0.8), (neck * 1.12, height)]
    vessel(spec, body, wall)
    loop_handle(body, wall, rng.uniform(0.035, 0.045))


def _watering_can(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height, bore = rng.uniform(0.048, 0.06), rng.uniform(0.11, 0.15), 0.015
    wall = [(radius, 0), (radius, 0.055), (radius, height * 0.85), (radius * rng.uniform(0.65, 0.9), height)]
    vessel(spec, body, wall, gap=2)
    loop_handle(body, wall, rng.uniform(0.035, 0.045))
    root, tip = np.array([-radius, 0, 0.027]), np.array([-radius - rng.uniform(0.06, 0.085), 0, height * 1.05])
    lathe(
        spec, spout := _along(body, root, tip), [(bore, -0.012), (bore, length := math.dist(root, tip))], **VISUAL_ONLY
    )
    lathe(spec, spout, [(bore, length), (bore - 0.002, length), (bore - 0.002, 0)], **VISUAL_ONLY)
    # To the touch, the spout begins as a funnel over the gap in the wall.
    half, neck = radius * np.sin(np.pi / 8), 0.055
    mouth = [(-radius * np.cos(np.pi / 8), y * half, z) for y, z in ((1, 0.004), (1, 0.057), (-1, 0.057), (-1, 0.004))]
    corners = 0.82 * bore * np.array([(-1, 1, 0), (1, 1, 0), (1, -1, 0), (-1, -1, 0)])
    rings = [mouth, *((corners + UP * z) @ frame(tip - root, (0, 1, 0)).T + root for z in (neck, length))]
    for near, far in pairwise(np.array(rings)):
        for k in range(4):
            face = np.array([near[k - 1], near[k], far[k - 1], far[k]])
            outward = unit(face.mean(axis=0) - np.r_[near, far].mean(axis=0))
            mesh = spec.add_mesh(name=f"spout{len(spec.meshes)}", uservert=np.r_[face, face + 0.003 * outward].ravel())
            body.add_geom(type=Geom.mjGEOM_MESH, meshname=mesh.name, **CONTACT_ONLY)


def _teapot(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    """Round or squat, with a lid or without. Its spout is solid, so an open one pours over its rim."""
    radius, height, mouth = rng.uniform(0.06, 0.095), rng.uniform(0.085, 0.15), rng.uniform(0.45, 0.7)
    belly = rng.uniform(0.15, 0.5)
    wall = [(radius * rng.uniform(0.7, 0.98), 0), (radius, height * belly), (radius * 0.9, height * 0.75)]
    wall.append((radius * mouth, height))
    vessel(spec, body, wall)
    loop_handle(body, wall, rng.uniform(0.035, 0.05), rng.uniform(0.005, 0.009))
    if rng.random() < 0.6:
        lathe(spec, body, [(0, height), wall[-1], (0.01, height + 0.012), (0.012, height + 0.025), (0, height + 0.028)])
    root = np.array([0.008 - radius, 0, height * rng.uniform(0.45, 0.7)])
    tube(
        body,
        np.array([root, (-radius - rng.uniform(0, 0.05), 0, height * rng.uniform(0.8, 1))]),
        rng.uniform(0.008, 0.014),
    )


def _along(body: mujoco.MjsBody, start: Array, end: Array) -> mujoco.MjsBody:
    """A rigid child whose z runs from `start` toward `end`."""
    return body.add_body(pos=start, quat=wxyz(frame(end - start, (0, 1, 0))))


def _bowl(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = rng.uniform(0.06, 0.09), rng.uniform(0.045, 0.07)
    vessel(spec, body, [(radius * (0.45 + 0.55 * t**0.6), height * t) for t in np.linspace(0, 1, 5)])


def _plate(spec: mujoco.MjSpec, body: mujoco.MjsBody, rng: Generator) -> None:
    radius = rng.uniform(0.08, 0.105)
    vessel(spec, body, [(radius * 0.6, 0), (radius * 0.7, 0.008), (radius, rng.uniform(0.016, 0.024))])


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
    "teapot": _teapot,
    "bowl": _bowl,
    "plate": _plate,
    "bottle": _bottle,
    "can": _can,
    "sponge": _sponge,
}
