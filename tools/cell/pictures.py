"""Masks and heat maps, drawn over the camera's picture."""

import numpy as np
from PIL import Image, ImageDraw

from tools.geometry.camera import Observation
from tools.geometry.pose import Array
from tools.perception.sighting import Box, Sighting, square_around

SPOT = 22  # px of radius
TINT = (0, 200, 255)


def mask_picture(view: Observation, sighting: Sighting) -> Image.Image:
    tinted = view.colour.copy()
    tinted[sighting.mask] = _blend(tinted[sighting.mask], np.array(TINT), np.array(0.55))
    picture = Image.fromarray(tinted)
    ImageDraw.Draw(picture).rectangle(np.add(sighting.box, (-3, -3, 2, 2)).tolist(), outline=TINT, width=2)
    return _close_up(picture, sighting.box)


def heat_picture(view: Observation, heat: Array, box: Box) -> Image.Image:
    """`heat` (h, w) runs from 0 to 1."""
    from matplotlib import colormaps

    picture, warm = view.colour.copy(), heat > 0.005
    picture[warm] = _blend(picture[warm], colormaps["turbo"](heat[warm])[:, :3] * 255, np.minimum(2 * heat[warm], 0.8))
    return _close_up(Image.fromarray(picture), box)


def heat_of_places(view: Observation, places: Array, weights: Array) -> Array:
    """A heat map with a spot at each of `places` (n, 3)."""
    spot = np.exp(-np.sum(np.mgrid[-SPOT : SPOT + 1, -SPOT : SPOT + 1] ** 2, axis=0) / (SPOT / 2.2) ** 2)
    padded = np.zeros(np.add(view.depth.shape, 2 * SPOT))
    pixels = view.project(places)[0].clip(0, np.array(view.depth.shape[::-1]) - 1).astype(int)
    for (u, v), weight in zip(pixels, weights, strict=True):
        patch = padded[v : v + len(spot), u : u + len(spot)]
        np.maximum(patch, weight * spot, out=patch)
    heat = padded[SPOT:-SPOT, SPOT:-SPOT]
    return heat / max(heat.max(), 1e-9)


def _blend(colour: np.ndarray, paint: Array, opacity: Array) -> Array:
    return colour + (paint - colour) * opacity[..., None]


def _close_up(picture: Image.Image, box: Box) -> Image.Image:
    left, top, right, _ = square_around(box, 1.4)
    height = min(max(right - left, 240), picture.height)
    size = np.array([height * 4 // 3, height])
    corner = np.clip(np.add((left, top), (right - left - size) // 2), 0, np.maximum(picture.size - size, 0))
    return picture.crop((*corner, *(corner + size))).resize((480, 360), Image.Resampling.LANCZOS)
