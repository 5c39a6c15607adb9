"""Faucets drawn at random. Each stands on the origin with its spout toward -x.

Joints named `valve...` give water at their upper limit, and the site `outlet` is where it comes out.
"""

from collections.abc import Callable

import mujoco
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from tools.geometry.pose import UP, Array, exp, frame, wxyz
from tools.robot.sim.shapes import Geom, box, new_model, rod, tube

FINISHES = {
    "chrome": (0.78, 0.8, 0.84),
    "nickel": (0.6, 0.58, 0.54),
    "black": (0.13, 0.13, 0.14),
    "brass": (0.8, 0.62, 0.26),
    "copper": (0.72, 0.42, 0.28),
    "white": (0.93, 0.93, 0.9),
    "bronze": (0.33, 0.24, 0.18),
}


def random_faucet(rng: Generator, family: str | None = None) -> mujoco.MjSpec:
    spec, body = new_model()
    FAMILIES[family or str(rng.choice(list(FAMILIES)))](body, rng)
    colour = rng.choice(list(FINISHES.values())) * rng.uniform(0.9, 1.05)
    spec.add_material(name="finish", rgba=(*colour, 1), specular=0.9, shininess=0.6)
    for geom in spec.geoms:
        geom.material = "finish"
    return spec


def _top_lever(body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = _mixer(body, rng)
    side, travel = rng.choice([-1, 1]), np.radians(rng.uniform(30, 120))
    # It swings on one side of the spout, toward it or away from it.
    nearest, sense = np.radians(rng.uniform(25, 50)), rng.choice([-1, 1])
    start = np.pi + side * (nearest + travel * (sense < 0))
    handle = _valve(body, rng, (0, 0, height), UP * side * sense, travel)
    rod(handle, (0, 0, 0.001), (0, 0, 0.028), radius * rng.uniform(0.8, 1.0))
    _lever(handle, rng, (0, 0, 0.02), _heading(start, np.radians(rng.uniform(0, 25))), radius + rng.uniform(0.05, 0.09))


def _lifting_lever(body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = _mixer(body, rng)
    azimuth = np.pi + rng.choice([0, 0, -1, 1]) * rng.uniform(0.3, 1.2)
    axis = np.cross(_heading(azimuth, 0), UP)
    handle = _valve(body, rng, (0, 0, height + 0.005), axis, np.radians(rng.uniform(15, 45)))
    rod(handle, (0, 0, -0.003), (0, 0, 0.022), radius * 0.95)
    rise = np.radians(rng.uniform(5, 25))
    _lever(handle, rng, (0, 0, 0.018), _heading(azimuth, rise), radius + rng.uniform(0.05, 0.09))


def _side_lever(body: mujoco.MjsBody, rng: Generator) -> None:
    radius, height = rng.uniform(0.016, 0.026), rng.uniform(0.1, 0.17)
    _column(body, rng, radius, height)
    _high_spout(body, rng, height)
    outward = np.array([0, rng.choice([-1, 1]), 0])
    hub = UP * height * rng.uniform(0.6, 0.8)
    pivot = hub + outward * (radius + rng.uniform(0.015, 0.035))
    hub_radius = radius * rng.uniform(0.65, 0.9)
    rod(body, hub, pivot, hub_radius)
    if rng.random() < 0.5:  # tips away from the column
        axis, travel = np.cross(UP, outward), rng.uniform(10, 40)
    else:  # turns on its hub
        axis, travel = outward * rng.choice([-1, 1]), rng.uniform(30, 90)
    handle = _valve(body, rng, pivot, axis, np.radians(travel))
    rod(handle, outward * 0.001, outward * 0.02, hub_radius)
    lean = exp(np.cross(UP, outward) * np.radians(rng.uniform(0, 25)))
    _lever(handle, rng, outward * 0.012, lean @ UP, hub_radius + rng.uniform(0.045, 0.085), flat_toward=outward)


def _handle_pair(body: mujoco.MjsBody, rng: Generator) -> None:
    height, spread, post = rng.uniform(0.05, 0.1), rng.uniform(0.075, 0.115), rng.uniform(0.035, 0.07)
    _column(body, rng, rng.uniform(0.014, 0.021), height)
    _high_spout(body, rng, height)
    if rng.random() < 0.5:
        box(body, (-0.027, -spread - 0.027, 0), (0.027, spread + 0.027, rng.uniform(0.006, 0.018)))
    radius, travel = rng.uniform(0.012, 0.019), np.radians(rng.uniform(45, 120))
    start, rise = np.radians(rng.uniform(60, 95)), np.radians(rng.uniform(0, 20))
    length, style = radius + rng.uniform(0.04, 0.065), rng.integers(2**31)
    for side, name in ((1, "valve_hot"), (-1, "valve_cold")):
        rod(body, (0, side * spread, 0), (0, side * spread, post), radius)
        handle = _valve(body, rng, (0, side * spread, post), UP * side, travel, name)
        rod(handle, (0, 0, 0.001), (0, 0, 0.022), radius * 0.85)
        _lever(handle, np.random.default_rng(style), (0, 0, 0.015), _heading(side * start, rise), length)


FAMILIES: dict[str, Callable[[mujoco.MjsBody, Generator], None]] = {
    "top_lever": _top_lever,
    "side_lever": _side_lever,
    "lifting_lever": _lifting_lever,
    "handle_pair": _handle_pair,
}


def _heading(azimuth: float, rise: float) -> Array:
    return np.array([np.cos(azimuth) * np.cos(rise), np.sin(azimuth) * np.cos(rise), np.sin(rise)])


def _column(body: mujoco.MjsBody, rng: Generator, radius: float, height: float) -> None:
    if rng.random() < 0.2:
        box(body, (-radius, -radius, 0), (radius, radius, height))
    else:
        rod(body, (0, 0, 0), (0, 0, height), radius)
    rod(body, (0, 0, 0), (0, 0, rng.uniform(0.003, 0.012)), radius * rng.uniform(1.1, 1.45))


def _mixer(body: mujoco.MjsBody, rng: Generator) -> tuple[float, float]:
    """A column with a spout from its side, which leaves the top free for a lever. Returns its radius and height."""
    radius, height = rng.uniform(0.018, 0.027), rng.uniform(0.11, 0.2)
    _column(body, rng, radius, height)
    bore, reach = rng.uniform(0.01, 0.015), rng.uniform(0.13, 0.2)
    root = np.array([0, 0, height * rng.uniform(0.45, 0.7)])
    end = np.array([-reach, 0, rng.uniform(root[2], height - 0.015)])
    if rng.random() < 0.3:
        body.add_geom(type=Geom.mjGEOM_BOX, fromto=np.r_[root, end - (bore, 0, 0)], size=(bore, bore, 0))
    else:
        tube(body, [root, (root + end) / 2 + UP * rng.uniform(0, 0.01), end], bore)
    _nozzle(body, end, bore * 0.9, rng.uniform(0.018, 0.03))
    return radius, height


def _high_spout(body: mujoco.MjsBody, rng: Generator, height: float) -> None:
    """A gooseneck or a squared neck on top of a column. Half of them swivel, which gives no water."""
    bore, reach, rise = rng.uniform(0.009, 0.014), rng.uniform(0.13, 0.21), rng.uniform(0.06, 0.17)
    spout = body.add_body(name="spout", pos=(0, 0, height))
    if rng.random() < 0.5:
        spout.add_joint(name="swivel", axis=UP, range=(-0.8, 0.8), frictionloss=rng.uniform(0.5, 1.2), damping=0.3)
    if rng.random() < 0.65:
        angle = np.linspace(0, np.pi, 11)
        bend = np.c_[np.cos(angle) - 1, 0 * angle, np.sin(angle) * rng.uniform(0.6, 1)] * reach / 2 + UP * rise
    else:
        rise += 0.04
        bend = np.array([(0, 0, rise - 0.015), (-0.015, 0, rise), (-reach, 0, rise + rng.uniform(0, 0.03))])
    tube(spout, [(0, 0, 0), *bend], bore)
    _nozzle(spout, bend[-1], bore * rng.uniform(1.0, 1.45), rng.uniform(0.02, 0.06))


def _nozzle(body: mujoco.MjsBody, top: Array, radius: float, length: float) -> None:
    rod(body, top, top - UP * length, radius)
    body.add_site(name="outlet", pos=top - UP * length)


def _valve(
    body: mujoco.MjsBody, rng: Generator, pivot: ArrayLike, axis: Array, travel: float, name: str = "valve"
) -> mujoco.MjsBody:
    handle = body.add_body(name=f"{name}_handle", pos=pivot)
    handle.add_joint(name=name, axis=axis, range=(0, travel), frictionloss=rng.uniform(0.2, 0.7), damping=0.1)
    return handle


def _lever(
    handle: mujoco.MjsBody, rng: Generator, root: ArrayLike, along: Array, length: float, flat_toward: Array = UP
) -> None:
    """A round rod or a flat paddle."""
    root = np.asarray(root)
    if rng.random() < 0.55:
        tube(handle, [root, root + along * length], rng.uniform(0.0035, 0.007))
    else:
        size = (rng.uniform(0.006, 0.011), rng.uniform(0.0025, 0.0045), length / 2)
        quat = wxyz(frame(along, flat_toward))
        handle.add_geom(type=Geom.mjGEOM_BOX, pos=root + along * length / 2, quat=quat, size=size)
