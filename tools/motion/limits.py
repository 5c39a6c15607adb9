"""Where, how fast and how hard the arm may move."""

from itertools import compress
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from tools.geometry.pose import Array
from tools.motion.kinematics import MOVING, Kinematics
from tools.robot import panda
from tools.toml_files import Table

BERTH = 0.02  # m from a keep-out box, which covers braking and the springs' give

_Metres = Annotated[float, Field(ge=-5, le=5, strict=True)]


class Box(Table):
    """In metres, in the axes of the arm's base."""

    low: tuple[_Metres, _Metres, _Metres]
    high: tuple[_Metres, _Metres, _Metres]

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if not np.less(self.low, self.high).all():
            raise ValueError("each of low must be under that of high")
        return self

    def distance(self, points: Array) -> Array:
        """Of points (..., 3); negative inside."""
        beyond = np.maximum(np.subtract(self.low, points), np.subtract(points, self.high))
        return np.linalg.norm(beyond.clip(min=0), axis=-1) + beyond.max(axis=-1).clip(max=0)


class Limits(Table):
    workspace: Box = Box(low=(-0.2, -0.7, -0.02), high=(0.85, 0.7, 1.0))  # for the point between the fingers
    keep_out: Annotated[list[Box], Field(max_length=50)] = Field(default_factory=list)  # for the whole arm
    speed: Annotated[float, Field(ge=0.02, le=0.6, strict=True)] = 0.25  # of the joints' own limits
    force: Annotated[float, Field(ge=15, le=100, strict=True)] = 70.0  # N

    def crossed(self, kinematics: Kinematics, before: Array | None, after: Array) -> str | None:
        """The limit that a move between joint angles goes over. An arm that was left over one may come back."""
        depths = self._depths(kinematics, after)
        if (depths <= 0).all():
            return None
        allowed = 0 if before is None else self._depths(kinematics, before).clip(min=0) + 1e-6
        names = [*["pass a joint's limit"] * 7, "leave the workspace", *["enter a keep-out box"] * len(self.keep_out)]
        return next(compress(names, ~(depths <= allowed)), None)

    def clearance(self, points: Array, radii: Array) -> Array:
        """The least gap between balls, (..., n, 3) and (n,), and the keep-out boxes with their berth."""
        return np.min([(box.distance(points) - radii).min(axis=-1) for box in self.keep_out], axis=0) - BERTH

    def _depths(self, kinematics: Kinematics, q: Array) -> Array:
        """How far a posture is over each limit, in radians or metres."""
        (low, high), skin = panda.SHARED_RANGE, kinematics.skin(q, panda.MAX_WIDTH, MOVING) if self.keep_out else None
        boxes = [BERTH - (box.distance(skin.points) - skin.radii).min() for box in self.keep_out if skin]
        return np.r_[np.maximum(low - q, q - high), self.workspace.distance(kinematics.forward(q)[:3, 3]), boxes]
