"""Files under `home`."""

import os
import tempfile
from pathlib import Path

from tools.errors import BadInput


def write_whole(path: Path, contents: bytes) -> None:
    """A kill in mid-write leaves the earlier file as it was."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(contents)
        os.replace(draft.name, path)
    except OSError as error:
        raise BadInput(f"Can't write to {path.parent}: {error.strerror}. Choose another home.") from error
