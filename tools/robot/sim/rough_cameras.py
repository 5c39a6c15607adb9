"""The simulator's cameras, as poor as a real cell's."""

from dataclasses import replace

import cv2
import numpy as np

from tools.geometry.camera import Observation
from tools.geometry.pose import Array, exp, pose, unit
from tools.robot import panda
from tools.robot.interface import CameraName
from tools.robot.sim.simulator import Simulator

SHIFT, TILT = 0.005, np.radians(1)  # of each camera's calibration
NOISE = 0.0015  # m at 1 m, in patches, on top of the simulator's own
BLOTCHES = 0.03  # of the pixels
STEEP = 0.012  # of the depth, from one pixel to the next: half of such pixels have no reading


class RoughCameras:
    calibration_error = 0.025

    def __init__(self, simulator: Simulator, seed: int, mounted: tuple[str, ...] = ("fixed", "wrist")) -> None:
        self._simulator, self._rng, self._mounted = simulator, np.random.default_rng([seed, 9]), mounted
        self._errors = {
            name: pose(SHIFT * unit(self._rng.normal(size=3)), exp(TILT * unit(self._rng.normal(size=3))))
            for name in ("fixed", "wrist")
        }
        self.T_hand_camera: Array | None = panda.T_HAND_CAMERA @ self._errors["wrist"] if "wrist" in mounted else None
        self.home = panda.HOME if "fixed" in mounted else panda.LOOKOUT

    def observe(self, camera: CameraName = "fixed") -> Observation:
        name = camera if camera in self._mounted else "wrist" if camera == "fixed" else "fixed"
        view = self._simulator.observe(name)
        depth, size = view.depth, view.depth.shape[::-1]

        def field(grain: int) -> np.ndarray:
            coarse = self._rng.standard_normal((size[1] // grain, size[0] // grain), np.float32)
            return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)

        steep = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > STEEP * depth
        holes = ((blotches := field(10)) > np.quantile(blotches[::8, ::8], 1 - BLOTCHES)) | (steep & (field(4) > 0))
        rough = np.where(holes, np.float32(0), depth + NOISE * depth**2 * field(6))
        colour = view.colour ^ self._rng.integers(2, size=view.colour.shape, dtype=np.uint8)
        return replace(view, colour=colour, depth=rough, T_world_camera=view.T_world_camera @ self._errors[name])
