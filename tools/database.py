"""A SQLite file under `home`, with a format of its own."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.errors import BadInput
from tools.storage import NO_ROOM, way_out


class UnusableFile(BadInput):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"Can't use the {path.stem} {path}: {cause}. It is untouched. {_advice(cause)}")


def _advice(cause: object) -> str:
    """Only a file that is itself at fault is to be moved away."""
    code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
    if isinstance(cause, OSError):
        return way_out(cause.errno in NO_ROOM, "home")
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
        return way_out(code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR), "home")
    first = "Close the program that holds it" if code == sqlite3.SQLITE_BUSY else "Move it away"
    return f"{first}, or choose another home."


@dataclass(frozen=True)
class Database:
    """Each transaction has a connection of its own, so threads, processes and kills are all safe."""

    path: Path
    application_id: int
    version: int
    schema: Sequence[str]

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """The file is made by the first write. Until then, it reads as empty."""
        try:
            if write:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            target = self.path if write or self.path.exists() else ":memory:"
            with closing(sqlite3.connect(target, timeout=30, isolation_level=None)) as database:
                database.execute("PRAGMA secure_delete = ON")
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                self._check_format(database, write)
                yield database
                database.execute("COMMIT")
        except BadInput:
            raise
        except (sqlite3.Error, OSError, ValueError) as error:
            raise UnusableFile(self.path, error) from error

    def _check_format(self, database: sqlite3.Connection, write: bool) -> None:
        owner, version, tables = (
            database.execute(query).fetchone()[0]
            for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
        )
        if (owner, version, tables) == (0, 0, 0):  # new, or its first write never finished
            for statement in self.schema:
                database.execute(statement if write else statement.replace("TABLE", "TEMP TABLE"))
            if write:
                database.execute(f"PRAGMA application_id = {self.application_id}")
                database.execute(f"PRAGMA user_version = {self.version}")
        elif owner != self.application_id:
            raise UnusableFile(self.path, "it is another program's database")
        elif version != self.version:
            raise UnusableFile(self.path, f"it has format {version}, and this Affordant reads {self.version}; upgrade")
