"""Scenes for the finder's example views: far more varied than the built-in ones, and none of them anyone else's."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import mujoco
import numpy as np
from numpy.random import Generator

from tools.geometry.pose import UP, unit
from tools.robot.sim.catalogue import built_in_object, faucet_scene, kitchen_scene
from tools.robot.sim.kitchenware import KITCHENWARE, loop_handle, random_colour, vessel
from tools.robot.sim.mjcf import rescale
from tools.robot.sim.scene import Scene, SceneObject
from tools.robot.sim.shapes import Geom, box, new_model, rod, tube

_ODD = ("junk", "odd faucet", "odd mug", "odd mug", "odd jug")


def example_scene(rng: Generator) -> Scene:
    if rng.random() < 0.3:
        return rng.choice([faucet_scene, kitchen_scene, kitchen_scene])(rng)  # type: ignore[arg-type]
    objects: list[SceneObject] = []
    taken: list[tuple[np.ndarray, float]] = []
    furniture = rng.choice(["drawer", "cabinet", "plain drawer", "plain cabinet", "junk"])
    for kind in [furniture, "faucet", "odd faucet", "junk", *rng.choice([*KITCHENWARE, *_ODD, "teapot"], 5)]:
        large = kind.endswith(("drawer", "cabinet"))
        radius = 0.24 if large else 0.12 if kind.endswith(("faucet", "can", "pot", "jug")) else 0.05
        for at in rng.uniform((0.33, -0.5), (0.8, 0.55), (30, 2)):
            if all(np.linalg.norm(at - other) > radius + room for other, room in taken):
                taken.append((at + large * np.array([0.08, 0]), radius))
                objects.append(_object(str(kind), (at[0], at[1], 0.0), rng))
                break
    scene = Scene(objects, decor=int(rng.integers(2**31)))
    return replace(scene, objects=[*objects, _rim(rng)]) if rng.random() < 0.3 else scene


def sink_scene(rng: Generator) -> Scene:
    """A free-standing sink, which is no drawer and no bowl, with its tap often pointing at the camera."""
    spec, body = new_model()
    spec.default.geom.rgba = (*[rng.uniform(0.3, 0.9)] * 3, 1)
    x, y, depth, wall, deck = rng.uniform((0.12, 0.14, 0.08, 0.008, 0.03), (0.22, 0.42, 0.24, 0.04, 0.1))
    box(body, (-2 * x, -y, -depth - 0.01), (0, y, -depth))
    box(body, (-deck, -y, -depth), (0.04, y, 0))
    box(body, (-2 * x - wall, -y, -depth), (-2 * x, y, 0))
    for at in (-y, y, *rng.uniform(-y, y, rng.integers(2)) / 2):
        box(body, (-2 * x - wall, at - wall, -depth), (0.04, at + wall, 0))
    for at in rng.uniform((-1.5 * x, -0.7 * y), (-0.7 * x, 0.7 * y), (rng.integers(3), 2)):  # drains
        half, lip = rng.uniform(0.025, 0.06), rng.uniform(0.003, 0.02)
        shape = rng.choice([Geom.mjGEOM_BOX, Geom.mjGEOM_CYLINDER])
        body.add_geom(type=shape, size=(half, half if shape == Geom.mjGEOM_BOX else lip, lip), pos=(*at, -depth))
    if rng.random() < 0.4:  # a draining board
        box(body, (-2 * x, (side := rng.choice([-1, 1])) * y, -0.05), (0, side * y * rng.uniform(0.1, 0.7), -0.025))
    if rng.random() < 0.5:  # a rim that overhangs
        for low, high in (
            ((-2 * x - 0.05, -y), (-2 * x, y)),
            *(((-2 * x, at - 0.035), (0, at + 0.035)) for at in (-y, y)),
        ):
            box(body, (*low, -0.01), (*high, 0.001))
    pos, yaw = (rng.uniform(0.55, 0.7), rng.uniform(-0.15, 0.2), 0.0), rng.uniform(-0.8, 0.9)
    tap = replace(_object(str(rng.choice(["faucet", "odd faucet"])), pos, rng), yaw=yaw)
    return Scene([tap, SceneObject("junk", spec, pos, yaw, fixed=True)], table=False, decor=int(rng.integers(2**31)))


def _object(kind: str, pos: tuple[float, float, float], rng: Generator) -> SceneObject:
    facing = kind.endswith(("drawer", "cabinet")) or (kind.endswith("faucet") and rng.random() < 0.7)
    yaw = np.arctan2(pos[1], pos[0]) + rng.uniform(-0.7, 0.7) if facing else rng.uniform(-np.pi, np.pi)
    spec, joints = (_MAKERS[kind](rng), ()) if kind in _MAKERS else built_in_object(kind, rng)
    joints = joints or tuple(joint.name for joint in spec.joints)
    rescale(spec, rng.uniform(0.85, 1.2) if kind.removeprefix("odd ") in KITCHENWARE else rng.uniform(0.7, 1.35))
    return SceneObject(kind.removeprefix("odd ").removeprefix("plain "), spec, pos, yaw, fixed=True, joints=joints)


def _odd_faucet(rng: Generator) -> mujoco.MjSpec:
    """A column, a spout and handles from plain shapes, as people model one by hand or as collision shapes."""
    spec, body = new_model()
    spec.default.geom.rgba = random_colour(rng) if rng.random() < 0.3 else (*[rng.uniform(0.2, 0.9)] * 3, 1)

    def bar(start: np.ndarray, end: np.ndarray, radius: float, **options: object) -> None:
        shape = rng.choice([Geom.mjGEOM_CYLINDER, Geom.mjGEOM_CAPSULE, Geom.mjGEOM_BOX], p=(0.55, 0.2, 0.25))
        body.add_geom(type=shape, fromto=np.r_[start, end], size=(radius, radius, 0), **options)

    radius, height, reach = rng.uniform(0.011, 0.028), rng.uniform(0.08, 0.3), rng.uniform(0.08, 0.22)
    bore, ahead, tall = radius * rng.uniform(0.45, 0.9), np.array([-1.0, 0, 0]), rng.random() < 0.5
    bar(0 * UP, UP * height * (rng.uniform(0.3, 0.8) if tall else 1), radius)
    if rng.random() < 0.35:
        box(body, (-0.028, -(wide := rng.uniform(0.03, 0.13)), 0), (0.028, wide, rng.uniform(0.005, 0.03)))
    if tall:
        angle = np.linspace(0, rng.uniform(2.0, 3.2), rng.integers(3, 8))
        bend = UP * height + reach / 2 * (np.outer(1 - np.cos(angle), ahead) + np.outer(np.sin(angle), UP))
        tube(body, [0 * UP, *bend], bore)
        end, drop = bend[-1], rng.uniform(0.01, 0.6 * height)
        if drop > 0.08:  # a pull-down spray, held by an arm
            bar(UP * (end[2] - drop * 0.7), end - UP * drop * 0.7, 0.005)
    else:
        root = UP * height * rng.uniform(0.55, 1)
        end, drop = root + reach * unit(ahead + UP * rng.uniform(-0.1, 0.7) * rng.integers(2)), rng.uniform(0.005, 0.04)
        bar(root, end, bore)
    bar(end, end - UP * drop, bore * rng.uniform(0.8, 1.5))

    paint = {"rgba": random_colour(rng)} if rng.random() < 0.3 else {}
    side, thin = np.array([0.0, rng.choice([-1, 1]), 0]), rng.uniform(0.002, 0.008)
    style = rng.choice(["side", "pair"] if tall else ["side", "top", "top", "pair"])
    hubs = [(UP * height, UP)] if style == "top" else [(UP * min(height * 0.5, rng.uniform(0.04, 0.1)), side)]
    if style == "pair":
        hubs = [(sign * side * spread, UP) for spread in [rng.uniform(0.05, 0.11)] for sign in (-1, 1)]
    length, stem, cross = rng.uniform(0.025, 0.11), rng.uniform(0.03, 0.065), rng.random() < 0.3
    for root, axis in hubs:
        hub = root + axis * stem * (0.5 if style == "top" else 1)
        bar(root, hub, radius * 0.75)
        along = unit(UP + rng.normal(size=3) * 0.3 if style == "side" else rng.normal(size=3) * (1, 1, 0.2))
        for arm in (along, np.cross(along, axis)) if cross else ():
            bar(hub - arm * 0.03, hub + arm * 0.03, 0.006, **paint)
        if not cross:
            bar(hub, hub + along * length, thin, **paint)
    return spec


def _odd_vessel(rng: Generator, large: bool) -> mujoco.MjSpec:
    """A pitcher if `large`, else a cup of any proportions, which may lack a handle."""
    spec, body = new_model()
    spec.default.geom.rgba = random_colour(rng) if rng.random() < 0.6 else (*[rng.uniform(0.6, 0.95)] * 3, 1)
    radius, height = rng.uniform((0.05, 0.16), (0.075, 0.24)) if large else rng.uniform((0.028, 0.055), (0.048, 0.125))
    foot, belly, neck = (
        rng.uniform((0.6, 1, 0.55), (1, 1.1, 1)) if large else rng.uniform((0.6, 0.85, 0.92), (1, 1.08, 1))
    )
    wall = [(radius * foot, 0), (radius * belly, height * 0.35), (radius * neck, height * 0.8)]
    wall.append((radius * neck * rng.uniform(1, 1.25), height))
    vessel(spec, body, wall)
    if large or rng.random() < 0.6:
        loop_handle(body, wall, height * rng.uniform(0.22, 0.36), rng.uniform(0.004, 0.007 + 0.004 * large))
    return spec


def _plain_furniture(rng: Generator, door: bool) -> mujoco.MjSpec:
    """A block with one or more fronts on it, of any proportions, often all in one colour."""
    spec, body = new_model()
    spec.default.geom.rgba = random_colour(rng) if rng.random() < 0.6 else (*[rng.uniform(0.3, 0.9)] * 3, 1)
    depth, y, z = rng.uniform(0.15, 0.32), rng.uniform(0.09, 0.2), rng.uniform(0.22 if door else 0.1, 0.4)
    box(body, (0, -y, 0), (depth, y, z))
    paint = {"rgba": random_colour(rng)} if rng.random() < 0.4 else {}
    metal = {"rgba": (*[rng.uniform(0.1, 0.9)] * 3, 1)} if rng.random() < 0.7 else paint
    rows, side, knob = 1 if door else int(z / rng.uniform(0.1, 0.2)) or 1, rng.choice([-1, 1]), rng.random() < 0.4
    edges, margin = np.linspace(0.01, z, rows + 1), rng.uniform(0.002, 0.015)
    for row in range(rows):
        front = body.add_body(name=f"front{row}")
        box(front, (-0.018, -y + margin, edges[row]), (0, y - margin, edges[row + 1] - margin), **paint)
        if door:
            front.add_joint(name="hinge", pos=(-0.018, side * y, 0), axis=-side * UP, range=(0, 1.6))
        elif row == rows - 1:
            front.add_joint(name="slide", type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(-1, 0, 0), range=(0, 0.6 * depth))
            box(front, (0, -y + 0.02, edges[row] + 0.005), (depth - 0.01, y - 0.02, edges[row + 1] - 0.03), **paint)
        grip = np.array([-0.05, -side * (y - 0.045) * door, edges[row : row + 2].mean()])
        half = (0 if knob else rng.uniform(0.035, 0.06)) * (UP if door else np.array([0, 1, 0]))
        for post in (grip + half, grip - half):
            rod(front, post, post * (0, 1, 1), 0.005, **metal)
        tube(front, [grip - half, grip + half + 1e-4], 0.015 if knob else 0.006, **metal)
    return spec


def _junk(rng: Generator) -> mujoco.MjSpec:
    """Something with no name here: a box, a ball, a post, a pan."""
    spec, body = new_model()
    spec.default.geom.rgba = random_colour(rng)
    size = rng.uniform(0.015, rng.choice([0.09, 0.09, 0.15]), 3)
    shape = rng.choice([Geom.mjGEOM_BOX, Geom.mjGEOM_ELLIPSOID, Geom.mjGEOM_CYLINDER], p=(0.45, 0.35, 0.2))
    if shape == Geom.mjGEOM_CYLINDER:
        rod(body, 0 * UP, UP * rng.uniform(0.15, 0.35), rng.uniform(0.008, 0.06))
    else:
        body.add_geom(type=shape, size=size, pos=UP * size[2])
    if size.min() > 0.04 and shape != Geom.mjGEOM_BOX:
        for _ in range(rng.integers(3)):
            tube(body, [UP * size[2], UP * size[2] + unit(rng.normal(size=3) + UP) * (size.max() + 0.05)], 0.009)
    return spec


def _rim(rng: Generator) -> SceneObject:
    """Strips and steps, such as are left of a sink when its flat sides are taken away."""
    spec, body = new_model()
    for corner in rng.uniform((-0.2, -0.3, 0), (0.2, 0.3, 0), (3, 3)):
        box(body, corner, corner + np.r_[rng.permutation([rng.uniform(0.1, 0.4), 0.02]), rng.uniform(0.005, 0.03)])
    return SceneObject("junk", spec, (0.45, 0, 0), rng.uniform(-0.3, 0.3), fixed=True)


_MAKERS: dict[str, Callable[[Generator], mujoco.MjSpec]] = {
    "odd faucet": _odd_faucet,
    "odd mug": partial(_odd_vessel, large=False),
    "odd jug": partial(_odd_vessel, large=True),
    "junk": _junk,
    "plain drawer": partial(_plain_furniture, door=False),
    "plain cabinet": partial(_plain_furniture, door=True),
}
