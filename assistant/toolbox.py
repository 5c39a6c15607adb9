"""The tools' schemas, written once for the agent and for `Assistant.call`, and the running of one call."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.json_schema import SkipJsonSchema

from assistant.language.understanding import check_unused
from tools.cell.cell import Cell
from tools.cell.errand import Order
from tools.cell.naming import is_known
from tools.cell.orders import check_order
from tools.cell.practice import Region
from tools.cell.teaching import check_not_same
from tools.errors import BadInput, Stopped, UnknownName
from tools.events import Result
from tools.input_files import expanded
from tools.motion.recordings import read_recording
from tools.perception.names import object_name
from tools.perception.photos import read_photo
from tools.skills.lessons import action_name, new_action_name
from tools.vocabulary import ACTIONS, METHODS, OBJECTS, known_action, split_name

MAX_REQUEST = 2000  # characters, of a request or an argument
_OBJECT = f"One of: {', '.join(OBJECTS)}; or another name. It may follow left, right, nearest, largest or a colour."
_ACTION = f"One of: {', '.join(ACTIONS)}."
_Step = Annotated[float, Field(ge=-0.5, le=0.5)]
_Turn = Annotated[float, Field(ge=-100, le=100)]


@dataclass(frozen=True)
class Call:
    tool: str
    args: dict[str, Any]
    result: Result

    @property
    def moves(self) -> bool:
        return self.tool in TOOLS and TOOLS[self.tool].moves


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=MAX_REQUEST)
    moves: ClassVar[bool] = True
    offered_to: ClassVar[tuple[str, ...]] = ("chat", "mcp")  # kinds of model

    @classmethod
    def offer(cls) -> dict[str, Any]:
        """The JSON schema that a model is given."""
        schema = cls.model_json_schema()
        return schema | {"properties": without_persons_arguments(schema["properties"])}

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
    at: SkipJsonSchema[tuple[float, float] | None] = None  # from a goal picture; a model would only guess

    confirm: bool = False  # that the mask of an unknown object is right

    def check(self, cell: Cell) -> dict[str, Any]:
        return {
            "order": check_order(Order(**self.model_dump(exclude={"confirm"})), cell.place),
            "confirm": self.confirm,
        }


class Practise(Tool):
    """Learn where to touch an object, with a reset before each of many attempts."""

    object: str = Field(description=_OBJECT)
    action: str | None = Field(None, description=_ACTION)
    target: str | None = Field(None, description="What to pour into, or to place on or in.")
    region: Region = Field("mask", description="Where to sample. Scene and cube are baselines that do not learn.")
    reward: Literal["sparse", "dense"] = "sparse"
    iterations: int | None = Field(None, ge=1, le=100, description="Leave out unless the person gives a number.")

    def check(self, cell: Cell) -> dict[str, Any]:
        if not cell.place.referee.can_reset:
            raise BadInput("Practice resets the world before each attempt, which only the simulator can.")
        asked = Order(self.object, known_action(split_name(self.object)[0], self.action), self.target, max_attempts=1)
        return self.model_dump(include={"region", "reward", "iterations"}) | {"order": check_order(asked, cell.place)}


class NameObject(Tool):
    """Learn the name of what is at a pixel of the fixed camera. With a known name, this corrects a wrong mask."""

    moves: ClassVar[bool] = False
    offered_to: ClassVar[tuple[str, ...]] = ()
    name: str
    click: tuple[float, float]

    def check(self, cell: Cell) -> dict[str, Any]:
        return {"name": object_name(self.name), "click": self.click}


class InferGoal(Tool):
    """The calls of `act` that lead from the camera's view, or from `before`, to a goal picture. Nothing moves."""

    model_config = ConfigDict(arbitrary_types_allowed=True)
    moves: ClassVar[bool] = False
    offered_to: ClassVar[tuple[str, ...]] = ("mcp",)  # in a chat, it runs by itself on a request that has a picture
    goal: SkipJsonSchema[Image.Image] | Path = Field(description="The file of a picture of how things should be.")
    before: SkipJsonSchema[Image.Image] | Path | None = None
    words: str = ""

    def check(self, cell: Cell) -> dict[str, Any]:
        return {"goal": read_photo(self.goal), "before": self.before and read_photo(self.before), "words": self.words}


class Rest(Tool):
    """Put down whatever is in the hand, and move the arm home."""


class Guide(Tool):
    """Take hold of a part, or move the hand one step, as part of a demonstration."""

    offered_to: ClassVar[tuple[str, ...]] = ()
    object: str | None = None
    click: tuple[float, float] | None = None  # a pixel of the fixed camera
    shift: tuple[_Step, _Step, _Step] = (0, 0, 0)
    turn_deg: tuple[_Turn, _Turn, _Turn] = (0, 0, 0)


class Teach(Tool):
    """Make a new action from one demonstration, or hear whether a try of it worked."""

    offered_to: ClassVar[tuple[str, ...]] = ("mcp",)  # it reads a file, which a chat has no way to name
    action: str
    file: Path | None = None
    object: str | None = None
    click: tuple[float, float] | None = None
    units: str | None = None
    orientation: str | None = None
    take: int = 1
    replay: Path | None = None
    worked: bool | Annotated[float, Field(ge=0, le=1)] | None = None
    by_hand: bool = Field(False, description="Record the person guiding a real arm, in place of a file.")

    def check(self, cell: Cell) -> dict[str, Any]:
        name, recording = (new_action_name if self.worked is None else action_name)(self.action), None
        if self.worked is None:
            check_unused(name)
        if self.file:
            recording = read_recording(expanded(self.file), self.units, self.orientation, self.take)
            check_not_same(self.file, self.replay)
        return self.model_dump(include={"object", "click", "replay", "worked", "by_hand"}) | {
            "action": name,
            "recording": recording,
        }


class Recall(Tool):
    """Say what is remembered from earlier attempts, and show where it applies. Nothing moves."""

    moves: ClassVar[bool] = False
    object: str | None = Field(None, description=f"{_OBJECT} Leave out for everything.")
    recent: bool = Field(False, description="Give the latest actions and their measured outcomes instead.")


class Forget(Tool):
    """Remove what is remembered. It first asks the person, and only their answer removes anything."""

    moves: ClassVar[bool] = False
    object: str | None = Field(None, description=f"{_OBJECT} Leave out for everything.")
    confirm: bool = False


TOOLS: dict[str, type[Tool]] = {
    "look": Look,
    "act": Act,
    "name_object": NameObject,
    "infer_goal": InferGoal,
    "practise": Practise,
    "rest": Rest,
    "guide": Guide,
    "teach": Teach,
    "recall": Recall,
    "forget": Forget,
}


def offered(to: str) -> list[str]:
    return [name for name, tool in TOOLS.items() if to in tool.offered_to]


def without_persons_arguments(args: dict[str, Any]) -> dict[str, Any]:
    """No model is told of these, or believed about them: consent, a verdict, and a file to write."""
    return {key: value for key, value in args.items() if key not in ("confirm", "worked", "replay")}


def run_tool(cell: Cell, name: str, args: dict[str, Any], dry: bool = False) -> Call:
    """Bad arguments give a failed result, as the caller is often a language model. If `dry`, nothing moves."""
    if name not in TOOLS:
        raise UnknownName("tool", name, TOOLS)
    steps = cell.place.arm.steps
    try:
        tool = _parse(TOOLS[name], args)
        checked = tool.check(cell)
        # Of an object that it has never met, `act` only looks and asks.
        order = checked.get("order") if name == "act" else None
        asks = order and not all(is_known(cell.place, each) for each in (order.object, order.target) if each)
        result = {"planned": True} if dry and tool.moves and not asks else getattr(cell, name)(**checked)
    except BadInput as error:
        result = refusal(str(error))
    except Stopped as error:  # a camera failed under a tool that only looks
        result = refusal(f"I could not: {error}.")
    if result.get("refused") and cell.place.arm.steps > steps:
        result["moved"] = True
    return Call(name, {key: _plain(value) for key, value in args.items()}, result)


def _plain(value: Any) -> Any:
    if isinstance(value, Image.Image):
        return f"a picture of {value.width} x {value.height}"
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value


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
