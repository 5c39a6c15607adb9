"""An object in the hand."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from tools.geometry.camera import Observation
from tools.geometry.cloud import thin_out
from tools.geometry.pose import Array, exp, log, pose, transform
from tools.motion.arm import Arm
from tools.motion.kinematics import Skin
from tools.motion.obstacles import Obstacles
from tools.robot.interface import CameraName

SWUNG = 0.25  # rad


@dataclass(frozen=True, eq=False)
class Held:
    """The object's frame is at its foot, and had the world's axes where it stood."""

    name: str
    points: Array  # (n, 3) in the object's frame
    T_hand_object: Array
    stood_at: Array  # (3,) in the world
    opening: float  # m between the pads that let it go
    view: Observation  # the last one that the arm was not in
    obstacles: Obstacles  # everything else
    berth: float = 0.02  # m to keep from them when carrying
    T_hand_unswung: Array | None = None  # as it was gripped, if its weight has since swung it far between the pads

    @cached_property
    def load(self) -> Skin:
        """In the hand's frame."""
        # The far side of a vessel is mostly unseen, and mostly like the near one.
        radial = np.linalg.norm(self.points[:, :2], axis=1)
        far_side = self.points[radial < np.quantile(radial, 0.85)] * (-1, -1, 1)
        points = transform(self.T_hand_object, thin_out(np.r_[self.points, far_side], 800))
        return Skin(points, np.full(len(points), 0.005))

    def hands_for(self, T_world_object: Array) -> Array:
        """The hand's poses (..., 4, 4) that put the object at these."""
        return T_world_object @ np.linalg.inv(self.T_hand_object)

    def pose_in(self, arm: Arm) -> Array:
        return arm.state.T_world_hand @ self.T_hand_object

    def seen_again(self, arm: Arm) -> "Held":
        """With its pose in the hand as the cameras now show it. It may have swung or slid between the pads."""
        cameras: list[CameraName] = ["fixed"] if arm.cameras.T_hand_camera is None else ["fixed", "wrist"]
        seen = np.concatenate([view.points[view.valid] for view in map(arm.observe, cameras)])
        seen = seen[np.linalg.norm(seen - arm.position, axis=1) < np.linalg.norm(self.load.points, axis=1).max() + 0.02]
        seen = thin_out(seen[::3], 3000)
        seen = seen[self.obstacles.clearance(seen[:, None], np.zeros(1), 0.015) >= 0.015]
        if len(seen) < 30:
            return self
        seen, known = (
            transform(np.linalg.inv(arm.state.T_world_hand), seen),
            KDTree(transform(self.T_hand_object, self.points)),
        )

        def misfit(T_then_now: Array) -> float:
            return float(
                known.query(transform(T_then_now, seen[::4]), distance_upper_bound=0.015)[0].clip(max=0.015).mean()
            )

        back = min(pose(rotation=exp(np.outer(np.radians(np.arange(-60, 61, 4)), (0, 1, 0)))), key=misfit)
        for reach in np.linspace(0.012, 0.005, 12):  # iterative closest points
            moved = transform(back, seen)
            gaps, nearest = known.query(moved, distance_upper_bound=reach)
            if (close := np.isfinite(gaps)).sum() < 20:
                return self
            here, there = moved[close], known.data[nearest[close]]
            turn = Rotation.align_vectors(there - there.mean(axis=0), here - here.mean(axis=0))[0].as_matrix()
            back = pose(there.mean(axis=0) - turn @ here.mean(axis=0), turn) @ back
        if np.abs(transform(back, known.data) - known.data).max() < 0.004:  # within the cameras' error
            return self
        unswung = self.T_hand_object if np.linalg.norm(log(back[:3, :3])) > SWUNG else None
        return replace(self, T_hand_object=np.linalg.inv(back) @ self.T_hand_object, T_hand_unswung=unswung)
