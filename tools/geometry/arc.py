"""How a point on a hinged or sliding part moves."""

from dataclasses import dataclass, replace

import numpy as np

from tools.geometry.pose import Array, exp, pose, unit

SPIN_RADIUS = 0.02  # m: a spin in place is measured along the rim of a knob of this size


@dataclass(frozen=True, eq=False)
class Arc:
    heading: Array  # (3,) unit direction at the start; zero for a spin in place
    turn: Array  # (3,) rotation vector per metre; zero for a straight line
    length: float  # m

    @classmethod
    def straight(cls, heading: Array, length: float) -> "Arc":
        return cls(unit(heading), np.zeros(3), length)

    @classmethod
    def about(cls, axis: Array, from_pivot: Array, angle: float) -> "Arc":
        """The swing of a point that lies at `from_pivot` from a hinge."""
        velocity = np.cross(axis, from_pivot)
        radius = max(float(np.linalg.norm(velocity)), 0.01)
        return cls(unit(velocity), axis / radius, angle * radius)

    @classmethod
    def spin(cls, axis: Array, angle: float) -> "Arc":
        return cls(np.zeros(3), axis / SPIN_RADIUS, angle * SPIN_RADIUS)

    @classmethod
    def through(cls, path: Array) -> "Arc":
        """The arc that fits points (n, 3) at roughly even steps."""
        along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))]
        if along[-1] < 0.02:
            return cls.straight(path[-1] - path[0], float(along[-1]))
        # The ends are left out: there the grip flexes.
        a, b, c = np.array([np.interp(along[-1] * np.array([0.1, 0.5, 0.9]), along, axis) for axis in path.T]).T
        first, second = unit(b - a), unit(c - b)
        turn = unit(np.cross(first, second)) * np.arccos(np.clip(first @ second, -1, 1)) / (0.4 * along[-1])
        return cls(exp(-0.3 * along[-1] * turn) @ first, turn, float(along[-1]))

    @property
    def angle(self) -> float:
        return float(np.linalg.norm(self.turn)) * self.length

    @property
    def is_spin(self) -> bool:
        return not self.heading.any()

    def onward(self, length: float) -> "Arc":
        """Its continuation, from its end."""
        return Arc(exp(self.length * self.turn) @ self.heading, self.turn, length)

    def reversed(self) -> "Arc":
        """The way back, from its end."""
        return Arc(-self.onward(0).heading, -self.turn, self.length)

    def rotated(self, rotation: Array) -> "Arc":
        """In another frame, which may be a mirror image."""
        return replace(self, heading=rotation @ self.heading, turn=np.linalg.det(rotation) * rotation @ self.turn)

    def displacement(self, start: Array) -> Array:
        """The rigid motion (4, 4) of a part whose gripped point began at `start`."""
        rotation = exp(self.length * self.turn)
        return pose(start + self.steps(12)[0][-1] - rotation @ start, rotation)

    def steps(self, count: int) -> tuple[Array, Array]:
        """In `count` equal steps: the offsets (count, 3) from the start, and one step's rotation vector."""
        stride = self.length / count
        headings = exp(np.outer(np.arange(count) + 0.5, stride * self.turn)) @ self.heading
        return np.cumsum(stride * headings, axis=0), stride * self.turn
