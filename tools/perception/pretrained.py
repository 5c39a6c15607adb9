"""Fetches pretrained models by name, and prepares pictures for them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from tools.errors import SetupError

if TYPE_CHECKING:
    import torch

_FILES = ("config.json", "model.safetensors")


def model_folder(name: str, announce: Callable[[str], None], files: Sequence[str] = _FILES) -> str:
    """Where the model's files are. Only the first use needs a network; it shows a progress bar on the terminal."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from safetensors import SafetensorError, safe_open

    paths = [try_to_load_from_cache(name, file) for file in files]
    if not all(isinstance(path, str) for path in paths):
        announce(f"Downloading {name} (first use only)")
        try:
            paths = [hf_hub_download(name, file) for file in files]
        except Exception as error:  # the hub passes on its HTTP client's errors as well as its own
            cause = str(error).strip().split("\n")[0]
            raise SetupError(f"Can't download the model {name} from huggingface.co: {cause}") from error
    for weights in (Path(str(path)) for path in paths if str(path).endswith(".safetensors")):
        try:
            safe_open(weights, "numpy")  # which checks its length against its header
        except SafetensorError as error:
            raise SetupError(f"The model {name} is damaged. Delete {weights.parents[2]} to fetch it again.") from error
    return str(Path(str(paths[0])).parent)


def quiet_transformers() -> None:
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def fitted(size: tuple[int, int], short: int, long: int) -> tuple[int, int]:
    """The size scaled until its short or its long side reaches the limit."""
    zoom = min(short / min(size), long / max(size))
    return round(size[0] * zoom), round(size[1] * zoom)


def as_batch(images: Sequence[Image.Image], size: int | tuple[int, int]) -> "torch.Tensor":
    """(n, 3, height, width), normalised as for ImageNet. Doing it here spares users torchvision."""
    import torch

    shape = (size, size) if isinstance(size, int) else size
    pixels = np.array([image.convert("RGB").resize(shape, Image.Resampling.BICUBIC) for image in images]) / 255
    return torch.from_numpy((pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).float().permute(0, 3, 1, 2)
