"""Boxes for everyday objects in real photos, from DETR (trained on COCO) and a ResNet (trained on ImageNet)."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tools.errors import SetupError
from tools.perception.accelerator import for_inference
from tools.perception.pretrained import as_batch, fitted, model_folder, quiet_transformers
from tools.perception.sighting import Sighting, boxed, square_around, without_overlaps

MODEL = "facebook/detr-resnet-50"
CLASSIFIER = "microsoft/resnet-50"
SIDES = (600, 1200)  # px at most, of the short and the long one
SURE, CLASSIFIED = 0.7, 0.5
_OURS = {"cup": "mug"}
_LIKE_A_VESSEL = ("mug", "bowl", "bottle", "vase", "wine glass")
_NOT_IN_COCO = ("jug", "teapot")
_IMAGENET = {
    "mug": (504, 968),
    "jug": (725, 899, 901),
    "teapot": (849, 505),
    "bowl": (659, 809),
}  # its classes' indices
# The weights name the backbone's layers as timm does. Under these names transformers' own ResNet takes them.
_BACKBONE = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    r"downsample\.0\.": "shortcut.convolution.",
    r"downsample\.1\.": "shortcut.normalization.",
    **{rf"(layer\d\.\d+)\.conv{i + 1}\.": rf"\1.layer.{i}.convolution." for i in range(3)},
    **{rf"(layer\d\.\d+)\.bn{i + 1}\.": rf"\1.layer.{i}.normalization." for i in range(3)},
    **{rf"model\.layer{i + 1}\.": f"model.encoder.stages.{i}.layers." for i in range(4)},
}


class Detector:
    def __init__(self, announce: Callable[[str], None]) -> None:
        folder = Path(model_folder(MODEL, announce))
        quiet_transformers()
        from safetensors.torch import load_file
        from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig, ResNetForImageClassification

        settings = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        config: Any = DetrConfig(id2label=settings["id2label"], backbone_config=ResNetConfig())
        weights = {
            reduce(lambda key, rule: re.sub(rule[0], rule[1], key), _BACKBONE.items(), key): value
            for key, value in load_file(folder / "model.safetensors").items()
        }
        loaded: Any = DetrForObjectDetection.from_pretrained(
            None, config=config, state_dict=weights, output_loading_info=True
        )
        self._model, report = for_inference(loaded[0]), loaded[1]
        if report["missing_keys"]:
            raise SetupError(
                f"The model {MODEL} lacks {min(report['missing_keys'])}. Try another version of transformers."
            )
        self._labels = [_OURS.get(label, label) for _, label in sorted(config.id2label.items())]
        self._classifier = for_inference(
            ResNetForImageClassification.from_pretrained(model_folder(CLASSIFIER, announce))
        )

    def knows(self, name: str) -> bool:
        return name in self._labels or name in _IMAGENET

    def find_all(self, colour: np.ndarray) -> list[Sighting]:
        """Filled boxes, the surest first."""
        picture = Image.fromarray(colour)
        output = self._model(as_batch([picture], fitted(picture.size, *SIDES)))
        chances, boxes = output.logits[0].softmax(-1)[:, :-1].numpy(), output.pred_boxes[0].numpy()
        found = [
            boxed(self._labels[row.argmax()], float(row.max()), box, colour.shape)
            for row, box in zip(chances, boxes, strict=True)
            if row.max() > SURE
        ]
        # COCO has no jug, and calls a tin a cup. So whatever might be a vessel is shown to the classifier too.
        vessel = chances[:, [label in _LIKE_A_VESSEL for label in self._labels]].sum(axis=1)
        maybe = without_overlaps(
            [boxed("", float(vessel[i]), boxes[i], colour.shape) for i in np.argsort(-vessel)[:30]]
        )[:12]
        classes = (
            self._classifier(as_batch([picture.crop(square_around(each.box, 1.15)) for each in maybe], 224))
            .logits.softmax(-1)
            .numpy()
        )
        for each, row in zip(maybe, classes, strict=True):
            votes = {name: float(row[list(ids)].sum()) for name, ids in _IMAGENET.items()}
            name, same = max(votes, key=lambda name: votes[name]), [other for other in found if other.box == each.box]
            if (
                votes[name] > CLASSIFIED
                and not any(other.name == name for other in same)
                and (name in _NOT_IN_COCO or not same)
            ):
                found = [other for other in found if other not in same] + [
                    replace(each, name=name, score=votes[name], or_maybe=tuple(other.name for other in same))
                ]
            elif same and same[0].name == "mug" and votes["mug"] < 0.02:
                found.remove(same[0])
        return sorted(found, key=lambda sighting: -sighting.score)
