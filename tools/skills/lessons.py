"""Taught actions, each a JSON file under `home`."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tools.errors import BadInput
from tools.geometry.pose import Array, pose
from tools.motion.dmp import PoseDMP, Trajectory
from tools.storage import write_whole
from tools.vocabulary import ACTIONS, ON_A_FAUCET

MOST_SAMPLES = 4000  # that are stored
RESERVED = (*ACTIONS, *ON_A_FAUCET, "stop", "halt", "freeze", "yes", "no", "rest", "home", "look", "forget", "help")


@dataclass(frozen=True, eq=False)
class Part:
    """What a motion is anchored to. Its frame has z up, and x outward from the object's middle."""

    object: str
    subpart: Array  # (n, 3)
    ends_resting: bool = False  # it was guided to where the object could be let go


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str
    shown: Trajectory  # of a frame in its own starting frame: the part's or, for a gesture, the hand's with level axes
    part: Part | None = None
    revision: int = 1

    @cached_property
    def motion(self) -> PoseDMP:
        return fit_closely(self.shown)

    @property
    def remembered_as(self) -> str:
        """Attempts at an earlier motion of this name say nothing about this one."""
        return self.name if self.revision == 1 else f"{self.name} (version {self.revision})"

    def hand_poses(self, T_world_frame: Array, T_world_hand: Array, period: float) -> Array:
        """Of a hand that moves as one with the frame."""
        return self.motion.rollout(T_world_frame, period=period).poses() @ np.linalg.inv(T_world_frame) @ T_world_hand


def fit_closely(shown: Trajectory) -> PoseDMP:
    """With enough weights for a hand's quickest moves, and too few to follow a tracker's stutter."""
    return PoseDMP.fit(
        shown, int(np.clip(max(10 * float(np.ptp(shown.times)), min(len(shown.times) / 10, 100)), 50, 250))
    )


def from_own_start(recorded: Trajectory, rotation: Array) -> Trajectory:
    """A recording as the motion of a frame that starts at its first position, with axes `rotation` (3, 3)."""
    poses = recorded.poses()
    T_recording_frame = pose(poses[0, :3, 3], rotation)
    moved = np.linalg.inv(T_recording_frame) @ poses @ np.linalg.inv(poses[0]) @ T_recording_frame
    return Trajectory.of(recorded.times - recorded.times[0], moved)


def action_name(words: str) -> str:
    return "_".join(re.split(r"[\s_-]+", words.strip().lower()))


def new_action_name(words: str) -> str:
    name = action_name(words)
    if not re.fullmatch(r"[^\W_]\w{0,39}", name):
        raise BadInput(f"An action's name has up to 40 letters, digits and spaces, unlike {words[:60]!r}.")
    if name in RESERVED:
        raise BadInput(f"{name!r} is built in. Choose another name, such as my_{name}.")
    return name


class _File(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal[1]
    revision: int
    object: str | None
    subpart: list[tuple[float, float, float]]
    ends_resting: bool
    samples: Annotated[list[Annotated[list[float], Field(min_length=8, max_length=8)]], Field(min_length=2)]


class Lessons:
    def __init__(self, home: Path) -> None:
        self.folder = home / "actions"

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.json") if re.fullmatch(r"\w+", path.stem))

    def load(self, name: str) -> Lesson:
        path = self.folder / f"{name}.json"
        try:
            file = _File.model_validate_json(path.read_text("utf-8-sig"))
        except (OSError, UnicodeDecodeError, ValidationError) as error:
            raise BadInput(f"{path} is damaged, or from a newer Affordant. Teach {name} again, or upgrade.") from error
        samples = np.array(file.samples)
        if np.any(np.diff(samples[:, 0]) <= 0) or not np.allclose(np.linalg.norm(samples[:, 4:], axis=1), 1, atol=0.1):
            raise BadInput(f"{path} is damaged. Teach {name} again.")
        part = Part(file.object, np.reshape(file.subpart, (-1, 3)), file.ends_resting) if file.object else None
        return Lesson(name, Trajectory(samples[:, 0], samples[:, 1:4], samples[:, 4:]), part, file.revision)

    def save(self, lesson: Lesson) -> Lesson:
        """An earlier action of that name is kept under `replaced`."""
        path, old, shown = self.folder / f"{lesson.name}.json", self.folder / "replaced", lesson.shown
        kept = np.unique(np.linspace(0, len(shown.times) - 1, MOST_SAMPLES).round().astype(int))
        lesson = replace(lesson, revision=len(list(old.glob(f"{lesson.name}.*.json"))) + path.exists() + 1)
        file = _File(
            format=1,
            revision=lesson.revision,
            object=lesson.part.object if lesson.part else None,
            subpart=lesson.part.subpart.round(5).tolist() if lesson.part else [],
            ends_resting=bool(lesson.part and lesson.part.ends_resting),
            samples=np.c_[shown.times, shown.positions, shown.xyzw][kept].tolist(),
        )
        if path.exists():
            write_whole(old / f"{lesson.name}.{lesson.revision - 1}.json", path.read_bytes())
        write_whole(path, file.model_dump_json().encode())
        return lesson
