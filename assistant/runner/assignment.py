"""One task, as every kind of worker carries it out."""

import gc
import tempfile
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from assistant.runner.fingerprints import LIBRARIES, code_version
from assistant.runner.parcel import Parcel
from assistant.runner.values import plain, swapped
from tools.errors import AffordantError, BadInput, SetupError

WORKER_MEMORY = 2_000_000_000  # bytes: the vision models, a simulator and its renderer
# A worker has one core, for its sums, Mesa's drawing and its practice; and it never imports from the working folder.
WORKER_ENVIRONMENT = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "LP")} | {
    "OPENCV_FOR_THREADS_NUM": "1",
    "AFFORDANT_WORKERS": "1",
    "PYTHONSAFEPATH": "1",
}


@dataclass(frozen=True)
class Assignment:
    work: Callable[[Any], Any]
    task: Any  # with a token in place of each scene file's path
    scenes: dict[str, Parcel]  # by token
    code_version: str
    tidy: bool = True  # which takes too long for a small task


@dataclass(frozen=True)
class Answer:
    result: Any = None  # JSON values, with the same tokens
    error: Exception | None = None


class WorkerDied(Exception):
    pass


class Workers(Protocol):
    def room(self) -> int:
        """How many assignments may be under way."""
        ...

    def submit(self, assignment: Assignment) -> Future[Answer]:
        """The future raises `WorkerDied` if no answer will come."""
        ...

    def close(self) -> None: ...


def carry_out(assignment: Assignment) -> Answer:
    if assignment.tidy:
        gc.collect()  # the last task's frames hang in cycles, which are too few to set the collector off
    try:
        if assignment.code_version != code_version():
            raise SetupError(
                f"A worker has another version of Affordant, or of one of {', '.join(LIBRARIES)}. "
                "Install the same on every node, and don't edit it during a run."
            )
        with tempfile.TemporaryDirectory() as folder:
            scenes = enumerate(assignment.scenes.items())
            paths = {token: str(parcel.unpack(Path(folder, str(i)))) for i, (token, parcel) in scenes}
            result = plain(assignment.work(swapped(assignment.task, paths)))
        return Answer(swapped(result, {path: token for token, path in paths.items()}))
    except AffordantError as error:  # made anew, as not every subclass can be unpickled
        return Answer(error=(BadInput if isinstance(error, BadInput) else SetupError)(str(error)))
    except Exception:
        return Answer(error=RuntimeError(f"A worker failed on {assignment.task!r:.300}:\n{traceback.format_exc()}"))
