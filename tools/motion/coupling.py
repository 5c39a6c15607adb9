"""The force coupling term, which lets a DMP yield to what the hand holds."""

from dataclasses import dataclass

import numpy as np

from tools.geometry.pose import Array, across, exp
from tools.robot.interface import CONTROL_PERIOD

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


@dataclass(frozen=True)
class Coupling:
    """Adds the measured force F to a DMP's velocity v, whose direction is h:

        p' = R v + give F_across        R' = [h x give F_across / bend] R

    R turns the rest of the stroke toward where the hand is being pushed. A straight stroke thus bends onto
    the arc of a hinge that nobody has located.
    """

    give: float = 0.0015  # m/s per N; much more would ring against the arm's stiffness
    bend: float = np.inf  # m of sideways yielding that turn the stroke by one radian

    def offsets(self, heading: Array, force: Array) -> tuple[Array, Array]:
        """For one control period: the hand's extra shift (3,), and the turn (3, 3) of the remaining stroke."""
        shift = self.give * across(force, heading) * CONTROL_PERIOD
        turn = heading[_NEXT] * shift[_LAST] - heading[_LAST] * shift[_NEXT]  # np.cross takes ten times as long
        return shift, exp(turn / self.bend)


YIELDING = Coupling()
ALONG_ARC = Coupling(bend=0.012)
