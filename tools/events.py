"""What long work tells whoever is watching."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from tools.geometry.pose import Mask

Result = dict[str, Any]  # of a tool: plain JSON values


@dataclass(frozen=True)
class Status:
    text: str


@dataclass(frozen=True)
class Writing(Status):
    """A chat model's answer so far. The reply may differ."""


@dataclass(frozen=True)
class Picture:
    name: str  # view, mask, heat_map, part, replay or change
    caption: str
    image: Image.Image
    mask: Mask | None = field(default=None, compare=False)  # of the object found, in the fixed camera's pixels


@dataclass(frozen=True)
class Attempted:
    number: int
    limit: int
    progress: float
    success: bool
    note: str

    def __str__(self) -> str:
        return f"Attempt {self.number}: {self.note}. Progress {self.progress:.0%}."


Event = Status | Picture | Attempted
Listener = Callable[[Event], None]
