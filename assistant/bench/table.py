"""Finished trials as rows, whatever their suite."""

import csv
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from assistant.runner.runner import Finished

Row = dict[str, Any]
LONGEST_CELL = 32_000  # characters: a spreadsheet holds no more, and only pictures are longer


def rows_of(finished: Sequence[Finished]) -> list[Row]:
    """A row for each result, or for each of a list of them. Rows of one task share its number."""
    rows = []
    for number, each in enumerate(finished):
        several = isinstance(each.result, list) and all(isinstance(part, dict) for part in each.result)
        # Trials that run in order name themselves in their results.
        task = {} if isinstance(each.task, list | None) else _cells(each.task, "seed")
        for result in each.result if several else [each.result]:
            rows.append({"group": each.group, "number": number} | task | _cells(result, "result"))
    return rows


def inputs_of(finished: Sequence[Finished]) -> set[str]:
    """The columns that were set, and not measured."""
    tasks = (task for each in finished for task in (each.task if isinstance(each.task, list) else [each.task]))
    return {"group", "number", "seed", *(name for task in tasks if isinstance(task, dict) for name in _cells(task, ""))}


def _cells(value: Any, name: str) -> Row:
    """The fields of nested records stand side by side."""
    if isinstance(value, str) and value.endswith(".toml") and not os.path.exists(value):
        return {name: Path(value).name}  # a suite's temporary folder says nothing, and differs between equal runs
    if not isinstance(value, dict):
        return {name: value}
    return {column: cell for key, each in value.items() for column, cell in _cells(each, key).items()}


def write_csv(rows: Sequence[Row], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows({column: _inert(cell) for column, cell in row.items()} for row in rows)


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(cell, list):
        text = json.dumps(cell, ensure_ascii=False)
        return text if len(text) <= LONGEST_CELL else ""
    risky = isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(tuple("=+-@")))
    return f"'{cell}" if risky else cell
