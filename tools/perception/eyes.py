"""From colour, depth and a name to a mask and a box, or to nothing."""

import threading
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tools.geometry.camera import Observation
from tools.geometry.cloud import near
from tools.geometry.pose import Array
from tools.perception import descriptor, outliner
from tools.perception.descriptor import Describer
from tools.perception.finder import ExampleFinder, Examples
from tools.perception.outliner import SamOutliner
from tools.perception.pretrained import model_folder
from tools.perception.sighting import Finder, Outliner, Sighting
from tools.vocabulary import POURERS

_loading = threading.Lock()
_loaded: list["Eyes"] = []


class Eyes:
    def __init__(self, finder: Finder, outliner: Outliner) -> None:
        self.finder, self.outliner = finder, outliner

    def locate(
        self, view: Observation, name: str, last_seen: Array | None = None, stays_put: bool = True
    ) -> Sighting | None:
        """`last_seen` (n, 3) is where the object of that name was. While it is still there, it is the one meant.

        That also holds when it no longer looks the part, as a cabinet with its door open may not. Unless it
        `stays_put`, it may have been nudged or another put in its place, so the finder is asked first.
        """
        there = None if last_seen is None else _still_there(view, name, last_seen, 0.1 if stays_put else 0.25)
        found = there
        if not (there and stays_put):
            seen = self.finder.find_all(view)
            named = [each for each in seen if each.name == name]
            if name in POURERS and not (named or there):
                named = [replace(each, name=name) for each in seen if name in each.or_maybe and each.name in POURERS]
            found = max(named, key=lambda each: bool(there and (each.mask & there.mask).any()), default=there)
        return self.outline(view, found) if found else None

    def outline(self, view: Observation, found: Sighting) -> Sighting:
        """The outliner's mask, checked against depth: it leaks onto the background, and drops thin levers."""
        mask = self.outliner.outline(view.colour, found.box)
        measured = mask & view.valid
        mask[measured] = near(view.points[measured], view.points[found.mask & view.valid], 0.015)
        return replace(found, mask=mask | found.mask)


def _still_there(view: Observation, name: str, last_seen: Array, share: float) -> Sighting | None:
    mask = view.valid & np.all((view.points > last_seen.min(axis=0)) & (view.points < last_seen.max(axis=0)), axis=-1)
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
            _loaded.append(Eyes(ExampleFinder(Describer(announce), Examples.load()), SamOutliner(announce)))
        return _loaded[0]
