"""Every attempt's local shape, motion and outcome, in one SQLite file."""

import base64
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tools.affordance.experience import Experience
from tools.affordance.kernel import REACH, weights
from tools.database import Database, UnusableFile
from tools.errors import BadInput
from tools.geometry.arc import Arc
from tools.geometry.pose import Array, unit

FORMAT_VERSION = 1
APPLICATION_ID = 0x41464644  # "AFFD"
REAL = "real: "  # before the judge's name, unless the attempt was simulated
UNIT = 1e-4  # m: shapes are stored as little-endian int16 multiples of this
_SCHEMA = """CREATE TABLE attempts (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, object TEXT NOT NULL, action TEXT NOT NULL, judge TEXT NOT NULL,
    gain REAL NOT NULL, worked INTEGER NOT NULL, telling INTEGER NOT NULL, sketch BLOB NOT NULL,
    motion TEXT, shape BLOB NOT NULL, setting BLOB NOT NULL)"""
_INSERT = "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_MATCHING = "(:object IS NULL OR object = :object)"

# An attempt as JSON can hold it: the table's columns without the id, and with the blobs in base 64.
Portable = tuple[float, str, str, str, float, int, int, str, str | None, str, str]
_BLOBS = (7, 9, 10)


class Memory:
    def __init__(self, home: Path) -> None:
        self.path = home / "memory.sqlite3"
        self._transaction = Database(self.path, APPLICATION_ID, FORMAT_VERSION, [_SCHEMA]).transaction
        if home.exists() and not home.is_dir():
            raise BadInput(f"The home {home} is a file; it must be a folder.")
        with self._transaction() as database:
            if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise UnusableFile(self.path, f"it is damaged ({' '.join(verdict.split())})")

    def add(self, name: str, action: str, judge: str, experiences: Sequence[Experience]) -> None:
        rows = [(time.time(), name, action, judge, *_encode(experience)) for experience in experiences]
        with self._transaction(write=True) as database:
            database.executemany(_INSERT, rows)

    def export(self) -> list[Portable]:
        with self._transaction() as database:
            rows = database.execute("SELECT * FROM attempts ORDER BY id").fetchall()
        return [_with_blobs(row[1:], lambda blob: base64.b64encode(blob).decode()) for row in rows]

    def merge(self, attempts: Sequence[Portable]) -> None:
        """All or none of another memory's attempts. Those that are here already are not added again."""
        rows = [_with_blobs(attempt, base64.b64decode) for attempt in attempts]
        with self._transaction(write=True) as database:
            here = set(database.execute("SELECT time, sketch FROM attempts"))
            database.executemany(_INSERT, [row for row in rows if (row[0], row[7]) not in here])

    def similar(self, action: str, subparts: Sequence[Array], count: int) -> list[Experience]:
        """The telling attempts whose settings are most like `subparts`, shared evenly among those; oldest first."""
        with self._transaction() as database:
            rows = database.execute(
                "SELECT id, sketch FROM attempts WHERE action = ? AND telling", (action,)
            ).fetchall()
            if not rows or not subparts:
                return []
            sketches = np.frombuffer(b"".join(row[1] for row in rows), np.uint8).reshape(len(rows), -1)
            likeness = unit(np.array([_sketch(points) for points in subparts], float)) @ unit(sketches).T
            # Among near equals the newest come first, so that what has changed is not outvoted by what once was.
            nearest = np.argsort(-likeness.round(2) - 1e-3 * np.linspace(0, 1, len(rows)), axis=1)[:, :count]
            chosen = [rows[i][0] for i in dict.fromkeys(nearest.T.ravel().tolist())][:count]
            query = "SELECT shape, setting, motion, gain FROM attempts WHERE id = ?"
            return [_decode(*database.execute(query, (key,)).fetchone()) for key in sorted(chosen)]

    def summary(self, name: str | None = None) -> list[dict[str, object]]:
        query = f"""SELECT object, action, count(*), sum(worked), sum(judge NOT LIKE '{REAL}%')
            FROM attempts WHERE {_MATCHING} GROUP BY 1, 2"""
        with self._transaction() as database:
            rows = database.execute(query, {"object": name}).fetchall()
        return [dict(zip(("object", "action", "attempts", "worked", "simulated"), row, strict=True)) for row in rows]

    def overrule(self, name: str, action: str, since: float) -> None:
        """The attempts that seemed to help did not, by the person's word."""
        with self._transaction(write=True) as database:
            database.execute(
                "UPDATE attempts SET gain = 0, worked = 0, judge = ? "
                "WHERE object = ? AND action = ? AND time >= ? AND worked",
                (REAL + "person", name, action, since),
            )

    def forget(self, name: str | None = None) -> int:
        with self._transaction(write=True) as database:
            return database.execute(f"DELETE FROM attempts WHERE {_MATCHING}", {"object": name}).rowcount


def _with_blobs(row: Sequence[Any], recode: Callable[[Any], Any]) -> Any:
    return tuple(recode(cell) if i in _BLOBS else cell for i, cell in enumerate(row))


def _sketch(points: Array) -> np.ndarray:
    """A coarse picture of a subpart, the same for its mirror image in x, that is quick to compare with thousands."""
    x, y, z = np.exp(-(((points.T[..., None] - np.linspace(-0.7, 0.7, 6) * REACH) / 0.02) ** 2))
    density = np.einsum("n,ni,nj,nk->ijk", weights(points), (x + x[:, ::-1])[:, :3], y, z).ravel()
    return np.rint(255 * density / max(density.max(), 1e-12)).astype(np.uint8)


def _encode(experience: Experience) -> tuple[object, ...]:
    arc = experience.motion
    motion = json.dumps([arc.heading.tolist(), arc.turn.tolist(), arc.length]) if arc else None
    clouds = (np.rint(points / UNIT).astype("<i2").tobytes() for points in (experience.shape, experience.setting))
    return (
        experience.gain,
        experience.worked,
        experience.telling,
        _sketch(experience.setting).tobytes(),
        motion,
        *clouds,
    )


def _decode(shape: bytes, setting: bytes, motion: str | None, gain: float) -> Experience:
    heading, turn, length = json.loads(motion) if motion else (None, None, 0.0)
    arc = Arc(np.array(heading), np.array(turn), length) if motion else None
    close, wide = (np.frombuffer(points, "<i2").reshape(-1, 3) * UNIT for points in (shape, setting))
    return Experience(close, arc, gain, True, wide)
