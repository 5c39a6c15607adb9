"""Writes files whole or not at all."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.errors import BadInput

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def way_out(full: bool, other: str) -> str:
    return f"{'Free some space' if full else 'Make it writable'}, or choose another {other}."


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft of the same name, which then takes the file's place. A full disk or a kill leaves the earlier file."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device can only be written to
            yield path
            return
        target = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=target.parent) as folder:
            yield (draft := Path(folder, path.name))
            with draft.open("rb+") as written:
                os.fsync(written)
            draft.replace(target)
    except OSError as error:
        raise _cannot_write(path, error) from error


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _cannot_write(path, error) from error


def write_whole(path: Path, contents: bytes) -> None:
    _make_folder(path.parent)
    with replacing(path) as draft:
        draft.write_bytes(contents)


def _cannot_write(path: Path, error: OSError) -> BadInput:
    hint = f" {way_out(error.errno in NO_ROOM, 'folder')}" * (error.errno in (*NO_ROOM, errno.EACCES, errno.EROFS))
    return BadInput(f"Can't write {path}: {error.strerror or error}.{hint}")
