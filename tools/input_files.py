"""What every reader of a person's file does first."""

import os
import warnings
from pathlib import Path

import numpy as np

from tools.errors import BadInput


def check_file(path: Path, most_bytes: int, kind: str) -> None:
    """Before a byte is read. A pipe or a device might never end, so only a plain file passes."""
    if not os.path.isfile(path):
        raise BadInput(f"The {kind} {path} {'is no plain file' if os.path.exists(path) else 'does not exist'}.")
    if not os.access(path, os.R_OK):
        raise BadInput(f"The {kind} {path} can't be read: permission denied.")
    if (size := path.stat().st_size) > most_bytes:
        raise BadInput(f"The {kind} {path} has {size:,} bytes; the limit is {most_bytes:,}.")


def expanded(path: str | Path) -> Path:
    """Unlike `Path.expanduser`, it leaves a name such as `~draft.csv` as it is."""
    return Path(os.path.expanduser(path))


def open_array(path: Path) -> np.ndarray:
    """A `.npy` file, of which only the header is read yet. Mapping refuses pickles, and a header that overstates."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.lib.format.open_memmap(path, "r")
    except Exception as error:  # the header is Python's syntax, and its parser fails in many ways
        raise BadInput(f"it is not a plain .npy array of numbers ({error}).") from error
