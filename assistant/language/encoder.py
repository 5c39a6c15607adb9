"""What patterns can't tell, a small sentence encoder guesses from the examples in `prompts/`."""

import hashlib
import io
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path
from scipy.linalg import solve

from assistant.prompts import COMMANDS, REMARKS
from tools.errors import BadInput
from tools.geometry.pose import Array, unit
from tools.perception.pretrained import model_folder, quiet_transformers
from tools.storage import write_whole

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
OTHER = "other"
RIDGE = 0.1

_loading = threading.Lock()
_loaded: list["Guesser"] = []


@cache
def english_words() -> frozenset[str]:
    """The encoder's 22,000 whole words."""
    folder = model_folder(MODEL, lambda _: None, ["vocab.txt"])
    return frozenset(Path(folder, "vocab.txt").read_text(encoding="utf-8").split())


class Guesser:
    """Kernel ridge regression on embeddings, with k = exp(-|a - b|^2 / 2) between centred unit vectors."""

    def __init__(self, announce: Callable[[str], None]) -> None:
        folder = model_folder(MODEL, announce, ("config.json", "model.safetensors", "tokenizer.json", "vocab.txt"))
        quiet_transformers()
        from tokenizers import Tokenizer
        from transformers import BertModel

        self._model = BertModel.from_pretrained(folder).requires_grad_(False)
        self._tokenizer = Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
        self._tokenizer.enable_padding()
        self._tokenizer.enable_truncation(512)
        self._fitted = {kind: self._fit(classes, kind) for kind, classes in COMMANDS.items()} | {
            "": self._fit(REMARKS, "")
        }

    def actions(self, kind: str, command: str) -> dict[str, float]:
        """Each one's score, about 0 to 1. In `command`, X stands for the object."""
        return dict(zip(COMMANDS[kind], self._predict(kind, command), strict=True))

    def is_request(self, context: str) -> float:
        """About 0 to 1, and a half for what is unlike every example. X stands for each command."""
        request, no_request = self._predict("", context)
        return 0.5 + (request - no_request) / 2

    def _predict(self, kind: str, text: str) -> list[float]:
        fit = self._fitted[kind]
        return (
            np.exp(unit(self._embed(kind, [text])[0] - fit["mean"]) @ fit["examples"].T - 1) @ fit["weights"]
        ).tolist()

    def _fit(self, classes: Mapping[str, str], kind: str) -> dict[str, Array]:
        """It takes seconds, so it is kept in the cache until the examples or this file change."""
        digest = hashlib.sha256(f"{kind}{classes}".encode() + Path(__file__).read_bytes()).hexdigest()[:16]
        path = user_cache_path("affordant") / f"language-{digest}.npz"
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as saved:
            return dict(saved)
        groups = [sorted(re.split(r"; |\n" if kind else "\n", listed.strip()), key=len) for listed in classes.values()]
        rows = np.concatenate(
            [self._embed(kind, group[i : i + 64]) for group in groups for i in range(0, len(group), 64)]
        )
        examples, wanted = unit(rows - rows.mean(axis=0)), np.eye(len(groups)).repeat(list(map(len, groups)), axis=0)
        weights = solve(np.exp(examples @ examples.T - 1) + RIDGE * np.eye(len(wanted)), wanted)
        fit = {"mean": rows.mean(axis=0), "examples": examples, "weights": weights}
        np.savez(file := io.BytesIO(), allow_pickle=False, **fit)
        with suppress(BadInput):
            write_whole(path, file.getvalue())
        return fit

    def _embed(self, kind: str, texts: Sequence[str]) -> Array:
        """The last layer says what it is about. The earlier ones, and a command's verb, keep more of its form."""
        import torch

        encoded = self._tokenizer.encode_batch([each.replace("X", f"the {kind}") if kind else each for each in texts])
        ids, mask = (torch.tensor([getattr(each, part) for each in encoded]) for part in ("ids", "attention_mask"))
        layers, mask = self._model(ids, mask, output_hidden_states=True).hidden_states, mask[..., None]
        parts = [(layers[6] * mask).sum(1), (layers[3] * mask).sum(1), (layers[4] - 9 * (1 - mask)).amax(1)]
        return np.hstack([unit(part.numpy()) for part in ([*parts, layers[6][:, 1]] if kind else parts)])


def guesser(announce: Callable[[str], None] = lambda _: None) -> Guesser:
    """Loaded once for the whole process."""
    with _loading:
        if not _loaded:
            _loaded.append(Guesser(announce))
        return _loaded[0]
