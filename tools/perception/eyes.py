"""From colour, depth and a name to a mask and a box, or to nothing."""

import threading
from collections.abc import Callable
from dataclasses import replace

from tools.geometry.camera import Observation
from tools.geometry.cloud import near
from tools.perception import descriptor, outliner
from tools.perception.pretrained import model_folder
from tools.perception.descriptor import Describer
from tools.perception.finder import ExampleFinder, Examples
from tools.perception.outliner import SamOutliner
from tools.perception.sighting import Finder, Outliner, Sighting

_loading = threading.Lock()
_loaded: list["Eyes"] = []


class Eyes:
    def __init__(self, finder: Finder, outliner: Outliner) -> None:
        self.finder, self.outliner = finder, outliner

    def locate(self, view: Observation, name: str) -> Sighting | None:
        found = next((sighting for sighting in self.finder.find_all(view) if sighting.name == name), None)
        return self.outline(view, found) if found else None

    def outline(self, view: Observation, found: Sighting) -> Sighting:
        """The outliner's mask, checked against depth: it leaks onto the background, and drops thin levers."""
        mask = self.outliner.outline(view.colour, found.box)
        measured = mask & view.valid
        mask[measured] = near(view.points[measured], view.points[found.mask & view.valid], 0.015)
        return replace(found, mask=mask | found.mask)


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
