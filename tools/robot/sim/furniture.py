"""Furniture drawn at random. It stands on the origin with its front toward -x."""

import mujoco
from numpy.random import Generator

from tools.robot.sim.kitchenware import random_colour
from tools.robot.sim.shapes import box, new_model, rod


def random_drawer(rng: Generator) -> mujoco.MjSpec:
    """A small chest with one drawer. The joint `slide` is open at its upper limit."""
    spec, chest = new_model()
    spec.default.geom.rgba = random_colour(rng)
    x, y, z, board = rng.uniform(0.1, 0.14), rng.uniform(0.1, 0.16), rng.uniform(0.15, 0.26), 0.012
    floor = z - rng.uniform(0.11, 0.14)
    box(chest, (-x, -y, 0), (x, y, floor))
    box(chest, (-x, -y, z - board), (x, y, z))
    box(chest, (x - board, -y, floor), (x, y, z - board))
    drawer = chest.add_body(name="drawer")
    drawer.add_joint(
        name="slide", type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(-1, 0, 0), range=(0, 1.2 * x), frictionloss=4
    )
    inner = y - board - 0.002
    for side in (-1, 1):
        box(chest, (-x, side * y, floor), (x, side * (y - board), z - board))
        box(drawer, (-x, side * inner, floor + 0.004), (x - 0.02, side * (inner - 0.006), z - 0.03))
    box(drawer, (-x, -inner, floor + 0.002), (x - 0.02, inner, floor + 0.008))
    front, middle = -x - 0.016, (floor + z) / 2
    colour = random_colour(rng) if rng.random() < 0.5 else spec.default.geom.rgba
    box(drawer, (front, -y + 0.006, floor), (-x - 0.001, y - 0.006, z - 0.006), rgba=colour)
    metal, grip = (*[rng.uniform(0.15, 0.85)] * 3, 1), front - rng.uniform(0.028, 0.038)
    posts = [0.0] if rng.random() < 0.4 else [-0.045, 0.045]
    for post in posts:
        rod(drawer, (front, post, middle), (grip, post, middle), 0.005, rgba=metal)
    if len(posts) == 1:
        rod(drawer, (grip + 0.01, 0, middle), (grip - 0.004, 0, middle), rng.uniform(0.012, 0.017), rgba=metal)
    else:
        rod(drawer, (grip, -0.06, middle), (grip, 0.06, middle), 0.006, rgba=metal)
    return spec
