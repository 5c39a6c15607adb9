"""Boxes for any name: from GroundingDINO, or from the `lang-sam` package that wraps it."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from PIL import Image

from tools.errors import SetupError
from tools.perception.accelerator import for_inference
from tools.perception.pretrained import as_batch, fitted, model_folder, quiet_transformers
from tools.perception.sighting import Sighting, boxed, without_overlaps

MODEL = "IDEA-Research/grounding-dino-tiny"
FILES = ("config.json", "model.safetensors", "vocab.txt")
SIDES = (800, 1333)  # px at most, of the short and the long one, as it was trained
FOUND = 0.35
WHOLE_PICTURE = 0.8  # a box that covers more is its answer to a name that it can't place


class Grounder(Protocol):
    def find(self, colour: np.ndarray, name: str) -> list[Sighting]:
        """Filled boxes, the surest first. It tends to find something even when the object is absent."""
        ...


def prompt_for(name: str) -> str:
    """One name at a time, so that no two merge into one label; in lower case with a full stop, as it was trained."""
    return " ".join(name.lower().replace(".", " ").replace("?", " ").split()) + "."


class GroundingDino:
    def __init__(self, announce: Callable[[str], None], folder: str | None = None) -> None:
        folder = folder or model_folder(MODEL, announce, FILES)
        quiet_transformers()
        from transformers import BertTokenizer, GroundingDinoForObjectDetection

        self._tokenizer = BertTokenizer.from_pretrained(folder)
        self._model = for_inference(GroundingDinoForObjectDetection.from_pretrained(folder))

    def find(self, colour: np.ndarray, name: str) -> list[Sighting]:
        pixels = as_batch([picture := Image.fromarray(colour)], fitted(picture.size, *SIDES))
        output = self._model(pixel_values=pixels, **self._tokenizer(prompt_for(name), return_tensors="pt"))
        scores = output.logits[0].sigmoid().max(-1).values.numpy()
        return _kept(name, scores, output.pred_boxes[0].numpy(), colour.shape)


class LangSam:
    def __init__(self, announce: Callable[[str], None]) -> None:
        try:
            from lang_sam import LangSAM
        except ImportError as error:
            raise SetupError("The lang-sam package is not installed; it comes from its GitHub repository.") from error
        announce("Loading lang-sam")
        self._model: Any = LangSAM()

    def find(self, colour: np.ndarray, name: str) -> list[Sighting]:
        found = self._model.predict([Image.fromarray(colour)], [prompt_for(name)])[0]
        corners = np.reshape(found["boxes"], (-1, 2, 2)) / colour.shape[1::-1]
        return _kept(
            name, np.ravel(found["scores"]), np.c_[corners.mean(axis=1), corners[:, 1] - corners[:, 0]], colour.shape
        )


def _kept(name: str, scores: np.ndarray, boxes: np.ndarray, shape: tuple[int, ...]) -> list[Sighting]:
    likely = [i for i in np.argsort(-scores)[:20] if scores[i] > FOUND and boxes[i, 2] * boxes[i, 3] < WHOLE_PICTURE]
    return without_overlaps([boxed(name, float(scores[i]), boxes[i], shape) for i in likely])
