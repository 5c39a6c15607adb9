"""The one demonstration of each action that K-DAP starts from, on a plain generated shape.

Each is a subpart with z along the gripped branch; the demonstrated stroke runs along y.
"""

import numpy as np

from tools.affordance.experience import Experience
from tools.affordance.kernel import CLOUD_PITCH, subpart
from tools.geometry.cloud import downsample
from tools.geometry.pose import Array, exp, pose


def demonstration(action: str) -> Experience:
    if action in ("turn_on", "turn_off"):  # a lever on its hub, swung about the hub's axis
        points = np.r_[_rod(0.005, -0.06, 0.01), _rod(0.018, -0.06, 0.01) @ exp((0, -np.pi / 2, 0)).T + (0, 0, -0.075)]
    else:  # a bar before a panel, pulled away from it or pushed toward it
        x, z = np.mgrid[-0.09:0.09:0.003, -0.09:0.09:0.003].reshape(2, -1)
        points = np.r_[_rod(0.006, -0.055, 0.055), np.c_[x, np.full_like(x, -0.032 if action == "open" else 0.032), z]]
    return Experience(subpart(downsample(points, CLOUD_PITCH), pose()), None, gain=1.0, telling=True)


def _rod(radius: float, low: float, high: float) -> Array:
    angle, z = np.mgrid[0 : 2 * np.pi : 0.2, low:high:0.002].reshape(2, -1)
    return np.c_[radius * np.cos(angle), radius * np.sin(angle), z]
