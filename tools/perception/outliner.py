"""From a box to a mask, with SAM 2.1."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from tools.geometry.pose import Mask
from tools.perception.accelerator import for_inference
from tools.perception.pretrained import as_batch, model_folder, quiet_transformers
from tools.perception.sighting import Box, square_around

MODEL = "facebook/sam2.1-hiera-tiny"
SIZE = 512  # px. SAM was trained at 1024, but a crop at 512 shows the object larger and is five times as quick


class SamOutliner:
    def __init__(self, announce: Callable[[str], None], size: int = SIZE) -> None:
        self._size, folder = size, model_folder(MODEL, announce)
        quiet_transformers()
        from transformers import Sam2Config, Sam2Model

        config: Any = Sam2Config.from_pretrained(folder)
        config.prompt_encoder_config.image_size = size
        config.vision_config.backbone_feature_sizes = [[size // stride] * 2 for stride in (4, 8, 16)]
        self._model = for_inference(Sam2Model.from_pretrained(folder, config=config))

    def outline(self, colour: np.ndarray, box: Box) -> Mask:
        return self._segment(colour, square_around(box, 1.5), "input_boxes", np.reshape(box, (2, 2)))[0]

    def around(self, colour: np.ndarray, pixel: np.ndarray) -> list[Mask]:
        u, v = pixel.astype(int).tolist()
        return self._segment(
            colour, square_around((u, v, u + 1, v + 1), 0.8 * min(colour.shape[:2])), "input_points", pixel[None]
        )

    def _segment(self, colour: np.ndarray, crop: Box, kind: str, pixels: np.ndarray) -> list[Mask]:
        import torch

        picture, side, masks = Image.fromarray(colour), crop[2] - crop[0], []
        prompt = torch.tensor((pixels - crop[:2]) * self._size / side, dtype=torch.float32)
        prompt = prompt[None, None] if kind == "input_points" else prompt.reshape(1, 1, 4)
        output = self._model(
            as_batch([picture.crop(crop)], self._size), **{kind: prompt}, multimask_output=kind == "input_points"
        )
        for i in output.iou_scores[0, 0].argsort(descending=True):
            whole = Image.new("F", picture.size, -1.0)
            whole.paste(
                Image.fromarray(output.pred_masks[0, 0, i].numpy()).resize((side, side), Image.Resampling.BILINEAR),
                crop[:2],
            )
            masks.append(np.asarray(whole) > 0)
        return masks
