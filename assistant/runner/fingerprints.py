"""Digests of all that a trial's result depends on."""

import dataclasses
import hashlib
import inspect
import json
import os
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from assistant.runner.values import plain
from tools.errors import BadInput
from tools.robot.sim.scene_file import load_scene

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ("assistant", "prompts", "tools")
LIBRARIES = ("mujoco", "numpy", "scipy", "torch", "transformers")


def digest(*parts: Any) -> str:
    texts = [hashlib.sha256(part).hexdigest() if isinstance(part, bytes) else plain(part) for part in parts]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


@cache
def code_version() -> str:
    """Of the files themselves, since a checkout changes long before its version number does."""
    files = sorted(path for package in PACKAGES for path in (ROOT / package).rglob("[!.]*.*"))
    contents = [path.read_bytes() for path in files if path.is_file() and "__pycache__" not in path.parts]
    return digest([version(name).partition("+")[0] for name in LIBRARIES], *contents)


def work_digest(work: Callable[..., Any]) -> str:
    if isinstance(work, partial):
        return digest(work_digest(work.func), work.args, work.keywords)
    source = Path(inspect.getfile(work)).read_bytes()
    return digest(code_version(), work.__qualname__, source, os.environ.get("AFFORDANT_DEVICE"))


def scene_digest(scene: str) -> str:
    """Of the compiled models, which take in their meshes and includes; not of the folder, which may be temporary."""
    parts: list[Any] = [Path(scene).name]
    try:
        loaded = load_scene(scene, 0)
    except BadInput:  # the trial will say what is wrong with it
        return digest(*parts, Path(scene).read_bytes())
    for item in loaded.objects:
        model = item.spec.copy().compile()
        mujoco.mj_saveModel(model, None, saved := np.zeros(mujoco.mj_sizeModel(model), np.uint8))
        placed = [getattr(item, field.name) for field in dataclasses.fields(item) if field.name not in ("name", "spec")]
        parts += [Path(item.name).name, saved.tobytes(), repr(placed)]
    return digest(*parts, loaded.table)
