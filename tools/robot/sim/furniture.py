"""Furniture drawn at random. Its front is at x = 0 and faces -x; its one joint is open at the upper limit."""

import mujoco
import numpy as np
from numpy.random import Generator

from tools.geometry.pose import UP, Array
from tools.robot.sim.kitchenware import random_colour
from tools.robot.sim.shapes import box, new_model, rod

BOARD, PANEL = 0.012, 0.016  # m thick


def random_drawer(rng: Generator) -> mujoco.MjSpec:
    """A small chest with one drawer at the top."""
    depth, y, z = rng.uniform(0.2, 0.26), rng.uniform(0.1, 0.16), rng.uniform(0.19, 0.3)
    floor = z - rng.uniform(0.11, 0.15)
    spec, drawer, colour = _carcass(rng, depth, y, z, floor)
    travel = rng.uniform(0.1, 0.16)
    slide = mujoco.mjtJoint.mjJNT_SLIDE
    drawer.add_joint(name="slide", type=slide, axis=(-1, 0, 0), range=(0, travel), frictionloss=rng.uniform(2, 12))
    inner, back = y - BOARD - 0.002, depth - 0.02
    for side in (-1, 1):
        box(drawer, (0, side * inner, floor + 0.004), (back, side * (inner - 0.006), z - 0.03))
    box(drawer, (0, -inner, floor + 0.002), (back, inner, floor + 0.008))
    box(drawer, (-PANEL, -y + 0.006, floor), (-0.001, y - 0.006, z - 0.006), rgba=colour)
    _handle(drawer, rng, np.array([-PANEL, 0, (floor + z) / 2]), along=np.array([0.0, 1, 0]))
    return spec


def random_cabinet(rng: Generator) -> mujoco.MjSpec:
    """A small cabinet with one door, hinged on either side."""
    depth, y, z = rng.uniform(0.18, 0.26), rng.uniform(0.095, 0.13), rng.uniform(0.27, 0.38)
    spec, door, colour = _carcass(rng, depth, y, z, floor=0.03)
    side, swing = rng.choice([-1, 1]), np.radians(rng.uniform(70, 100))
    hinge = (-PANEL, side * y, 0)
    door.add_joint(name="hinge", pos=hinge, axis=-side * UP, range=(0, swing), frictionloss=rng.uniform(0.2, 1.2))
    box(door, (-PANEL, -y + 0.003, 0.025), (-0.001, y - 0.003, z - 0.004), rgba=colour)
    _handle(door, rng, np.array([-PANEL, -side * (y - 0.035), z * rng.uniform(0.55, 0.72)]), along=UP)
    return spec


def _carcass(
    rng: Generator, depth: float, y: float, z: float, floor: float
) -> tuple[mujoco.MjSpec, mujoco.MjsBody, tuple[float, ...]]:
    """A box that is open at the front above `floor`. Returns it, a body for its moving part, and that part's colour."""
    spec, body = new_model()
    spec.default.geom.rgba = colour = random_colour(rng)
    spec.default.geom.density = 500
    box(body, (0, -y, 0), (depth, y, floor))
    box(body, (0, -y, z - BOARD), (depth, y, z))
    box(body, (depth - BOARD, -y, floor), (depth, y, z - BOARD))
    for side in (-1, 1):
        box(body, (0, side * y, floor), (depth, side * (y - BOARD), z - BOARD))
    return spec, body.add_body(name="front"), random_colour(rng) if rng.random() < 0.5 else colour


def _handle(body: mujoco.MjsBody, rng: Generator, root: Array, along: Array) -> None:
    """A knob, or a bar on two posts."""
    metal, out = (*[rng.uniform(0.15, 0.85)] * 3, 1), np.array([-1.0, 0, 0])
    grip = root + out * rng.uniform(0.026, 0.038)
    if rng.random() < 0.45:
        rod(body, root, grip, 0.006, rgba=metal)
        rod(body, grip - out * 0.01, grip + out * 0.004, rng.uniform(0.012, 0.018), rgba=metal)
        return
    half = along * rng.uniform(0.035, 0.055)
    for post in (half, -half):
        rod(body, root + post, grip + post, 0.0045, rgba=metal)
    end = half * rng.uniform(1.1, 1.35)
    rod(body, grip - end, grip + end, rng.uniform(0.0045, 0.007), rgba=metal)
