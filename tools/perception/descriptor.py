"""Describes a region by how it looks to DINOv2, and by its size in metres."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask, unit
from tools.perception.accelerator import for_inference
from tools.perception.pretrained import as_batch, model_folder, quiet_transformers
from tools.perception.sighting import box_of, square_around

MODEL = "facebook/dinov2-small"
CROP = 112  # px


@dataclass(frozen=True, eq=False)
class Descriptions:
    looks: Array  # (n, 384) unit vectors
    sizes: Array  # (n, 3) m: height, and the long and short side of the footprint


class Describer:
    def __init__(self, announce: Callable[[str], None]) -> None:
        folder = model_folder(MODEL, announce)
        quiet_transformers()
        from transformers import Dinov2Model

        self._model = for_inference(Dinov2Model.from_pretrained(folder))

    def describe(self, view: Observation, regions: Sequence[Mask]) -> Descriptions:
        grey = Image.fromarray(view.colour).convert("L")
        sizes = np.reshape([size_of(view.points_at(np.flatnonzero(region))) for region in regions], (-1, 3))
        return Descriptions(self.looks([cut_out(grey, region) for region in regions]), sizes)

    def looks(self, cut_outs: Sequence[Image.Image]) -> Array:
        return unit(self._model(as_batch(cut_outs, CROP)).pooler_output.numpy()) if cut_outs else np.zeros((0, 384))


def cut_out(grey: Image.Image, region: Mask) -> Image.Image:
    """The region alone on white, at a standard brightness: a black tap and a brass one should look the same."""
    square = square_around(box_of(region), 1.15)
    shade, inside = np.asarray(grey.crop(square), float) + 5, np.asarray(Image.fromarray(region).crop(square))
    return Image.fromarray(
        np.where(inside, (shade * 120 / np.median(shade[inside])).clip(0, 225), 255).astype(np.uint8)
    )


def size_of(points: Array) -> Array:
    footprint = points[:, :2] - points[:, :2].mean(axis=0)
    sides = np.ptp(footprint @ np.linalg.eigh(footprint.T @ footprint)[1], axis=0)
    return np.array([np.ptp(points[:, 2]), sides.max(), sides.min()])
