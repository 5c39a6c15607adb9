"""What a real cell has found out about its taps, drawers and doors, in `fittings.json` under `home`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from tools.affordance.learner import Touch
from tools.errors import BadInput
from tools.geometry.arc import Arc
from tools.geometry.cloud import near
from tools.geometry.pose import Array
from tools.storage import write_whole

SAME_FITTING = 0.08  # m

_Vector = tuple[float, float, float]


class Stroke(BaseModel):
    """The last one that worked. Reversing it is the first thing to try, after a restart too."""

    model_config = ConfigDict(allow_inf_nan=False)

    action: str
    hand: Annotated[list[float], Field(min_length=16, max_length=16)]  # where it let go, by rows
    heading: _Vector
    turn: _Vector
    length: float
    width: float

    @classmethod
    def of(cls, action: str, touch: Touch) -> "Stroke":
        assert touch.motion and touch.T_world_hand is not None
        arc, hand = touch.motion, touch.T_world_hand.ravel().tolist()
        return cls(
            action=action,
            hand=hand,
            heading=arc.heading.tolist(),
            turn=arc.turn.tolist(),
            length=arc.length,
            width=touch.width,
        )

    @property
    def touch(self) -> Touch:
        arc = Arc(np.array(self.heading), np.array(self.turn), self.length)
        return Touch("", np.reshape(self.hand, (4, 4)), arc, self.width)


class Fitting(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    name: str
    path: Annotated[list[_Vector], Field(min_length=1)]  # of the grip, from shut to open
    headings: list[_Vector]  # toward open at each of those; of a knob, its axis
    spins: bool
    travel: PositiveFloat  # m
    left: float  # how far open the arm left it, from 0 to 1
    last: Stroke | None = None


class _File(BaseModel):
    format: Literal[1] = 1
    fittings: list[Fitting] = Field(default_factory=list)


class KnownFittings:
    def __init__(self, home: Path) -> None:
        self._path = home / "fittings.json"

    def at(self, name: str, points: Array) -> Fitting | None:
        return next((each for each in self._load() if _is_at(each, name, points)), None)

    def put(self, name: str, points: Array, fitting: Fitting | None) -> None:
        """In place of the one that was there. If it can't be written, the person is only asked again."""
        others = [each for each in self._load() if not _is_at(each, name, points)]
        with suppress(BadInput):
            self._save([*others, fitting] if fitting else others)

    def forget(self, name: str | None) -> None:
        if self._path.exists():
            self._save([each for each in self._load() if name not in (None, each.name)])

    def _load(self) -> list[Fitting]:
        try:
            return _File.model_validate_json(self._path.read_bytes()).fittings if self._path.exists() else []
        except (OSError, ValidationError) as error:
            raise BadInput(f"{self._path} is damaged, or from a newer Affordant. Delete it, or upgrade.") from error

    def _save(self, fittings: list[Fitting]) -> None:
        write_whole(self._path, _File(fittings=fittings).model_dump_json().encode())


def _is_at(fitting: Fitting, name: str, points: Array) -> bool:
    return fitting.name == name and bool(near(np.array(fitting.path), points, SAME_FITTING).any())
