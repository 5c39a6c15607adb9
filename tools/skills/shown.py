"""The one demonstration that each skill ships with, made on one generated jug.

The jug stands on the origin with its handle toward -x.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

from tools.affordance.kernel import CLOUD_PITCH, subpart
from tools.geometry.cloud import downsample
from tools.geometry.pose import UP, Array, exp, frame, pose
from tools.motion.dmp import PoseDMP, Trajectory, minimum_jerk

RADIUS, HEIGHT, HANDLE_REACH = 0.045, 0.12, 0.036
LIFT = 0.11  # m


@dataclass(frozen=True, eq=False)
class Demonstration:
    T_jug_part: Array
    subpart: Array  # (n, 3) the jug's surface in the part's frame
    motion: PoseDMP  # of that frame
    start: Array  # (4, 4) in the task's frame, as is `goal`
    goal: Array

    def at_centre_of(self, points: Array) -> Array:
        """The part's frame, if another object were this jug with its middle at the same place."""
        return pose((points.min(axis=0) + points.max(axis=0)) / 2 - UP * HEIGHT / 2) @ self.T_jug_part


@cache
def shown(action: str) -> Demonstration:
    phase = np.linspace(0, 1, 200)
    eased = np.outer(minimum_jerk(phase), UP)
    if action == "pick_up":  # the hand's frame, on the handle; the task's frame is where that began, upright
        part = pose(_handle(np.array(0.35)), frame((1, 0, -0.5), (0, 1, 0)))
        seconds, path = 1.0, pose(LIFT * eased)
    elif action == "place":  # the foot; the task's frame is the spot. It slows early, to feel for the touch
        part, height = (
            pose(),
            scipy.interpolate.PchipInterpolator((0, 0.05, 0.45, 0.95, 1), (LIFT, LIFT, 0.025, 0, 0))(phase),
        )
        seconds, path = 1.8, pose(np.outer(height, UP))
    else:  # the lip; the task's frame is the middle of the receiving mouth. It tips slowly once the contents move
        part = pose((RADIUS, 0, HEIGHT))
        tilt = np.radians(
            scipy.interpolate.PchipInterpolator((0, 0.03, 0.15, 0.32, 0.5, 0.97, 1), (0, 0, 25, 62, 86, 124, 124))(
                phase
            )
        )
        upright = np.cos(tilt).clip(min=0)
        seconds, path = (
            4.2,
            pose(np.c_[-0.04 * upright, 0 * tilt, 0.03 + HEIGHT * upright], exp(np.outer(tilt, (0, 1, 0)))),
        )
    motion = PoseDMP.fit(Trajectory.of(seconds * phase, path))
    return Demonstration(part, subpart(_jug(), part), motion, path[0], path[-1])


def _jug() -> Array:
    around, along = np.mgrid[0 : 2 * np.pi : 0.05, 0:1:0.015].reshape(2, -1)
    wall = np.c_[RADIUS * np.cos(around), RADIUS * np.sin(around), HEIGHT * along]
    bend = np.pi * (along - 0.5)
    ring = np.c_[-np.cos(around) * np.cos(bend), np.sin(around), np.cos(around) * np.sin(bend)]
    return downsample(np.r_[wall, _handle(bend) + 0.005 * ring], CLOUD_PITCH)


def _handle(bend: Array) -> Array:
    return np.stack([-RADIUS - HANDLE_REACH * np.cos(bend), 0 * bend, HEIGHT * (0.52 + 0.32 * np.sin(bend))], axis=-1)
