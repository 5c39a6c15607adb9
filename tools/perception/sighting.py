"""What perception hands on, and its two steps as interfaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from tools.errors import BadInput
from tools.geometry.pose import Mask

Box = tuple[int, int, int, int]  # left, top, right, bottom in pixels; right and bottom lie just outside


@dataclass(frozen=True, eq=False)
class Sighting:
    name: str
    mask: Mask  # (h, w); a finder's is rough, or just its box filled in
    score: float  # about 0 to 1
    or_maybe: tuple[str, ...] = ()  # other names, if it is in doubt: one person's jug is another's kettle

    @cached_property
    def box(self) -> Box:
        return box_of(self.mask)


class Outliner(Protocol):
    def outline(self, colour: np.ndarray, box: Box) -> Mask: ...

    def around(self, colour: np.ndarray, pixel: np.ndarray) -> list[Mask]:
        """What a click could mean, the likeliest first."""
        ...


def overlap(a: Sighting, b: Sighting) -> float:
    """The share of the smaller that lies in the larger."""
    return float((a.mask & b.mask).sum() / max(min(a.mask.sum(), b.mask.sum()), 1))


def box_overlap(a: Sighting, b: Sighting) -> tuple[float, float]:
    """The share of each one's box that lies in the other's."""
    first, second = np.reshape(a.box, (2, 2)), np.reshape(b.box, (2, 2))
    shared = np.prod((np.minimum(first[1], second[1]) - np.maximum(first[0], second[0])).clip(min=0))
    return float(shared / np.prod(first[1] - first[0])), float(shared / np.prod(second[1] - second[0]))


def without_overlaps(sightings: list[Sighting]) -> list[Sighting]:
    kept: list[Sighting] = []
    for sighting in sightings:
        kept += [] if any(overlap(sighting, earlier) > 0.6 for earlier in kept) else [sighting]
    return kept


def boxed(name: str, score: float, box: np.ndarray, shape: tuple[int, ...]) -> Sighting:
    """From a detector's box: its centre, width and height, as shares of the picture."""
    size = np.array(shape[1::-1])
    low = np.rint((box[:2] - box[2:] / 2) * size).clip(0, size - 1).astype(int)
    high = np.rint((box[:2] + box[2:] / 2) * size).clip(low + 1, size).astype(int)
    mask = np.zeros(shape[:2], bool)
    mask[low[1] : high[1], low[0] : high[0]] = True
    return Sighting(name, mask, score)


def check_click(click: Sequence[float] | None, size: Sequence[int]) -> None:
    """`size` is the picture's width and height."""
    if click and not np.all((np.array(click) >= 0) & (np.array(click) < size)):
        raise BadInput(f"The click {list(click)} is outside the picture, of {size[0]} x {size[1]}.")


def box_of(mask: Mask) -> Box:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def square_around(box: Box, margin: float) -> Box:
    """A square with the same centre, larger than the box by the factor `margin`. It may pass the picture's edge."""
    side = round(max(box[2] - box[0], box[3] - box[1]) * margin)
    left, top = (box[0] + box[2] - side) // 2, (box[1] + box[3] - side) // 2
    return left, top, left + side, top + side
