"""Conversations and the records of their actions, in one SQLite file."""

import base64
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from tools.database import Database
from tools.errors import BadInput
from tools.input_files import expanded
from tools.storage import replacing

APPLICATION_ID = 0x41464648  # "AFFH"
_SCHEMA = (
    "CREATE TABLE conversations (id TEXT PRIMARY KEY, time REAL NOT NULL, title TEXT NOT NULL)",
    "CREATE TABLE entries (conversation TEXT NOT NULL, role TEXT, kind TEXT, text TEXT, jpeg BLOB)",
    "CREATE TABLE turns (conversation TEXT NOT NULL, messages TEXT NOT NULL)",
    """CREATE TABLE records (id INTEGER PRIMARY KEY AUTOINCREMENT, conversation TEXT NOT NULL, object TEXT,
        facts TEXT NOT NULL, mask BLOB, motion BLOB NOT NULL)""",
    *(f"CREATE INDEX {table}_of ON {table} (conversation)" for table in ("entries", "turns", "records")),
)

Turn = list[dict[str, Any]]  # one request's messages, as the chat completions protocol writes them


@dataclass(eq=False)
class Entry:
    """One thing shown in the chat."""

    role: Literal["user", "assistant"]
    kind: Literal["text", "picture", "attempts"]
    text: str  # a picture's caption; for attempts, a JSON list of them
    jpeg: bytes | None = None
    key: str = field(default_factory=lambda: uuid4().hex)


@dataclass(frozen=True)
class Record:
    facts: dict[str, Any]
    mask: bytes | None  # PNG
    motion: bytes  # .npy of (frames, joints)


class History:
    def __init__(self, home: Path) -> None:
        self._database = Database(home / "history.sqlite3", APPLICATION_ID, 1, _SCHEMA)

    def append(self, key: str, entries: Sequence[Entry], turns: Sequence[Turn], records: Sequence[Record]) -> None:
        title = next((entry.text[:80] for entry in entries if entry.text and entry.kind != "attempts"), "")
        with self._database.transaction(write=True) as database:
            database.execute(
                "INSERT INTO conversations VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET time = excluded.time",
                (key, time.time(), title),
            )
            rows = [(key, each.role, each.kind, each.text, each.jpeg) for each in entries]
            database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", rows)
            database.executemany("INSERT INTO turns VALUES (?, ?)", [(key, json.dumps(turn)) for turn in turns])
            database.executemany(
                "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?)",
                [
                    (key, each.facts["outcome"].get("object"), json.dumps(each.facts), each.mask, each.motion)
                    for each in records
                ],
            )

    def conversations(self) -> list[dict[str, Any]]:
        """Each one's `id`, `time` and `title`, the latest first."""
        with self._database.transaction() as database:
            rows = database.execute("SELECT id, time, title FROM conversations ORDER BY time DESC").fetchall()
        return [dict(zip(("id", "time", "title"), row, strict=True)) for row in rows]

    def end_of(self, key: str, entries: int, turns: int) -> tuple[list[Entry], list[Turn]]:
        latest = "WHERE conversation = ? ORDER BY rowid DESC LIMIT ?"
        with self._database.transaction() as database:
            if not database.execute("SELECT 1 FROM conversations WHERE id = ?", (key,)).fetchone():
                raise BadInput(f"There is no conversation {key!r}.")
            shown = database.execute(f"SELECT role, kind, text, jpeg FROM entries {latest}", (key, entries)).fetchall()
            said = database.execute(f"SELECT messages FROM turns {latest}", (key, turns)).fetchall()
            return [Entry(*row) for row in shown[::-1]], [json.loads(row[0]) for row in said[::-1]]

    def records(
        self, conversation: str | None = None, name: str | None = None, most: int = 100
    ) -> list[dict[str, Any]]:
        """The latest first, each with its `id` and `conversation`, and without its mask."""
        query = """SELECT id, conversation, facts FROM records WHERE (:key IS NULL OR conversation = :key)
            AND (:name IS NULL OR object = :name) ORDER BY id DESC LIMIT :most"""
        with self._database.transaction() as database:
            rows = database.execute(query, {"key": conversation, "name": name, "most": most}).fetchall()
            return [{"id": key, "conversation": talk, **json.loads(facts)} for key, talk, facts in rows]

    def record(self, key: int) -> Record:
        with self._database.transaction() as database:
            query = "SELECT facts, mask, motion FROM records WHERE id = ?"
            if not (row := database.execute(query, (min(key, 2**62),)).fetchone()):
                raise BadInput(f"There is no record {key}. `affordant history` lists them.")
            return Record({"id": key, **json.loads(row[0])}, *row[1:])

    def export(self, key: int, path: str | Path) -> Path:
        """A record as JSON or, by the file's ending, as a video."""
        record, path = self.record(key), expanded(path)
        with replacing(path) as draft:
            if path.suffix.lower() == ".json":
                mask = record.mask and f"data:image/png;base64,{base64.b64encode(record.mask).decode()}"
                draft.write_text(json.dumps(record.facts | {"mask": mask}, indent=1), encoding="utf-8")
            else:
                from assistant.video import film

                film(record, draft)
        return path

    def delete(self, key: str) -> None:
        """With its pictures and records. What the arm learned is in the memory, and stays."""
        with self._database.transaction(write=True) as database:
            if not database.execute("DELETE FROM conversations WHERE id = ?", (key,)).rowcount:
                raise BadInput(f"There is no conversation {key!r}.")
            for table in ("entries", "turns", "records"):
                database.execute(f"DELETE FROM {table} WHERE conversation = ?", (key,))
