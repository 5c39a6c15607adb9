"""One attempt, as it is remembered."""

from dataclasses import dataclass, field

import numpy as np

from tools.affordance.kernel import CLOUD_PITCH, subpart, weights
from tools.affordance.learner import CHANGE, Pinch, Tip, Touch
from tools.geometry.arc import Arc
from tools.geometry.cloud import downsample
from tools.geometry.pose import Array, across, frame, pose

SHRINK = 0.4


@dataclass(frozen=True, eq=False)
class Experience:
    shape: Array  # (n, 3) the subpart, in the frame of the tip that was gripped
    motion: Arc | None  # in that frame; None if it wasn't moved
    gain: float  # in the Judge's progress
    telling: bool  # False if the part was missed or only put back, which says nothing of its use
    setting: Array = field(default_factory=lambda: np.zeros((0, 3)))  # (n, 3), see `setting_of`

    @property
    def worked(self) -> bool:
        return self.gain > CHANGE

    @classmethod
    def of(cls, cloud: Array, pinch: Pinch, touch: Touch, gain: float) -> "Experience":
        T = tip_frame(cloud, pinch.tip)
        motion = touch.motion.rotated(T[:3, :3].T) if touch.motion else None
        telling = touch.T_world_hand is not None and pinch.purpose != "put_back"
        return cls(subpart(cloud, T), motion, gain, telling, setting_of(cloud, T))


def setting_of(cloud: Array, T_world_tip: Array) -> Array:
    """The subpart of a shrunken object, which takes in where a tip lies on the whole.

    Up close every lever is a rod, and the one that gives water looks just like the one that doesn't.
    """
    return downsample(subpart(SHRINK * cloud, pose(SHRINK * T_world_tip[:3, 3], T_world_tip[:3, :3])), CLOUD_PITCH)


def tip_frame(cloud: Array, tip: Tip) -> Array:
    """z runs out along the branch and y toward the bulk nearby, so the frame moves with the object."""
    # Near the end of a long lever there is only the lever, whose lopsided cloud would set y by chance.
    offsets = cloud - tip.point
    bulk = across(weights(offsets / 3) @ offsets / max(len(offsets), 1), tip.outward)
    return pose(tip.point, frame(tip.outward, bulk + 1e-6 * np.array([0.6, 0.2, -0.8])))
