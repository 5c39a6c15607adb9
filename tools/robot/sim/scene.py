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


@dataclass(frozen=True)
class Basin:
    """A sink let into the counter."""

    x: tuple[float, float]
    y: tuple[float, float]
    depth: float = 0.15


@dataclass(frozen=True)
class Scene:
    objects: list[SceneObject] = field(default_factory=list)
    table: bool = True
    basin: Basin | None = None
    wall_x: float = 1.25  # beyond the arm's reach
    decor: int = 0  # seeds the colours of the room
