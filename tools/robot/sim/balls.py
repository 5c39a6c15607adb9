"""The balls that stand in for liquid."""

import mujoco
import numpy as np
from scipy.ndimage import distance_transform_edt, maximum_filter, minimum_filter

from tools.errors import BadInput
from tools.geometry.pose import UP, Array

RADIUS, MASS = 0.005, 0.001  # m, kg
MOST_BALLS = 50
CELLS = 100  # across a model's height map


def places_inside(spec: mujoco.MjSpec, count: int, name: str) -> Array:
    """(count, 3) where balls can lie in a model: the deepest places in which it would hold liquid."""
    corner, pitch, floor = _height_map(spec)
    level = _flood(floor)
    room = distance_transform_edt(level > floor + RADIUS) * pitch
    i, j = np.nonzero(room > RADIUS)
    z = floor[i, j] + RADIUS * (1.3 + 2.05 * np.arange(8))[:, None]
    layer, cell = np.nonzero(z < level[i, j])
    spots = np.c_[corner + pitch * np.c_[i, j][cell], z[layer, cell]]
    spots, places = spots[np.argsort(spots[:, 2] - 0.3 * room[i, j][cell])], list[Array]()
    while len(places) < count:
        if not len(spots):
            raise BadInput(f"{name} has room for {len(places)} balls, not {count}. A vessel must be open at the top.")
        places.append(spots[0])
        spots = spots[np.linalg.norm(spots - spots[0], axis=1) > 2.05 * RADIUS]
    return np.array(places)


def add_ball(spec: mujoco.MjSpec, name: str, position: Array) -> None:
    ball = spec.worldbody.add_body(name=name, pos=position)
    ball.add_freejoint()
    ball.add_geom(size=(RADIUS, 0, 0), mass=MASS, rgba=(0.2, 0.5, 1, 1), priority=3, solref=(0.008, 1))


def slow_rolling(model: mujoco.MjModel, ball: int) -> None:
    """A ball that rolled freely would run straight through a bowl, as no liquid does, and never come to rest."""
    spins = model.body_dofadr[ball] + np.arange(3, 6)
    model.dof_damping[spins] = MASS * RADIUS**2 / 0.07
    model.dof_frictionloss[spins] = 0.03 * MASS * 9.81 * RADIUS


def _height_map(spec: mujoco.MjSpec) -> tuple[Array, float, Array]:
    """The first cell's x and y, the pitch, and the height at which a ray from above meets the model, or -inf."""
    model = spec.copy().compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    low, high = (
        (data.geom_xpos - model.geom_rbound[:, None]).min(0),
        (data.geom_xpos + model.geom_rbound[:, None]).max(0),
    )
    pitch = float((high - low)[:2].max() / CELLS)
    model.geom_group, solid = model.geom_contype > 0, np.array([0, 1, 0, 0, 0, 0], np.uint8)
    starts, down = np.c_[low[:2] + pitch * np.indices((CELLS, CELLS)).reshape(2, -1).T, np.full(CELLS**2, high[2])], -UP
    drops = np.array([mujoco.mj_ray(model, data, start, down, solid, 1, -1, None) for start in starts])
    floor = np.where(drops >= 0, high[2] - drops, -np.inf).reshape(CELLS, CELLS)
    return low[:2], pitch, maximum_filter(floor, 3)  # a ray may slip through a seam


def _flood(floor: Array) -> Array:
    """The level at each cell above which liquid would run off."""
    level = np.where(np.isfinite(floor), floor.max(), -np.inf)
    while True:
        lower = np.maximum(floor, minimum_filter(level, 3, mode="constant", cval=-np.inf))
        if np.array_equal(lower, level):
            return level
        level = lower
