"""From colour, depth and a name to a mask and a box, or to nothing."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from tools.errors import UnknownName
from tools.geometry.camera import Observation
from tools.geometry.cloud import in_box, near, strays
from tools.geometry.pose import Array
from tools.perception import descriptor, outliner
from tools.perception.choosing import choose
from tools.perception.descriptor import Describer
from tools.perception.examples import Examples
from tools.perception.finder import SURE, ExampleFinder
from tools.perception.open_vocabulary import Grounder, GroundingDino, LangSam
from tools.perception.outliner import SamOutliner
from tools.perception.pretrained import model_folder
from tools.perception.sighting import Outliner, Sighting, box_overlap
from tools.vocabulary import POURERS

FINDERS = ("auto", "examples", "grounding-dino", "lang-sam")

HOLES = 0.02  # of the pixels around an object

_loading = threading.Lock()
_loaded: list["Eyes"] = []


class Eyes:
    def __init__(self, finder: ExampleFinder, outliner: Callable[[], Outliner]) -> None:
        self.finder, self._load_outliner = finder, outliner
        self.announce: Callable[[str], None] = lambda text: None
        self.grounders: dict[str, Grounder] = {}  # by the finder's name, loaded on first use

    @cached_property
    def outliner(self) -> Outliner:
        return self._load_outliner()

    def locate(
        self,
        view: Observation,
        name: str,
        last_seen: Array | None = None,
        stays_put: bool = True,
        which: Sequence[str] = (),
        instead: Sequence[Sighting] | None = None,
    ) -> Sighting | None:
        """`last_seen` (n, 3) is where the object of that name was. While it is still there, it is the one meant.

        That also holds when it no longer looks the part, as a cabinet with its door open may not. Unless it
        `stays_put`, it may have been nudged or another put in its place, so the finder is asked first. Words in `which`
        choose anew. Sightings given `instead` take the place of the finder's.
        """
        there = None if last_seen is None or which else _still_there(view, name, last_seen, 0.1 if stays_put else 0.25)
        found = there
        if not (there and stays_put):
            seen = self.finder.find_all(view) if instead is None else instead
            named = [each for each in seen if each.name == name]
            if name in POURERS and not (named or there):
                named = [replace(each, name=name) for each in seen if name in each.or_maybe and each.name in POURERS]
            same = [each for each in named if there and (each.mask & there.mask).any()]
            if stays_put and last_seen is not None and not which:  # its open door may hide most of what was seen
                same = [each for each in named if near(view.points[each.mask][::20], last_seen, 0.03).any()]
            found = same[0] if same else choose(view, named, which) or there
        return self.outline(view, found) if found else None

    def ground(self, view: Observation, name: str, finder: str, known: Sequence[Sighting] = ()) -> list[Sighting]:
        """Boxes from an open-vocabulary model, without those on what is `known` for sure to be something else."""
        kind = "lang-sam" if finder == "lang-sam" else "grounding-dino"
        if kind not in self.grounders:
            self.grounders[kind] = (LangSam if kind == "lang-sam" else GroundingDino)(self.announce)
        sure = [each for each in known if each.score > SURE and each.name != name]
        return [
            box
            for box in self.grounders[kind].find(view.colour, name)
            if not any(min(box_overlap(box, each)) > 0.6 for each in sure)
        ]

    def outline_box(self, view: Observation, found: Sighting) -> Sighting:
        mask = self.outliner.outline(view.colour, found.box) & found.mask
        return replace(found, mask=mask) if mask.any() else found

    def outline(self, view: Observation, found: Sighting) -> Sighting:
        """The outliner's mask, checked against depth: it leaks onto the background, and drops thin levers.

        Where depth has no holes, it draws a better outline than colour does, and the outliner is not run.
        """
        found = _without_spill(view, found)
        left, top, right, bottom = found.box
        if view.valid[max(top - 8, 0) : bottom + 8, max(left - 8, 0) : right + 8].mean() > 1 - HOLES:
            return found
        mask = self.outliner.outline(view.colour, found.box)
        measured = mask & view.valid
        mask[measured] = near(view.points[measured], view.points[found.mask & view.valid], 0.015)
        return replace(found, mask=mask | found.mask)


def check_finder(finder: str) -> None:
    if finder not in FINDERS:
        raise UnknownName("finder", finder, FINDERS)


def _without_spill(view: Observation, found: Sighting) -> Sighting:
    mask, measured = found.mask.copy(), found.mask & view.valid
    if measured.any():
        mask[measured] = ~strays(view.points[measured])
    return replace(found, mask=mask)


def _still_there(view: Observation, name: str, last_seen: Array, share: float) -> Sighting | None:
    mask = view.valid & in_box(view.points, last_seen.min(axis=0), last_seen.max(axis=0))
    mask[mask] = near(view.points[mask], last_seen, 0.003)
    return Sighting(name, mask, 1.0) if near(last_seen[::10], view.points[mask], 0.004).mean() > share else None


def download_models(announce: Callable[[str], None]) -> None:
    for name in (descriptor.MODEL, outliner.MODEL):
        model_folder(name, announce)


def default_eyes(announce: Callable[[str], None]) -> Eyes:
    """The pretrained pair, loaded once for the whole process."""
    with _loading:
        if not _loaded:
            announce("Loading the vision models")
            finder = ExampleFinder(Describer(announce), Examples.load())
            _loaded.append(Eyes(finder, lambda: SamOutliner(_loaded[0].announce)))
        _loaded[0].announce = announce
        return _loaded[0]
