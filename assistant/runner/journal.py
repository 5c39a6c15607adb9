"""The trials that have finished, a line of JSON for each."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tools.errors import BadInput
from tools.storage import write_whole


class Journal:
    """With no path, it lasts only as long as the process."""

    def __init__(self, path: Path | None = None) -> None:
        self.path, self.results = path, dict[str, Any]()
        self.wanted = set[str]()  # the keys of this run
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
                file.write(_line(key, result))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise BadInput(f"Can't write to {self.path}: {error.strerror}.") from error

    def strike_out_wanted(self) -> None:
        """Those of an unfinished run with other settings stay."""
        others = "".join(_line(key, result) for key, result in self.results.items() if key not in self.wanted)
        if self.path and others:
            write_whole(self.path, others.encode())
        elif self.path:
            self.path.unlink(missing_ok=True)


def _line(key: str, result: Any) -> str:
    return "\n" + json.dumps({"key": key, "result": result})  # the newline comes first, to end a torn line


@contextmanager
def kept_until_done(path: Path) -> Iterator[Journal]:
    """A run that ends well takes its trials out of the journal, so that the next one measures afresh."""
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
        journal.strike_out_wanted()
    finally:
        lock.release()
