"""What perception hands on, and its two steps as interfaces."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tools.geometry.camera import Observation
from tools.geometry.pose import Mask

Box = tuple[int, int, int, int]  # left, top, right, bottom in pixels; right and bottom lie just outside


@dataclass(frozen=True, eq=False)
class Sighting:
    name: str
    mask: Mask  # (h, w); a finder's is rough, or just its box filled in
    score: float  # about 0 to 1
    or_maybe: tuple[str, ...] = ()  # other names, if it is in doubt: one person's jug is another's kettle

    @property
    def box(self) -> Box:
        return box_of(self.mask)


class Finder(Protocol):
    def find_all(self, view: Observation) -> list[Sighting]:
        """Everything that it can name, the surest first."""
        ...


class Outliner(Protocol):
    def outline(self, colour: np.ndarray, box: Box) -> Mask: ...


def box_of(mask: Mask) -> Box:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def square_around(box: Box, margin: float) -> Box:
    """A square with the same centre, larger than the box by the factor `margin`. It may pass the picture's edge."""
    side = round(max(box[2] - box[0], box[3] - box[1]) * margin)
    left, top = (box[0] + box[2] - side) // 2, (box[1] + box[3] - side) // 2
    return left, top, left + side, top + side
