"""Masks and heat maps, drawn over the camera's picture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import binary_dilation
from scipy.spatial import KDTree

from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask, transform
from tools.perception.sighting import Box, Sighting, box_of, square_around

SPOT = 22  # px of radius
CLOSE_UP = (480, 360)
AXES = 0.05 * np.r_[[(0, 0, 0)], np.eye(3)]  # a frame's origin, and the ends of its axes
TINT = (0, 200, 255)


def mask_picture(view: Observation, sighting: Sighting) -> Image.Image:
    tinted = view.colour.copy()
    tinted[sighting.mask] = _blend(tinted[sighting.mask], np.array(TINT), np.array(0.55))
    picture = Image.fromarray(tinted)
    ImageDraw.Draw(picture).rectangle(np.add(sighting.box, (-3, -3, 2, 2)).tolist(), outline=TINT, width=2)
    return _close_up(picture, sighting.box)


def contact_picture(view: Observation, point: Array) -> Image.Image:
    """For the person to approve."""
    u, v = view.project(point[None])[0][0].clip(0, view.depth.shape[::-1]).astype(int).tolist()
    picture = Image.fromarray(view.colour)
    for colour, width in (("white", 6), ("red", 3)):
        ImageDraw.Draw(picture).circle((u, v), 14 + width // 2, outline=colour, width=width)
    return _close_up(picture, (u - 120, v - 120, u + 120, v + 120))


def change_picture(now: np.ndarray, goal: Array, where: Mask) -> Image.Image:
    """The two side by side, close up, with what differs outlined."""
    edge, both = (
        binary_dilation(where, iterations=5) & ~binary_dilation(where, iterations=3),
        Image.new("RGB", (968, 360), "white"),
    )
    for i, (label, colour) in enumerate((("now", now), ("goal", goal.clip(0, 255)))):
        half = _close_up(Image.fromarray(np.where(edge[..., None], TINT, colour).astype(np.uint8)), box_of(where))
        ImageDraw.Draw(half).text((8, 8), label, "white", font_size=28, stroke_width=2, stroke_fill="black")
        both.paste(half, (488 * i, 0))
    return both


def heat_picture(view: Observation, heat: Array, box: Box) -> Image.Image:
    """`heat` (h, w) runs from 0 to 1."""
    from matplotlib import colormaps

    picture, warm = view.colour.copy(), heat > 0.005
    picture[warm] = _blend(picture[warm], colormaps["turbo"](heat[warm])[:, :3] * 255, np.minimum(2 * heat[warm], 0.8))
    return _close_up(Image.fromarray(picture), box)


def chances_picture(view: Observation, points: Array, places: Array, chances: Array, chosen: Array) -> Image.Image:
    """An object's `points`, coloured by the best of the `chances` at `places` near each, and a frame's three axes."""
    from matplotlib import colormaps

    pixels = view.project(points)[0]
    box = (*np.floor(pixels.min(axis=0)).astype(int).tolist(), *np.ceil(pixels.max(axis=0)).astype(int).tolist())
    window = _window(view.colour.shape[1::-1], box, least=130)
    zoom, picture = CLOSE_UP[0] / (window[2] - window[0]), _cut_out(Image.fromarray(view.colour), window)
    draw, low, high = ImageDraw.Draw(picture), chances.min(), chances.max()
    nearby = KDTree(places).query_ball_point(points, 0.014)
    for i in np.argsort(-view.project(points)[1]):
        if nearby[i]:
            colour = colormaps["turbo"](
                0.1 + 0.85 * (chances[nearby[i]].max() - low) / max(high - low, 1e-6), bytes=True
            )
            draw.circle(tuple((pixels[i] - window[:2]) * zoom), 0.9 * zoom, tuple(colour[:3]))
    _draw_axes(draw, (view.project(transform(chosen, AXES))[0] - window[:2]) * zoom)
    if high > low:
        draw.text((8, 8), f"blue {low:.0%}, red {high:.0%}", "white", font_size=16, stroke_width=2, stroke_fill="black")
    return picture


def contacts_picture(view: Observation, box: Box, contacts: Sequence[Array]) -> Image.Image:
    """Each pose by its rank, and the first with its axes."""
    window = _window(view.colour.shape[1::-1], box, least=130)
    zoom, picture = CLOSE_UP[0] / (window[2] - window[0]), _cut_out(Image.fromarray(view.colour), window)
    draw = ImageDraw.Draw(picture)
    for rank, T in reversed(list(enumerate(contacts, 1))):
        pixels = (view.project(transform(T, AXES))[0] - window[:2]) * zoom
        if rank == 1:
            _draw_axes(draw, pixels)
        draw.text(tuple(pixels[0]), str(rank), "white", anchor="mm", font_size=18, stroke_width=3, stroke_fill="black")
    return picture


def _draw_axes(draw: ImageDraw.ImageDraw, pixels: Array) -> None:
    for end, colour in zip(pixels[1:], ("red", "lime", "blue"), strict=True):
        draw.line([*pixels[0], *end], "white", 7)
        draw.line([*pixels[0], *end], colour, 4)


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
    return _cut_out(picture, _window(picture.size, box, least=240))


def _window(whole: Sequence[int], box: Sequence[int], least: int) -> Box:
    left, top, right, _ = square_around((box[0], box[1], box[2], box[3]), 1.4)
    height = min(max(right - left, least), whole[1], whole[0] * 3 // 4)
    size = np.array([height * 4 // 3, height])
    u, v = np.clip(np.add((left, top), (right - left - size) // 2), 0, np.maximum(whole - size, 0)).tolist()
    return u, v, u + height * 4 // 3, v + height


def _cut_out(picture: Image.Image, window: Box) -> Image.Image:
    return picture.crop(window).resize(CLOSE_UP, Image.Resampling.LANCZOS)
