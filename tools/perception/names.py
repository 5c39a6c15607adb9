"""Names that the person has given by a click, each a JSON file under `home`."""

import re
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from tools.errors import BadInput
from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask, unit
from tools.perception.finder import Regions
from tools.perception.sighting import Sighting, without_overlaps
from tools.storage import write_whole
from tools.vocabulary import object_named, plain

SAME = 0.3  # of likeness: from here on it is the same object
HUE_WIDTH, SIZE_WIDTH = 0.05, 0.45


class _View(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    look: Annotated[list[float], Field(min_length=384, max_length=384)]
    size: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    hue: tuple[float, float, float]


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

    def add(self, name: str, view: Observation, regions: Regions, index: int) -> None:
        """One more view of it: region `index` of the frame."""
        seen = _View(
            look=regions.descriptions.looks[index].round(4).tolist(),
            size=(regions.descriptions.sizes[index] + 1e-4).tolist(),
            hue=_hue(view, regions.masks[index]).tolist(),
        )
        earlier = self._load(name) if name in self.all() else []
        write_whole(self._path(name), _File(views=[*earlier, seen]).model_dump_json().encode())

    def find(self, name: str, view: Observation, regions: Regions) -> list[Sighting]:
        """From another side its outline differs, but hardly its colour, height or length."""
        if name not in self.all() or not regions.masks:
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


def _hue(view: Observation, mask: Mask) -> Array:
    colour = view.colour[mask].mean(axis=0) + 12
    return colour / colour.sum()
