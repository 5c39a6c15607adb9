"""What any arm, simulated or real, has to offer."""

from dataclasses import dataclass
from typing import Literal, Protocol

from tools.geometry.camera import Observation
from tools.geometry.pose import Array

CONTROL_PERIOD = 0.02  # s
CONTACT_STIFFNESS = (4000.0, 30.0)  # N/m and N m/rad at the hand

CameraName = Literal["fixed", "wrist"]


@dataclass(frozen=True, eq=False)
class ArmState:
    time: float  # s on the robot's clock
    q: Array  # (7,) rad
    T_world_hand: Array  # between the finger pads: z points out of the hand, the fingers close along y
    width: float  # m between the pads
    force: Array  # (3,) N that the world exerts on the arm, in world axes
    torque: Array  # (3,) N m about the hand's origin, in world axes
    fingers_busy: bool = False  # they have been told to move, and `width` may not show it yet
    gripping: bool = False  # the fingers press, perhaps on something from before this program began
    lost: bool = False  # there is no connection, so this is the last state known


class Robot(Protocol):
    def state(self) -> ArmState:
        """Moves nothing. With no connection, the last one."""
        ...

    def step(self, q: Array, width: float, compliant: bool = False) -> ArmState:
        """Servo toward joint angles and a finger opening for one control period. A width of 0 grips.

        If `compliant`, the hand is held at the pose of `q` by soft springs, of about `CONTACT_STIFFNESS`, instead.
        After `stop`, or a fault, this brakes the arm and raises `Stopped` with the reason instead, until `resume`.
        """
        ...

    def stop(self) -> None:
        """Safe to call from any thread."""
        ...

    def resume(self) -> None:
        """Allow motion again. It moves nothing."""
        ...

    def let_go(self) -> None:
        """A request has ended: come to rest, and hold still with no more steps."""
        ...

    def close(self) -> None: ...


class Cameras(Protocol):
    T_hand_camera: Array | None  # of the wrist's, if there is one
    home: Array  # joint angles at which the arm leaves the "fixed" view clear
    calibration_error: float  # m by which their clouds may be out, an arm's length away

    def observe(self, camera: CameraName = "fixed") -> Observation: ...
