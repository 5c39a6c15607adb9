"""What stands before the arm."""

from dataclasses import dataclass, field

import mujoco


@dataclass(frozen=True)
class SceneObject:
    name: str  # for messages and scoring; the robot never learns it
    spec: mujoco.MjSpec
    pos: tuple[float, float, float]
    yaw: float = 0.0  # rad
    fixed: bool = False
    mass: float | None = None  # kg; None keeps the model's own
    joints: tuple[str, ...] = ()  # the scored ones: the object is on when any of them is
    balls: int = 0  # inside it, to pour
    open_at: dict[str, float] = field(default_factory=dict)  # by joint: fully on or open, if not its upper limit
    is_room: bool = False  # it takes the place of ours, and each of its scored joints is a fitting of its own


@dataclass(frozen=True)
class Basin:
    """A sink let into the counter."""

    x: tuple[float, float]
    y: tuple[float, float]
    depth: float = 0.15


@dataclass(frozen=True)
class Viewpoint:
    eye: tuple[float, float, float]
    target: tuple[float, float, float]
    fovy: float  # degrees


@dataclass(frozen=True)
class Scene:
    objects: list[SceneObject] = field(default_factory=list)
    table: bool = True
    basin: Basin | None = None
    wall_x: float = 1.25  # beyond the arm's reach
    decor: int = 0  # seeds the colours of the room
    camera: Viewpoint = Viewpoint((0.0, -0.24, 0.86), (0.5, -0.08, 0.1), 66)  # the fixed one
    audience: Viewpoint = Viewpoint((-0.45, -0.85, 1.25), (0.33, -0.02, 0.25), 50)
