"""Reads the numbers of a recording, from text or `.npy`, with the names of its columns if it gives any."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from scipy.spatial.transform import Rotation

from tools.errors import BadInput
from tools.geometry.pose import Array
from tools.input_files import open_array

MAX_BYTES, MAX_ROWS = 50_000_000, 500_000
MAX_COLUMNS, LONGEST_LINE = 1000, 50_000
HUGE = 1e30  # no clock or length is so large, and its square would overflow
_COMMENT = ("#", "%", "//", "```")
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|N/A|VALUE!|REF!|NUM!|NAME\?|NULL!)")


@dataclass(frozen=True, eq=False)
class Table:
    numbers: Array  # (rows, columns); NaN where a cell is no number
    names: list[str] | None
    rows: np.ndarray  # what a person would call each: its line in a text file, from 1
    takes: int = 1
    units: str | None = None  # of length, if a comment states them


def read_table(path: Path, take: int) -> Table:
    """Of a file that has passed `check_file`."""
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
    array = open_array(path)
    if array.nbytes and (max(array.shape, default=0) > MAX_ROWS or array.itemsize > 8 * MAX_COLUMNS):
        raise BadInput(f"a recording may have {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns at most.")
    names = None
    if array.dtype.names:  # a field of three or four values is a position or a quaternion
        sizes = {name: int(np.prod(array.dtype[name].shape)) for name in array.dtype.names}
        names = [
            name + (f"_{axis}" if size > 1 else "")
            for name, size in sizes.items()
            for axis in "xyzw".ljust(size)[:size]
        ]
    if (
        any(array.dtype[name].base.kind not in "fiu" for name in array.dtype.names)
        if array.dtype.names
        else array.dtype.kind not in "fiu"
    ):
        raise BadInput(f"it holds {array.dtype}, not numbers.")
    with np.errstate(all="ignore"):
        numbers = np.array(structured_to_unstructured(array) if names else array, float)
        numbers[np.abs(numbers) > HUGE] = np.nan
    if numbers.ndim == 3 and numbers.shape[1:] == (4, 4) and np.allclose(numbers[:, 3], (0, 0, 0, 1)):
        return _from_matrices(numbers)
    if numbers.ndim not in (2, 3) or not numbers.size or (numbers.ndim == 3 and len(numbers) > max(numbers.shape[1:])):
        raise BadInput(f"its shape is {numbers.shape}, not (rows, columns), (takes, rows, columns) or (rows, 4, 4).")
    takes = numbers.reshape(-1, *numbers.shape[-2:])
    chosen = takes[min(max(take, 1), len(takes)) - 1]
    chosen = chosen.T if len(chosen) <= 8 and chosen.shape[1] > 16 else chosen
    return Table(chosen, names, np.arange(1, len(chosen) + 1), len(takes))


def _from_matrices(poses: Array) -> Table:
    for row in np.flatnonzero(
        ~np.isfinite(poses).all(axis=(1, 2)) | ~(np.abs(np.linalg.det(np.nan_to_num(poses)) - 1) < 0.1)
    )[:1]:
        raise BadInput(f"row {row + 1} has a NaN, or is no rigid pose.")
    numbers = np.c_[poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()]
    return Table(numbers, ["x", "y", "z", "qx", "qy", "qz", "qw"], np.arange(1, len(poses) + 1))


def _read_text(text: str) -> Table:
    every_line = text.split("\n", 2 * MAX_ROWS + 2000)  # every other one may be blank
    if max(map(len, every_line)) > LONGEST_LINE or len(every_line) > 2 * MAX_ROWS + 2000:
        raise BadInput(f"a recording may have {MAX_ROWS:,} rows, each of {LONGEST_LINE:,} characters, at most.")
    text = _SPREADSHEET_ERROR.sub("nan", text).replace("\u2212", "-")
    lines = [
        (number, line.strip(" \r\x1a")) for number, line in enumerate(text.splitlines(), 1) if line.strip(" \t,;\x1a")
    ]
    if len(lines) > MAX_ROWS + 1000:
        raise BadInput(f"a recording may have {MAX_ROWS:,} rows at most.")
    body = [
        (number, line.partition("#")[0].rstrip(" ")) for number, line in lines if not line.lstrip().startswith(_COMMENT)
    ]
    sample = body[len(body) // 2][1] if body else ""
    separator = next((mark for mark in ";\t," if mark in sample.strip()), None)
    if len(_split(sample, separator)) > MAX_COLUMNS:
        raise BadInput(f"a recording may have {MAX_COLUMNS:,} columns at most.")
    cells = [_split(line, separator) for _, line in body]
    first = next((i for i, row in enumerate(cells) if _is_data(row)), None)
    if first is None:
        raise BadInput("it has no rows of three or more numbers.")
    width = len(cells[first])
    for (number, _), row in zip(body[first:], cells[first:], strict=True):
        if len(row) != width:
            raise BadInput(f"row {number} has {len(row)} columns, but row {body[first][0]} has {width}.")
    numbers, rows = np.array([_numbers(row) for row in cells[first:]]), np.array([number for number, _ in body[first:]])
    if first and cells[first - 1][0] == "" and _counts_up(cells[first - 1][1:]):  # pandas' own labels
        numbers = numbers[:, 1:]
    above = [line.lstrip("#%/ ") for number, line in lines if number < rows[0]]
    header = _header(above, separator, numbers)
    stated = re.search(r"\bunits?\b\W+(mm|cm)\b", "\n".join(above), re.IGNORECASE)
    # An empty column after the last is only a separator at each line's end.
    numbers = numbers[:, : len(header)] if header else numbers[:, : _filled(numbers)]
    return Table(numbers, header, rows, units=stated[1].lower() if stated else None)


def _filled(numbers: Array) -> int:
    """The count of columns, up to the last that has a number."""
    return int(np.flatnonzero(np.isfinite(numbers).any(axis=0)).max(initial=-1)) + 1


def _is_data(row: list[str]) -> bool:
    """A broken first row must be named, not taken for a header."""
    numbers = np.isfinite(_numbers(row)).sum() + sum(cell.strip().lower() == "nan" for cell in row)
    return numbers >= 3 and not _counts_up(row[row[0] == "" :])


def _counts_up(row: list[str]) -> bool:
    return row == [str(i) for i in range(len(row))]


def _header(above: list[str], separator: str | None, numbers: Array) -> list[str] | None:
    """The last line that names the columns, with the units of the line under it if that gives them."""
    filled = _filled(numbers)
    for i, line in reversed(list(enumerate(above))):
        line = re.sub(r"^[\w ]+:\s", "", line)  # as in "columns: t x y z"
        for names in (_names(line, mark) for mark in (separator, ",", None)):
            if _could_be_header(names) and filled <= len(names) <= numbers.shape[1]:
                units = _names(above[i + 1], separator) if i + 1 < len(above) else []
                return (
                    [f"{name} ({unit})" for name, unit in zip(names, units, strict=True)]
                    if len(units) == len(names)
                    else names
                )
        if (
            _could_be_header(names := _names(line, separator))
            and len(names) > 2
            and i == len(above) - 1
            and all(" " not in name.strip() for name in names)
            and separator
        ):
            raise BadInput(f"its header has {len(names)} columns, but its rows have {numbers.shape[1]}.")
    return None


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    return (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else line.split(separator)
    )


def _names(line: str, separator: str | None) -> list[str]:
    return _split(re.sub(r"(?<!\s)\s+(?=[(\[])", "", line), separator)  # "x (mm)" is one name


def _could_be_header(names: list[str]) -> bool:
    """A comment may have as many words as there are columns."""
    words = [re.findall(r"[a-z]+", name.lower()) for name in names]
    named = (
        any(re.fullmatch(rf"(t|p|pos|position)?{axis}|{axis}pos\w*", word) for each in words for word in each)
        for axis in "xyz"
    )
    return all(named) or sum("pose" in each for each in words) >= 6


def _numbers(cells: list[str]) -> list[float]:
    def number(cell: str) -> float:
        try:
            value = float(cell.replace(",", "."))  # a comma that did not end the cell is a decimal one
            return value if abs(value) <= HUGE else np.nan
        except ValueError:
            return np.nan

    return list(map(number, cells))
