"""Names that the person has given by a click, each a JSON file under `home`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError
from scipy.spatial import KDTree

from tools.errors import BadInput
from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample, in_box, near, thin_out
from tools.geometry.pose import Array, Mask, unit
from tools.perception.descriptor import Descriptions
from tools.perception.finder import Regions
from tools.perception.sighting import Sighting, overlap, without_overlaps
from tools.storage import write_whole
from tools.vocabulary import object_named, plain

SAME = 0.3  # of likeness: from here on it is the same object
SAMPLES, UNMOVED = 2000, 0.9  # points of its surface; and the share of them that must still be there
HUE_WIDTH, SIZE_WIDTH = 0.05, 0.45


class _View(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    look: Annotated[list[float], Field(min_length=384, max_length=384)]
    size: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    hue: tuple[float, float, float]
    surface: list[tuple[float, float, float]] = []  # samples of it in the world, where it stood


class _File(BaseModel):
    format: Literal[1] = 1
    views: Annotated[list[_View], Field(min_length=1)]


class Names:
    def __init__(self, home: Path) -> None:
        self._folder = home / "names"

    def all(self) -> list[str]:
        return sorted(plain(path.stem) for path in self._folder.glob("*.json"))

    def files(self) -> dict[str, str]:
        """Their text by their path in the home, for another home."""
        return {
            self._path(name).relative_to(self._folder.parent).as_posix(): _File(
                views=self._load(name)
            ).model_dump_json()
            for name in self.all()
        }

    def add(self, name: str, view: Observation, mask: Mask, described: Descriptions) -> None:
        """One more view of it."""
        points = view.points[mask & view.valid]
        seen = _View(
            look=described.looks[0].round(4).tolist(),
            size=(described.sizes[0] + 1e-4).tolist(),
            hue=_hue(view, mask).tolist(),
            surface=points[KDTree(points).query(thin_out(downsample(points, 0.003), SAMPLES))[1]].round(4).tolist(),
        )
        earlier = self._load(name) if name in self.all() else []
        write_whole(self._path(name), _File(views=[*earlier, seen]).model_dump_json().encode())

    def find(
        self, name: str, view: Observation, regions: Callable[[], Regions], rivals: bool = False
    ) -> list[Sighting]:
        """The surest first. Only its place tells one of a row of like doors or knobs from the others.

        So what stands unmoved where it was last clicked is the only one, unless its `rivals` are asked for too.
        """
        if name not in self.all():
            return []
        there = next(iter(self.in_place(name, view)), None)
        if there and there.score > UNMOVED and not rivals:
            return [there]
        alike = self._alike(name, view, regions())
        if not there:
            return alike
        same = [each for each in alike if overlap(each, there) > 0.6][:1] or [there]
        return without_overlaps([*same, *alike]) if rivals else same

    def in_place(self, name: str, view: Observation) -> list[Sighting]:
        """Itself, if it is more or less where it was last clicked."""
        there = _in_place(name, view, self._load(name)[-1]) if name in self.all() else None
        return [there] if there else []

    def _alike(self, name: str, view: Observation, regions: Regions) -> list[Sighting]:
        """From another side its outline differs, but hardly its colour, height or length."""
        if not regions.masks:
            return []
        hues, sizes = np.array([_hue(view, mask) for mask in regions.masks]), regions.descriptions.sizes
        likeness = np.zeros(len(hues))
        for known in self._load(name):
            stretch = (np.log(sizes + 0.02) - np.log(np.add(known.size, 0.02))) * (1.5, 1, 0.6) / SIZE_WIDTH
            apart = np.sum(stretch**2, axis=1) + np.sum((hues - known.hue) ** 2, axis=1) / HUE_WIDTH**2
            likeness = np.maximum(likeness, np.exp(-apart) * (regions.descriptions.looks @ unit(known.look)))
        return without_overlaps(
            [Sighting(name, regions.masks[i], float(likeness[i])) for i in np.argsort(-likeness) if likeness[i] > SAME]
        )

    def _path(self, name: str) -> Path:
        return self._folder / f"{name.replace(' ', '_')}.json"

    def _load(self, name: str) -> list[_View]:
        try:
            return _File.model_validate_json(self._path(name).read_bytes()).views
        except (OSError, ValidationError) as error:
            raise BadInput(
                f"{self._path(name)} is damaged, or from a newer Affordant. Delete it, or upgrade."
            ) from error


def object_name(words: str) -> str:
    """A known object's own name, or else the words themselves if they can be a name."""
    name = object_named(words) or plain(words.replace("-", " "))
    if not re.fullmatch(r"[^\W_][\w ]{0,39}", name) or len(name.split()) > 3:
        raise BadInput(f"An object's name has up to three words of letters and digits, unlike {words[:60]!r}.")
    return name


def _in_place(name: str, view: Observation, known: _View) -> Sighting | None:
    """What is seen where it stood. The score is the share of its unhidden surface that is still there."""
    if len(surface := np.array(known.surface)) < 2:
        return None
    behind = view.behind_surface(surface)
    there, gone = np.mean(np.abs(behind) < 0.006), np.mean(behind <= -0.006)
    if there < 0.3 or there < gone:
        return None
    spacing = 2 * np.median(KDTree(surface).query(surface, 2)[0][:, 1])
    mask = view.valid & in_box(view.points, surface.min(axis=0) - spacing / 2, surface.max(axis=0) + spacing / 2)
    mask[mask] = near(view.points[mask], surface, spacing)
    same_colour = mask.any() and np.linalg.norm(_hue(view, mask) - known.hue) < HUE_WIDTH
    return Sighting(name, mask, float(there / (there + gone))) if same_colour else None


def _hue(view: Observation, mask: Mask) -> Array:
    colour = view.colour[mask].mean(axis=0) + 12
    return colour / colour.sum()
