"""From a name to a mask in someone's own photo or frame, where rendered examples alone would mislead."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tools.geometry.camera import Observation
from tools.perception.choosing import choose
from tools.perception.detector import Detector
from tools.perception.eyes import Eyes
from tools.perception.sighting import Sighting, overlap
from tools.vocabulary import OBJECTS

CONVINCING = 0.55  # for the finder that learned from renderings
SIZES = {"mug": (0.03, 0.19), "jug": (0.13, 0.5)}  # m, of the longer side of its box
SURFACES = ("dining table", "sink", "bed", "bench", "chair", "couch")  # which things stand on or before

_loaded: list[Detector] = []


def find_in_frame(eyes: Eyes, view: Observation, name: str, which: Sequence[str], finder: str) -> Sighting | None:
    """Without depth, `view` has none that is valid."""
    detector, candidates = _detector(eyes.announce) if finder == "auto" else None, list[Sighting]()
    detected = detector.find_all(view.colour) if detector else []
    measured = finder in ("auto", "examples") and name in OBJECTS and view.valid.any()
    if measured:
        rivals = [each for each in detected if each.name not in (name, *SURFACES) and each.score > 0.9]
        candidates = [
            each
            for each in eyes.finder.find_all(view)
            if each.name == name
            and each.score > CONVINCING
            and (each.score > 0.75 or not any(overlap(each, rival) > 0.6 for rival in rivals))
        ]
    outline = eyes.outline if candidates else eyes.outline_box
    if not candidates and detector and detector.knows(name):
        candidates = [each for each in detected if _could_be(name, each, view)]
    elif not candidates and not measured and finder != "examples":
        candidates = eyes.ground(view, name, finder, [each for each in detected if each.name not in SURFACES])
    if which:  # a colour or a size can't be told from a box
        return choose(view, [outline(view, each) for each in candidates[:6]], which)
    return outline(view, replace(candidates[0], name=name)) if candidates else None


def _could_be(name: str, found: Sighting, view: Observation) -> bool:
    """A mug and a jug differ in size more than in looks."""
    (left, top, right, bottom), depths = found.box, view.depth[found.mask & view.valid]
    if name not in SIZES or not len(depths):
        return found.name == name
    size = max(right - left, bottom - top) * np.quantile(depths, 0.3) / view.intrinsics[0, 0]
    return name in (found.name, *found.or_maybe) and SIZES[name][0] < size < SIZES[name][1]


def without_depth(colour: np.ndarray) -> Observation:
    return Observation(colour, np.zeros(colour.shape[:2], np.float32), np.eye(3), np.eye(4))


def _detector(announce: Callable[[str], None]) -> Detector:
    if not _loaded:
        _loaded.append(Detector(announce))
    return _loaded[0]
