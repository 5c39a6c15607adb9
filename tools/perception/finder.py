"""Names proposed regions by their likeness to example views."""

from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.ndimage import binary_dilation, binary_fill_holes, label

from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask
from tools.perception.coarse import Coarse
from tools.perception.descriptor import Describer, Descriptions
from tools.perception.examples import Examples
from tools.perception.pixels import normals
from tools.perception.regions import propose_regions, whole_faucet
from tools.perception.screen import kind_of, shape_of
from tools.perception.sighting import Sighting, box_overlap
from tools.vocabulary import FITTINGS

FOUND, SURE, MAYBE = 0.33, 0.7, 0.2
PLAUSIBLE, LIKELY = 0.02, 0.2  # by the screen: below the first a region is dropped, below the second marked down
MOST_LOOKED_AT = 24


class Regions:
    """What a frame was cut into. Full-size masks and descriptions of them all are made only if asked for."""

    def __init__(self, view: Observation, describer: Describer) -> None:
        self.view, self._describer, self._coarse = view, describer, Coarse(view)
        self._normal = normal = normals(self._coarse.view)
        self._rough = propose_regions(self._coarse.view, normal)
        self.shapes = np.array([shape_of(self._coarse.view, normal, region) for region in self._rough])

    def mask(self, index: int) -> Mask:
        return self._coarse.refine(self._rough[index])

    def completed(self, faucet: Sighting, others: list[Sighting]) -> Sighting:
        coarse = self._coarse
        taken = np.any([np.zeros_like(coarse.view.valid), *(coarse.reduce(each.mask) for each in others)], axis=0)
        whole = whole_faucet(coarse.view, self._normal, coarse.reduce(faucet.mask), taken)
        return replace(faucet, mask=coarse.refine(whole))

    @cached_property
    def masks(self) -> list[Mask]:
        return list(map(self._coarse.refine, self._rough))

    @cached_property
    def descriptions(self) -> Descriptions:
        return self._describer.describe(self.view, self.masks)

    def are_of(self, view: Observation) -> bool:
        ours = self.view
        same_place = np.array_equal(ours.T_world_camera, view.T_world_camera)
        return same_place and np.array_equal(ours.colour, view.colour) and np.mean(ours.valid != view.valid) < 0.002


class ExampleFinder:
    def __init__(self, describer: Describer, examples: Examples) -> None:
        self.describer, self._examples = describer, examples
        self._last: Regions | None = None
        self._named: tuple[Regions, list[Sighting]] | None = None

    def regions_of(self, view: Observation) -> Regions:
        """A second question about the same frame is answered at once."""
        if not ((regions := self._last) and regions.are_of(view)):
            regions = self._last = Regions(view, self.describer)
        return regions

    def find_all(self, view: Observation) -> list[Sighting]:
        """Everything that it can name, the surest first."""
        regions = self.regions_of(view)
        if not ((named := self._named) and named[0] is regions):
            found = self._name(*self._score(regions)) if len(regions.shapes) else []
            others = [each for each in found if each.name != "faucet" and each.score > SURE]
            found = [regions.completed(each, others) if each.name == "faucet" else each for each in found]
            named = self._named = regions, found
        return list(named[1])

    def _score(self, regions: Regions) -> tuple[list[Mask], Array]:
        """The regions whose shape makes them worth a look, and (n, names) how well each name fits them."""
        chances = self._examples.screen.chances(regions.shapes)
        best = chances.max(axis=1)
        kept = [i for i in np.argsort(-best)[:MOST_LOOKED_AT] if best[i] > PLAUSIBLE]
        masks = list(map(regions.mask, kept))
        names, looks = self._examples.names, self._examples.predict(self.describer.describe(regions.view, masks))
        shapes, fitting = chances[kept][:, list(map(kind_of, names))], np.isin(names, list(FITTINGS))
        # Shape knows a faucet or a front when it sees one. Of a loose thing it knows only that it is whole.
        both = np.minimum(np.sqrt(looks.clip(min=0) * shapes), looks + 0.1)
        return masks, np.where(fitting, both, looks * (shapes / LIKELY).clip(max=1) ** 0.25)

    def _name(self, regions: list[Mask], scores: Array) -> list[Sighting]:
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
    return np.count_nonzero(whole.mask & part.mask) / np.count_nonzero(part.mask)
