"""From a box to a mask, with SAM 2.1."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from tools.geometry.pose import Mask
from tools.perception.pretrained import as_batch, model_folder, quiet_transformers
from tools.perception.sighting import Box, square_around

MODEL = "facebook/sam2.1-hiera-tiny"
SIZE = 512  # px. SAM was trained at 1024, but a crop at 512 shows the object larger and is five times as quick


class SamOutliner:
    def __init__(self, announce: Callable[[str], None]) -> None:
        folder = model_folder(MODEL, announce)
        quiet_transformers()
        from transformers import Sam2Config, Sam2Model

        config: Any = Sam2Config.from_pretrained(folder)
        config.prompt_encoder_config.image_size = SIZE
        config.vision_config.backbone_feature_sizes = [[SIZE // stride] * 2 for stride in (4, 8, 16)]
        self._model = Sam2Model.from_pretrained(folder, config=config).requires_grad_(False)

    def outline(self, colour: np.ndarray, box: Box) -> Mask:
        import torch

        picture, crop = Image.fromarray(colour), square_around(box, 1.5)
        side = crop[2] - crop[0]
        prompt = torch.tensor(np.subtract(box, crop[:2] * 2) * SIZE / side, dtype=torch.float32)
        output = self._model(
            as_batch([picture.crop(crop)], SIZE), input_boxes=prompt[None, None], multimask_output=False
        )
        logits = Image.fromarray(output.pred_masks[0, 0, 0].numpy()).resize((side, side), Image.Resampling.BILINEAR)
        whole = Image.new("F", picture.size, -1.0)
        whole.paste(logits, crop[:2])
        return np.asarray(whole) > 0
