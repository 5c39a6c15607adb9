"""Tasks and results as JSON values."""

import dataclasses
import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter


def plain(value: Any) -> Any:
    def simpler(each: Any) -> Any:
        if dataclasses.is_dataclass(each):
            return {field.name: getattr(each, field.name) for field in dataclasses.fields(each)}
        if isinstance(each, np.ndarray | np.generic):
            return each.tolist()
        if isinstance(each, Path):
            return str(each)
        raise TypeError(f"Tasks and results are dataclasses of plain values, but one holds a {type(each).__name__}.")

    return json.loads(json.dumps(value, default=simpler))


def as_returned_by(work: Callable[..., Any], value: Any) -> Any:
    """The inverse of `plain`, by the type that `work` declares."""
    return _result_type(work.func if isinstance(work, partial) else work).validate_python(value)


@cache
def _result_type(work: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(work).get("return", Any))


def with_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy in which every string and path, at any depth, has been through `change`."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Path):
        return Path(change(str(value)))
    if type(value) in (list, tuple):
        return type(value)(with_strings(each, change) for each in value)
    if isinstance(value, dict):
        return {key: with_strings(each, change) for key, each in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = (field.name for field in dataclasses.fields(value) if field.init)
        return dataclasses.replace(value, **{name: with_strings(getattr(value, name), change) for name in fields})
    return value


def swapped(value: Any, swaps: dict[str, str]) -> Any:
    return with_strings(value, lambda text: swaps.get(text, text)) if swaps else value
