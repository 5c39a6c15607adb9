"""Reads the numbers of a recording, from text or `.npy`, with the names of its columns if it gives any."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tools.errors import BadInput
from tools.geometry.pose import Array

MAX_BYTES, MAX_ROWS = 50_000_000, 500_000
_COMMENT = ("#", "%", "//")


@dataclass(frozen=True, eq=False)
class Table:
    numbers: Array  # (rows, columns); NaN where a cell is no number
    names: list[str] | None
    rows: np.ndarray  # what a person would call each: its line in a text file, from 1
    takes: int = 1


def read_table(path: Path, take: int) -> Table:
    if not path.is_file():
        raise BadInput("there is no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"a recording may have {MAX_BYTES:,} bytes at most.")
    try:
        table = _read_array(path, take) if path.suffix.lower() == ".npy" else _read_text(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadInput("it is neither text in UTF-8 nor a .npy file.") from error
    except (OSError, csv.Error) as error:
        raise BadInput(f"it can't be read: {error}.") from error
    if not 1 <= take <= table.takes:
        raise BadInput(f"there is no take {take}; it has {table.takes}.")
    if not 2 <= len(table.rows) <= MAX_ROWS:
        raise BadInput(f"it has {len(table.rows):,} rows of numbers, and needs from 2 to {MAX_ROWS:,}.")
    return table


def _read_array(path: Path, take: int) -> Table:
    try:
        array = np.lib.format.open_memmap(path, "r")  # which refuses pickles, and a header that claims too much
    except (ValueError, SyntaxError, EOFError) as error:
        raise BadInput(f"it is not a plain .npy array of numbers ({error}).") from error
    names = list(array.dtype.names or ()) or None
    columns = [array[name] for name in names] if names else [array]
    if any(column.dtype.kind not in "fiu" for column in columns):
        raise BadInput(f"it holds {array.dtype}, not numbers.")
    numbers = np.array(np.stack(columns, axis=-1) if names else array, float)
    if numbers.ndim not in (2, 3) or not numbers.size:
        raise BadInput(f"its shape is {numbers.shape}, not (rows, columns) or (takes, rows, columns).")
    takes = numbers.reshape(-1, *numbers.shape[-2:])
    chosen = takes[min(max(take, 1), len(takes)) - 1]
    chosen = chosen.T if len(chosen) <= 8 and chosen.shape[1] > 16 else chosen
    return Table(chosen, names, np.arange(1, len(chosen) + 1), len(takes))


def _read_text(text: str) -> Table:
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip(" \t,;\x1a")]
    if len(lines) > MAX_ROWS + 1000:
        raise BadInput(f"a recording may have {MAX_ROWS:,} rows at most.")
    body = [(number, line.partition("#")[0].rstrip()) for number, line in lines if not line.startswith(_COMMENT)]
    sample = body[len(body) // 2][1] if body else ""
    separator = next((mark for mark in ";\t," if mark in sample), None)
    cells = [_split(line, separator) for _, line in body]
    first = next((i for i, row in enumerate(cells) if np.isfinite(_numbers(row)).sum() >= 3), len(cells))
    # A broken first row must be named, not taken for a header.
    first -= first > 0 and len(cells[first - 1]) > 2 and cells[first - 1][-1].lower() == "nan"
    if first == len(cells):
        raise BadInput("it has no rows of three or more numbers.")
    width = len(cells[first])
    for (number, _), row in zip(body[first:], cells[first:], strict=True):
        if len(row) != width:
            raise BadInput(f"row {number} has {len(row)} columns, but row {body[first][0]} has {width}.")
    above = [line.lstrip("#%/ ") for number, line in lines if number < body[first][0]]
    headers = [names for line in above for mark in (separator, ",", None) if len(names := _names(line, mark)) == width]
    header = next(filter(_could_be_header, reversed(headers)), None)
    rows = np.array([number for number, _ in body[first:]])
    return Table(np.array([_numbers(row) for row in cells[first:]]), header, rows)


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    line = line.removesuffix(separator)
    return (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else line.split(separator)
    )


def _names(line: str, separator: str | None) -> list[str]:
    return _split(re.sub(r"\s+(?=[(\[])", "", line), separator)  # "x (mm)" is one name


def _could_be_header(names: list[str]) -> bool:
    """A comment may have as many words as there are columns."""
    return any(re.search(r"(^|[^a-z])[a-z]?x|pos.*x", name.lower()) for name in names) and any(
        "z" in name.lower() for name in names
    )


def _numbers(cells: list[str]) -> list[float]:
    def number(cell: str) -> float:
        try:
            return float(cell.replace(",", "."))  # a comma that did not end the cell is a decimal one
        except ValueError:
            return np.nan

    return list(map(number, cells))
