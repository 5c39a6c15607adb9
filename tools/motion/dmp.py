"""Dynamic movement primitives over position and orientation."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_banded
from scipy.spatial.transform import Rotation

from tools.errors import BadInput
from tools.geometry.pose import Array, log, pose, transform

_GRID = np.linspace(0, 1, 1001)
_START = np.array([0.0, 0, 0, 0, 0, 0, 1])


@dataclass(frozen=True, eq=False)
class Trajectory:
    times: Array  # (n,) s, rising
    positions: Array  # (n, 3) m
    xyzw: Array  # (n, 4) quaternions

    @classmethod
    def of(cls, times: ArrayLike, poses: Array) -> "Trajectory":
        return cls(np.asarray(times, float), poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat())

    def holding(self, rotation: Array) -> "Trajectory":
        """The same path with one orientation (3, 3) throughout."""
        return Trajectory(
            self.times, self.positions, np.tile(Rotation.from_matrix(rotation).as_quat(), (len(self.times), 1))
        )

    def poses(self) -> Array:
        return pose(self.positions, Rotation.from_quat(self.xyzw).as_matrix())


@dataclass(frozen=True, eq=False)
class PoseDMP:
    """A motion that can be replayed between any two poses.

    With phase s from 0 to 1, and y the position and the quaternion, both in the start's frame:

        y(s) = y(0) + m(s) (g - y(0)) + x(s) - m(s) x(1)
        x''  = w^2 (f(s) - x) - 2 w x'          f(s) = sum_i weight_i psi_i(s)

    The attractor moves to the goal g along the minimum-jerk profile m, and a critically damped spring x adds the shape.
    The forcing f is not scaled by g, so a start equal to the goal is no special case. As y is linear in the weights,
    they are fitted to positions, and noise is never differentiated. The quaternion is normalised afterwards, so any
    number of turns can be learned. A new goal's orientation is reached by a further turn, along m.
    """

    weights: Array  # (k, 7)
    duration: float  # s
    end: Array  # (7,) the demonstration's own g: x, y, z, then the quaternion's x, y, z, w

    @classmethod
    def fit(cls, demonstration: Trajectory, weights: int = 30) -> "PoseDMP":
        times = demonstration.times
        if len(times) < 2 or not np.all(np.diff(times) > 0):
            raise BadInput("A demonstration needs at least two samples, with times that rise.")
        rotations = Rotation.from_quat(demonstration.xyzw)
        to_start = rotations[0].inv()
        y = np.c_[to_start.apply(demonstration.positions - demonstration.positions[0]), _unflip(to_start * rotations)]
        phase = (times - times[0]) / (times[-1] - times[0])
        if np.diff(phase).max() > 0.5 / weights:  # between samples so far apart, nothing would hold the curve
            phase, y = _GRID, np.transpose([np.interp(_GRID, phase, column) for column in y.T])
        basis = _responses(phase, weights)
        shape = y - _START - minimum_jerk(phase)[:, None] * (y[-1] - _START)
        fitted = np.linalg.solve(basis.T @ basis + 1e-7 * len(phase) * np.eye(weights), basis.T @ shape)
        return cls(fitted, float(times[-1] - times[0]), y[-1])

    def rollout(
        self, start: Array, goal: Array | None = None, duration: float | None = None, period: float = 0.02
    ) -> Trajectory:
        """From the pose `start` to `goal`; with no goal, to where the demonstration would end from there."""
        duration = duration or self.duration
        return self.at(np.linspace(0, duration, max(round(duration / period), 1) + 1), start, goal)

    def at(self, times: Array, start: Array, goal: Array | None = None) -> Trajectory:
        """The whole motion, from the first of `times` to the last."""
        phase = (times - times[0]) / (times[-1] - times[0])
        eased = minimum_jerk(phase)[:, None]
        y = _START + eased * (self.end - _START) + _responses(phase, len(self.weights)) @ self.weights
        positions, rotations = y[:, :3], Rotation.from_quat(y[:, 3:])
        if goal is not None:
            relative = np.linalg.inv(start) @ goal
            positions = positions + eased * (relative[:3, 3] - self.end[:3])
            rest = log(relative[:3, :3] @ Rotation.from_quat(self.end[3:]).as_matrix().T)
            rotations = Rotation.from_rotvec(eased * rest) * rotations
        turned = Rotation.from_matrix(start[:3, :3], assume_valid=True) * rotations
        return Trajectory(times, transform(start, positions), turned.as_quat())


REACH = PoseDMP(np.zeros((2, 7)), 1.0, _START)  # no forcing: a straight, smooth move


def minimum_jerk(phase: Array) -> Array:
    return phase**3 * (10 - 15 * phase + 6 * phase**2)


def _responses(phase: Array, count: int) -> Array:
    """(n, count): what each weight adds to y at each phase."""
    table, place = _response_table(count), phase * (len(_GRID) - 1)
    below = np.minimum(place.astype(int), len(_GRID) - 2)
    return table[below] + (place - below)[:, None] * (table[below + 1] - table[below])


@cache
def _response_table(count: int) -> Array:
    psi = np.exp(-0.5 * ((_GRID[:, None] - np.linspace(0, 1, count)) * (count - 1) / 0.8) ** 2)
    x = psi / psi.sum(axis=1, keepdims=True)
    decay = np.exp(-2.0 * count * _GRID[1])  # w = 2 count: the spring keeps up with the narrowest basis function
    for _ in range(2):  # critical damping is two equal first-order lags
        x = solve_banded((1, 0), np.outer((1, -decay), np.ones(len(x))), (1 - decay) * np.r_[0 * x[:1], x[:-1]])
    return x - minimum_jerk(_GRID)[:, None] * x[-1]


def _unflip(rotations: Rotation) -> Array:
    """Quaternions that stay continuous, from w = 1, whatever their signs were."""
    xyzw = rotations.as_quat()
    flips = np.r_[xyzw[0, 3], np.sum(xyzw[1:] * xyzw[:-1], axis=1)] < 0
    return xyzw * np.cumprod(np.where(flips, -1, 1))[:, None]
