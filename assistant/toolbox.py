"""The tools' schemas, written once for the agent and for `Assistant.call`, and the running of one call."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.json_schema import SkipJsonSchema

from tools.cell.cell import Cell
from tools.cell.errand import Order
from tools.cell.job import Result
from tools.cell.orders import check_order
from tools.cell.practice import Region
from tools.errors import BadInput, UnknownName
from tools.vocabulary import ACTIONS, METHODS, OBJECTS, known_task

_OBJECT = f"One of: {', '.join(OBJECTS)}."
_ACTION = f"One of: {', '.join(ACTIONS)}."


@dataclass(frozen=True)
class Call:
    tool: str
    args: dict[str, Any]
    result: Result

    @property
    def moves(self) -> bool:
        return self.tool in TOOLS and TOOLS[self.tool].moves


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid")
    moves: ClassVar[bool] = True

    def check(self, cell: Cell) -> dict[str, Any]:
        """The arguments for the cell's method. Raises `BadInput` if the robot would refuse this."""
        return self.model_dump()


class Look(Tool):
    """List the objects in view, or find one and report its place and state. Nothing moves."""

    moves: ClassVar[bool] = False
    object: str | None = Field(None, description=f"{_OBJECT} Leave out to list everything.")


class Act(Tool):
    """Move the arm to do an action to an object. It finds the object, and tries until it measures a success."""

    object: str | None = Field(None, description=f"{_OBJECT} Leave out for what is held, or for a gesture.")
    action: str = Field(description=f"{_ACTION} Or one that the person has taught.")
    target: str | None = Field(None, description="What to pour into, or to place on or in. Leave out for the table.")
    method: str = Field("auto", description=f"One of: {', '.join(METHODS)}. Leave out unless the person names one.")
    max_attempts: int = Field(40, ge=1, le=1000)

    def check(self, cell: Cell) -> dict[str, Order]:
        held = cell.place.carrier.held
        name = self.object or (held.name if held and self.action in ("place", "pour") else None)
        return {"order": check_order(name, self.action, self.target, self.method, self.max_attempts)}


class Practise(Tool):
    """Learn where to touch an object by the cross-entropy method, with a reset before each of hundreds of attempts."""

    object: str = Field(description=_OBJECT)
    action: str | None = Field(None, description=_ACTION)
    region: Region = Field("mask", description="Where to sample. Scene and cube are baselines that do not learn.")
    reward: Literal["sparse", "dense"] = "sparse"
    iterations: int = Field(20, ge=1, le=100)

    def check(self, cell: Cell) -> dict[str, Any]:
        known_task(self.object, self.action)
        return self.model_dump()


class Rest(Tool):
    """Put down whatever is in the hand, and move the arm home."""


class Recall(Tool):
    """Say what is remembered from earlier attempts, and show where it applies. Nothing moves."""

    moves: ClassVar[bool] = False
    object: str | None = Field(None, description=f"{_OBJECT} Leave out for everything.")


class Forget(Recall):
    """Remove what is remembered. It first asks the person, and only their answer removes anything."""

    confirm: SkipJsonSchema[bool] = False  # no model is told of it, or believed about it


TOOLS: dict[str, type[Tool]] = {
    "look": Look,
    "act": Act,
    "practise": Practise,
    "rest": Rest,
    "recall": Recall,
    "forget": Forget,
}


def run_tool(cell: Cell, name: str, args: dict[str, Any], dry: bool = False) -> Call:
    """Bad arguments give a failed result, as the caller is often a language model. If `dry`, nothing moves."""
    if name not in TOOLS:
        raise UnknownName("tool", name, TOOLS)
    try:
        tool = _parse(TOOLS[name], args)
        checked = tool.check(cell)
        result = {"planned": True} if dry and tool.moves else getattr(cell, name)(**checked)
    except BadInput as error:
        result = refusal(str(error))
    return Call(name, args, result)


def refusal(reason: str) -> Result:
    return {"success": False, "attempts": 0, "progress": 0.0, "refused": True, "reason": reason}


def _parse(schema: type[Tool], args: dict[str, Any]) -> Tool:
    if unknown := args.keys() - schema.model_fields.keys():
        raise UnknownName("argument", min(unknown), schema.model_fields)
    try:
        # Models often send null for what they mean to leave out.
        return schema.model_validate({key: value for key, value in args.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"Bad argument {problem['loc'][0]!r}: {problem['msg']}.") from error
