"""Names proposed regions by their likeness to example views."""

from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.linalg import solve
from scipy.ndimage import binary_dilation, binary_fill_holes, label
from scipy.spatial.distance import cdist

from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask, unit
from tools.perception.descriptor import Describer, Descriptions
from tools.perception.regions import propose_regions
from tools.perception.sighting import Sighting, box_overlap
from tools.vocabulary import FITTINGS

EXAMPLES_FILE = Path(__file__).with_name("examples.npz")
LOOK_WIDTH, SIZE_WIDTH, RIDGE = 0.8, 2.0, 0.05
FOUND, SURE, MAYBE = 0.33, 0.7, 0.1


@dataclass(frozen=True, eq=False)
class Examples:
    """Regions of generated scenes. Most are no whole object, which teaches what to reject."""

    names: list[str]
    descriptions: Descriptions
    weights: Array  # (n, names) of the kernel ridge regression, which takes seconds to solve and so is stored

    @classmethod
    def fit(cls, names: list[str], descriptions: Descriptions, fits: Array) -> "Examples":
        """`fits` (n, names) runs from 0 to 1: how nearly each region is one whole object of that name."""
        stored = Descriptions(unit(_quantise(descriptions.looks)), descriptions.sizes)
        return cls(names, stored, solve(_kernel(stored, stored) + RIDGE * np.eye(len(fits)), fits, assume_a="pos"))

    @classmethod
    def load(cls, path: Path = EXAMPLES_FILE) -> "Examples":
        with np.load(path) as file:
            return cls(file["names"].tolist(), Descriptions(unit(file["looks"]), file["sizes"]), file["weights"])

    def save(self, path: Path = EXAMPLES_FILE) -> None:
        looks, sizes = _quantise(self.descriptions.looks), np.float32(self.descriptions.sizes)
        np.savez_compressed(path, names=self.names, looks=looks, sizes=sizes, weights=np.float32(self.weights))

    def predict(self, regions: Descriptions) -> Array:
        """(n, names) by kernel ridge regression, which falls to 0 for anything unlike every example."""
        return _kernel(regions, self.descriptions) @ self.weights


def _quantise(looks: Array) -> np.ndarray:
    return np.rint(looks / np.abs(looks).max(axis=1, keepdims=True) * 127).astype(np.int8)


def _kernel(a: Descriptions, b: Descriptions) -> Array:
    """k = exp(-|look_a - look_b|^2 / LOOK_WIDTH - |log size_a - log size_b|^2 / SIZE_WIDTH)"""
    sizes = cdist(np.log(a.sizes + 0.03), np.log(b.sizes + 0.03), "sqeuclidean")
    return np.exp(-(2 - 2 * a.looks @ b.looks.T) / LOOK_WIDTH - sizes / SIZE_WIDTH)


@dataclass(frozen=True, eq=False)
class Regions:
    """What a frame was cut into."""

    view: Observation
    masks: list[Mask]
    descriptions: Descriptions

    def are_of(self, view: Observation) -> bool:
        ours = self.view
        same_place = np.array_equal(ours.T_world_camera, view.T_world_camera)
        return same_place and np.array_equal(ours.colour, view.colour) and np.mean(ours.valid != view.valid) < 0.002


class ExampleFinder:
    def __init__(self, describer: Describer, examples: Examples) -> None:
        self._describer, self._examples = describer, examples
        self._last: Regions | None = None
        self._named: tuple[Regions, list[Sighting]] | None = None

    def regions_of(self, view: Observation) -> Regions:
        """A second question about the same frame is answered at once."""
        if not ((regions := self._last) and regions.are_of(view)):
            masks, nothing = propose_regions(view), Descriptions(np.zeros((0, 0)), np.zeros((0, 3)))
            regions = self._last = Regions(view, masks, self._describer.describe(view, masks) if masks else nothing)
        return regions

    def find_all(self, view: Observation) -> list[Sighting]:
        """Everything that it can name, the surest first."""
        regions = self.regions_of(view)
        if not ((named := self._named) and named[0] is regions):
            named = self._named = regions, self._name(regions.masks, regions.descriptions) if regions.masks else []
        return list(named[1])

    def _name(self, regions: list[Mask], descriptions: Descriptions) -> list[Sighting]:
        scores = self._examples.predict(descriptions)
        names = self._examples.names
        named = [
            Sighting(
                names[row.argmax()],
                region,
                float(min(row.max(), 1)),
                tuple(compress(names, (row > MAYBE) & (row.max() < SURE))),
            )
            for region, row in zip(regions, scores, strict=True)
            if row.max() > FOUND
        ]
        found: list[Sighting] = []
        for sighting in sorted(named, key=lambda sighting: -sighting.score):
            if not any(_same_thing(sighting, earlier) for earlier in found):
                # A missing handle costs more than a little extra, so a fuller region wins if it is nearly as good.
                fuller = [
                    other
                    for other in named
                    if other.name == sighting.name
                    and other.score > sighting.score - 0.2
                    and _share_inside(sighting, other) > 0.9
                    and _share_inside(other, sighting) > 0.55
                ]
                best = max(fuller, key=lambda other: other.mask.sum())
                found.append(best if best.name in FITTINGS else _in_one_piece(best))
        return found


def _in_one_piece(sighting: Sighting) -> Sighting:
    """Only a fitting comes in separate parts. The floor of a dish lies so low that it was taken for the table."""
    left, top, right, bottom = sighting.box
    mask = sighting.mask.copy()
    boxed = mask[top:bottom, left:right]
    pieces = label(binary_dilation(boxed, iterations=4))[0]
    boxed &= pieces == np.bincount(pieces[boxed]).argmax()
    if sighting.name in ("bowl", "plate"):
        boxed |= binary_fill_holes(boxed)
    return replace(sighting, mask=mask)


def _same_thing(a: Sighting, b: Sighting) -> bool:
    """A tap may stand on something with another name, but not on another tap."""
    if a.name == b.name and a.name in FITTINGS and max(box_overlap(a, b)) > 0.4:  # a front, and the chest around it
        return True
    shares = _share_inside(a, b), _share_inside(b, a)
    return (
        max(shares) > 0.3 if a.name == b.name else min(shares) > 0.3 or (shares[0] > 0.7 and a.score < b.score - 0.35)
    )


def _share_inside(part: Sighting, whole: Sighting) -> float:
    return float(whole.mask[part.mask].mean())
