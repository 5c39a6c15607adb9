"""Reads a person's TOML file into a checked model."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from tools.errors import BadInput, UnknownName

MAX_BYTES = 100_000


def _printable(name: str) -> str:
    if any(letter < " " for letter in name):
        raise ValueError(f"{name!r} has a control character. In a path, write / for a backslash")
    return name


FileName = Annotated[str, Field(min_length=1), AfterValidator(_printable)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


Contents = TypeVar("Contents", bound=Table)


def read_toml(path: Path, model: type[Contents]) -> Contents:
    """Of a file that has passed `check_file`."""
    try:
        contents = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"can't be read as TOML in UTF-8: {error}.") from error
    try:
        return model.model_validate(contents)
    except ValidationError as error:
        # A misspelt key also makes its right spelling go missing; the misspelling is the cause.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        if problem["type"] == "extra_forbidden":
            table: Any = model
            for key in (part for part in problem["loc"][:-1] if isinstance(part, str)):
                table = _table_in(table.model_fields[key].annotation)
            raise UnknownName("key", problem["loc"][-1], table.model_fields) from error
        where = " ".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
        raise BadInput(f"{where}: {problem['msg'].removeprefix('Value error, ')}.".removeprefix(": ")) from error


def _table_in(annotation: Any) -> Any:
    """Of a list of tables, or of one that may be left out."""
    return _table_in(get_args(annotation)[0]) if get_args(annotation) else annotation
