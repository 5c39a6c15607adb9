"""Chooses where and which way round to put down what is held."""

from collections.abc import Iterator, Sequence

import numpy as np

from tools.affordance.spots import level_spots, spots_on, table_height
from tools.errors import GaveUp
from tools.geometry.pose import UP, Array, exp, pose
from tools.skills.carry import Carrier, Place
from tools.skills.held import Held

NEAR_ENOUGH = 0.04  # m from a position that was asked for
TURNS = np.radians([0, 45, -45, 90, -90, 135, -135, 180])


def put_down(carrier: Carrier, turned_to_arm: bool = False) -> None:
    """Where it stood, if that can be done; else on the table. It may be left with the gripped side toward the arm."""
    place, held = Place(carrier), carrier.held
    bumps = 0
    for rest in resting_poses(held, spots_for(held, None, back=True), turned_to_arm) if held else ():
        if bumps < 3 and (lowering := place.plan(rest)):
            place.perform(rest, lowering)
            bumps += 1
        if not carrier.held:
            return
    if carrier.held:
        raise GaveUp(f"I find nowhere within reach to put the {carrier.held.name} down")


def spots_for(held: Held, target: Array | None, back: bool = False, at: Sequence[float] | None = None) -> Array:
    """(n, 3) on or in the target's points, or on the table. With `back`, where it stood comes first in any case."""
    foot = held.points[held.points[:, 2] < held.points[:, 2].min() + 0.012, :2]
    radius = float(np.quantile(np.linalg.norm(foot, axis=1), 0.9))
    if target is not None:
        return spots_on(target, held.points, radius)
    seen = held.view.points[held.view.valid]
    seen = seen[np.linalg.norm(seen[:, :2], axis=1) < 0.9]
    table = table_height(seen)
    spots = level_spots(
        seen[np.abs(seen[:, 2] - table) < 0.004], radius + 0.01, np.r_[at, table] if at else held.stood_at
    )
    if at:
        return spots[np.linalg.norm(spots[:, :2] - at, axis=1) < NEAR_ENOUGH]
    return np.r_[[held.stood_at], spots] if back or abs(held.stood_at[2] - table) < 0.004 else spots


def resting_poses(held: Held, spots: Array, turned_to_arm: bool = False) -> Iterator[Array]:
    """For each spot: upright and turned as the arm likes."""
    grip = np.linalg.inv(held.T_hand_object)[:3, 3]
    for spot in spots:
        bearing = np.arctan2(spot[1], spot[0])
        yaw = (
            bearing + np.pi - np.arctan2(grip[1], grip[0])
            if turned_to_arm
            else bearing - np.arctan2(*held.stood_at[1::-1])
        )
        yield from pose(spot, exp(np.outer(yaw + TURNS, UP)))
