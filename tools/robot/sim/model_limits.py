"""How large a person's models may be. A few lines of MJCF can ask for gigabytes, so it is sized before it is read."""

import math
import re
import warnings
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path

from PIL import Image

from tools.errors import BadInput
from tools.input_files import check_file

MAX_XML_BYTES, MAX_ASSET_BYTES = 5_000_000, 200_000_000
MAX_ELEMENTS, MAX_DEPTH, MAX_FILES = 20_000, 100, 100  # of one model, with all that it includes and replicates
MAX_PIXELS = 100_000_000  # of its textures and height fields together
MAX_TRIANGLES = 1_000_000  # of one model
MAX_BODIES, MAX_GEOMS = 300, 10_000  # of a scene
SMALLEST, LARGEST = 0.005, 6.0  # m across


def check_count(count: float, most: int, things: str) -> None:
    if count > most:
        raise BadInput(f"it has over {most:,} {things}, which is the limit.")


def check_width(name: str, size: float, scale: float) -> None:
    if not size <= LARGEST:
        hint = f"If it is in millimetres, set scale = {scale / 1000:g}; if in centimetres, {scale / 100:g}."
        raise BadInput(f"{name} is about {size:.4g} m across. {hint}")
    if size < SMALLEST:
        raise BadInput(f"{name} is only {1000 * size:.2g} mm across. Check its scale.")


def check_mjcf(path: Path) -> None:
    census = _Census(path.parent)
    census.add_file(path, copies=1)
    census.check_assets()


class _Census:
    def __init__(self, folder: Path) -> None:
        self._folders, self._assets = {folder}, dict[str, list[str]]()
        self._elements = self._pixels = self._files = 0.0
        self._root = folder

    def add_file(self, path: Path, copies: float) -> None:
        check_file(path, MAX_XML_BYTES, "model")
        self._files += 1
        check_count(self._files, MAX_FILES, "files, or includes itself")
        self._folders.add(path.parent)
        _Tags(self, path.parent, copies).feed(path.read_text("utf-8", errors="replace"))

    def add_element(self, tag: str, keys: dict[str, str], folder: Path, copies: float) -> None:
        if tag in ("composite", "flexcomp", "flex"):
            raise BadInput(f"it has a <{tag}>, and only rigid bodies are simulated.")
        self._elements += copies
        check_count(self._elements, MAX_ELEMENTS, "elements")
        sides = [_number(keys.get(side, "1")) for side in ("width", "height", "nrow", "ncol")]
        if tag in ("texture", "hfield"):
            self._add_pixels(math.prod(sides) if "height" in keys or tag == "hfield" else 6 * sides[0] ** 2)
        elif tag == "mesh" and "builtin" in keys:
            fineness = max(map(_number, keys.get("params", "").split()[:2]), default=0)
            check_count(2 * fineness**2, MAX_TRIANGLES, "triangles")
        elif tag == "size":
            check_count(
                max((_number(keys[key]) for key in keys if key.startswith(("nuser", "nkey"))), default=0),
                1000,
                "in its <size>",
            )
        for key, name in ((key, name.replace("\\", "/")) for key, name in keys.items()):
            if key in ("meshdir", "texturedir", "assetdir"):
                self._folders.add(folder / name)
            elif key == "file" and tag in ("include", "model"):
                places = [folder / name, self._root / name]
                self.add_file(next(filter(Path.exists, places), places[0]), copies)
            elif key.startswith("file"):
                self._assets.setdefault(tag, []).append(name)

    def check_assets(self) -> None:
        """One that is missing or unreadable is left for MuJoCo to name."""
        for tag, name in ((tag, name) for tag, names in self._assets.items() for name in names):
            for path in filter(Path.exists, {folder / name for folder in self._folders}):
                check_file(path, MAX_ASSET_BYTES, tag)
                if tag in ("texture", "hfield"):
                    self._add_pixels(_pixels_in(path))

    def _add_pixels(self, count: float) -> None:
        self._pixels += count
        check_count(self._pixels, MAX_PIXELS, "pixels of textures and height fields")


class _Tags(HTMLParser):
    """An XML parser would refuse files that MuJoCo takes, such as those with `--` in a comment."""

    def __init__(self, census: _Census, folder: Path, copies: float) -> None:
        super().__init__()
        self._census, self._folder, self._copies = census, folder, [copies]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        keys = {key: value or "" for key, value in attrs}
        self._census.add_element(tag, keys, self._folder, self._copies[-1])
        self._copies.append(self._copies[-1] * (_number(keys.get("count", "1")) if tag == "replicate" else 1))
        check_count(self._copies[-1], MAX_ELEMENTS, "elements")
        check_count(len(self._copies), MAX_DEPTH, "levels of elements")

    def handle_endtag(self, tag: str) -> None:
        self._copies = self._copies[:-1] or self._copies


def _number(text: str) -> float:
    """What is no number counts as 1, and is left for MuJoCo to name."""
    found = re.search(r"\d+(\.\d*)?(e\+?\d+)?", text, re.IGNORECASE)
    return min(max(float(found[0]), 1), 1e12) if found else 1


def _pixels_in(path: Path) -> float:
    with suppress(OSError, ValueError), warnings.catch_warnings(action="ignore"):
        try:
            with Image.open(path, formats=["PNG"]) as image:
                return image.width * image.height
        except Image.DecompressionBombError:
            return math.inf
    return 0
