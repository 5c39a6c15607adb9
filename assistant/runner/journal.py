"""The trials that have finished, a line of JSON for each."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tools.errors import BadInput


class Journal:
    """With no path, it lasts only as long as the process."""

    def __init__(self, path: Path | None = None) -> None:
        self.path, self.results = path, dict[str, Any]()
        for line in path.read_bytes().splitlines() if path and path.exists() else ():
            with suppress(ValueError, KeyError, TypeError):  # a kill tore it, so that trial runs again
                entry = json.loads(line)
                self.results[entry["key"]] = entry["result"]

    def add(self, key: str, result: Any) -> None:
        self.results[key] = result
        if not self.path:
            return
        try:
            with self.path.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps({"key": key, "result": result}))  # the newline ends a torn line
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise BadInput(f"Can't write to {self.path}: {error.strerror}.") from error


@contextmanager
def kept_until_done(path: Path) -> Iterator[Journal]:
    """A run that ends well removes its journal, so that the next one measures afresh."""
    lock = FileLock(path.with_name(f".{path.name}.lock"), blocking=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
        journal = Journal(path)
    except Timeout:
        raise BadInput(f"Another run is writing {path}. Wait for it, or choose another folder with --out.") from None
    except OSError as error:
        raise BadInput(f"Can't write to {path.parent}: {error.strerror}. Choose another folder with --out.") from error
    try:
        yield journal
        path.unlink(missing_ok=True)
    finally:
        lock.release()
