"""Picks the one that is meant among several of a name: by left, right, nearest, largest or a colour."""

import colorsys
from collections.abc import Callable, Sequence

import numpy as np

from tools.errors import GaveUp
from tools.geometry.camera import Observation
from tools.perception.sighting import Sighting
from tools.vocabulary import COLOURS, HUES

RIVAL = 0.7  # a second sighting this sure, and nearly as sure as the first, is a second object


class Ambiguous(GaveUp):
    def __init__(self, name: str, count: int) -> None:
        super().__init__(
            f"I see {count} that could be the {name}. Which one: left, right, nearest, largest, or what colour"
        )
        self.name = name


def choose(view: Observation, sightings: Sequence[Sighting], which: Sequence[str]) -> Sighting | None:
    """`sightings` come surest first. Raises `Ambiguous` if `which` leaves two equal matches."""
    left = [each for each in sightings if all(word in colours_of(view, each) for word in which if word in COLOURS)]
    left = [each for each in left if each.score > left[0].score - 0.3]
    for word in (word for word in which if word in _MEASURES and left):
        return max(left, key=lambda each: _MEASURES[word](view, each))
    if len(rivals := [each for each in left if each.score > RIVAL]) > 1:
        raise Ambiguous(" ".join([*which, rivals[0].name]), len(rivals))
    return next(iter(left), None)


def colours_of(view: Observation, sighting: Sighting) -> set[str]:
    """What people might call its colour. They disagree near a boundary, so both names count there."""
    hue, saturation, value = colorsys.rgb_to_hsv(*np.median(view.colour[sighting.mask], axis=0) / 255)
    names = {name for name, (low, high) in HUES.items() if saturation > 0.09 and (360 * hue - low) % 360 <= high - low}
    names |= {"pink"} if "red" in names and saturation < 0.55 else set()
    names |= {"brown"} if names & {"orange", "red"} and value < 0.6 else set()
    if saturation < 0.2 or value < 0.2:
        names |= {
            name for name, fits in (("black", value < 0.3), ("grey", 0.2 < value < 0.8), ("white", value > 0.6)) if fits
        }
    return names


def _distance(view: Observation, sighting: Sighting) -> float:
    """From the origin, along the table. With no depth, what is lower in the picture is nearer."""
    points = view.points[sighting.mask & view.valid]
    return (
        float(np.linalg.norm(np.median(points[:, :2], axis=0)))
        if len(points)
        else float(len(view.depth) - sighting.box[3])
    )


def _area(view: Observation, sighting: Sighting) -> float:
    depths = view.depth[sighting.mask & view.valid]
    return float(sighting.mask.sum() * (np.median(depths) ** 2 if len(depths) else 1))


_MEASURES: dict[str, Callable[[Observation, Sighting], float]] = {
    "left": lambda _, each: -each.box[0] - each.box[2],
    "right": lambda _, each: each.box[0] + each.box[2],
    "nearest": lambda view, each: -_distance(view, each),
    "furthest": _distance,
    "largest": _area,
    "smallest": lambda view, each: -_area(view, each),
}
