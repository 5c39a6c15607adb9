"""Reads pictures as phones and cameras save them, and writes ours."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from tools.errors import BadInput
from tools.input_files import check_file, expanded
from tools.storage import replacing

MAX_PIXELS, MAX_BYTES = 64_000_000, 50_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "HEIF", "AVIF")
MAX_POINTS, MAX_FIELDS = 5_000_000, 1000  # of a cloud
SMALLEST = 32  # px
NARROWEST = 10  # the long side over the short one

logging.getLogger("PIL").addHandler(logging.NullHandler())  # or it prints what our error then says

Photo = str | Path | Image.Image


def read_photo(photo: Photo) -> Image.Image:
    """Upright, in RGB, and with none of its metadata."""
    name = "The picture" if isinstance(photo, Image.Image) else Path(photo).name
    with decoding(name):
        image = photo if isinstance(photo, Image.Image) else open_image(Path(photo))
        if min(image.size) < SMALLEST or image.width * image.height > MAX_PIXELS:
            raise BadInput(
                f"{name} is {image.width} x {image.height}; the limits are {SMALLEST} a side and {MAX_PIXELS:,} pixels."
            )
        if max(image.size) > NARROWEST * min(image.size):
            raise BadInput(
                f"{name} is {image.width} x {image.height}; a side may be {NARROWEST} times the other at most."
            )
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith("I"):  # 16 bits of grey, which a conversion would clip
            grey = np.asarray(upright, float)
            upright = Image.fromarray((255 * grey / max(np.quantile(grey, 0.99), 1)).clip(0, 255).astype(np.uint8))
        on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
    return Image.frombytes("RGB", on_white.size, on_white.convert("RGB").tobytes())


@contextmanager
def decoding(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of odd metadata, and of sizes that we refuse ourselves
            yield
    except BadInput:
        raise
    except Image.DecompressionBombError as error:
        raise BadInput(f"{name} has over {MAX_PIXELS:,} pixels.") from error
    except UnidentifiedImageError as error:
        raise BadInput(f"{name} is no picture that I can read: {', '.join(FORMATS)}.") from error
    except Exception as error:  # each format's decoder fails in its own way
        raise BadInput(f"{name} is damaged: {error}.") from error


def open_image(path: Path) -> Image.Image:
    """Only its header is read, so that its size can be checked first."""
    from pillow_heif import register_heif_opener

    register_heif_opener()
    check_file(path := expanded(path), MAX_BYTES, "picture")
    if path.suffix.lower() == ".pcd":
        return _colours_of_cloud(path)
    with decoding(path.name):
        return Image.open(path, formats=FORMATS)


def save_picture(image: Image.Image, path: Path, **options: Any) -> None:
    if Image.registered_extensions().get(path.suffix.lower()) not in Image.SAVE:
        raise BadInput(f"Can't write {path}: its ending names no format. Try .png.")
    with replacing(path) as draft:
        image.save(draft, **options)


def _colours_of_cloud(path: Path) -> Image.Image:
    """An organised point cloud has a point for each pixel."""
    from pypcd4 import PointCloud

    try:
        _check_unpacked_size(path)
        cloud = PointCloud.from_path(path)
        colours = PointCloud.decode_rgb(cloud.pc_data["rgb"])
        return Image.fromarray(colours.reshape(cloud.metadata.height, cloud.metadata.width, 3).astype(np.uint8))
    except Exception as error:  # its header, its compression and its fields each fail in their own way
        raise BadInput(f"{path.name} is no organised cloud with colours: {error}") from error


def _check_unpacked_size(path: Path) -> None:
    header, compressed, rest = path.read_bytes().partition(b"binary_compressed")
    lines = header.partition(b"\nDATA")[0]
    points, fields = (
        sum(map(int, re.findall(rb"\d+", b" ".join(re.findall(rb"(?im)^[ \t]*%b\b.*" % key, lines)))))
        for key in (b"POINTS", b"COUNT")
    )
    unpacked = int.from_bytes(rest.partition(b"\n")[2][4:8], "little") if compressed else 0
    if points > MAX_POINTS or fields > MAX_FIELDS or unpacked > 64 * MAX_POINTS:
        raise ValueError(f"it has over {MAX_POINTS:,} points, or {MAX_FIELDS:,} values a point.")
