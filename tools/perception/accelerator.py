"""Runs the vision models on a GPU, CUDA or Apple's, if there is one that works."""

import os
from collections.abc import MutableMapping
from functools import cache
from typing import Any

from tools.errors import BadInput


@cache
def device() -> str:
    """AFFORDANT_DEVICE, such as cpu or cuda:1, overrides the choice."""
    import torch

    chosen = os.environ.get("AFFORDANT_DEVICE")
    name = chosen or ("cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu")
    try:
        torch.ones(2, device=name).sum().item()
    except (RuntimeError, AssertionError, ImportError) as error:  # a card too old for this torch, or a full one
        if chosen:
            raise BadInput(f"AFFORDANT_DEVICE={chosen} does not work: {str(error).splitlines()[0]}") from error
        return "cpu"
    return name


def for_inference(model: Any) -> Any:
    """The model on the device. It still takes and returns tensors on the CPU."""
    where = device()
    model.register_forward_pre_hook(lambda _, *inputs: _moved(inputs, where), with_kwargs=True)
    model.register_forward_hook(lambda _, __, output: _moved(output, "cpu"))
    return model.requires_grad_(False).to(where)


def _moved(value: Any, where: Any) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(_moved(each, where) for each in value)
    if isinstance(value, MutableMapping):  # such as transformers' outputs
        for key, each in list(value.items()):
            value[key] = _moved(each, where)
        return value
    return value.to(where) if hasattr(value, "device") else value
