"""Scores a chat model's plans against labelled requests."""

import csv
import io
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from assistant.api import Assistant
from assistant.remote_model import ModelError
from assistant.toolbox import Call
from tools.errors import BadInput
from tools.input_files import check_file
from tools.motion.dmp import Trajectory
from tools.skills.lessons import Lesson, Lessons, Part
from tools.skills.shown import shown
from tools.vocabulary import ON_A_FAUCET, split_name

MAX_BYTES = 5_000_000
COLUMNS = ("request", "actions", "earlier")


@dataclass(frozen=True)
class Planned:
    request: str
    wanted: list[str]
    planned: list[str]
    error: str | None
    seconds: float

    @property
    def right(self) -> bool:
        return self.planned == self.wanted and not self.error

    @property
    def unasked(self) -> bool:
        return not set(self.planned) <= set(self.wanted)


def read_requests(path: Path) -> list[tuple[str, list[str], list[str]]]:
    """Each request, its actions and the requests before it."""
    check_file(path, MAX_BYTES, "list of requests")
    try:
        lines = io.StringIO(path.read_text("utf-8-sig"))
        rows = [row for row in csv.reader(lines, delimiter="\t") if any(map(str.strip, row))]
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise BadInput(f"Can't read {path} as tab-separated text in UTF-8: {error}.") from error
    header = [cell.strip().lower() for cell in rows[0]] if rows else []
    if "request" in header:
        columns = [i for name in COLUMNS for i, cell in enumerate(header) if cell.startswith(name)]
        rows = [[row[i] for i in columns if i < len(row)] or [""] for row in rows[1:]]
    for row in rows or [[""]]:
        if len(row) < 2 or not all(map(str.strip, row[:2])) or "\t" in row[0]:
            raise BadInput(f"Each line of {path} needs a request, a tab, and actions or none, unlike {row[0][:60]!r}.")

    def parts(text: str, between: str) -> list[str]:
        return [" ".join(each.split()) for each in text.split(between) if each.strip()]

    return [
        (row[0].strip(), [each for each in parts(row[1].lower(), ";") if each != "none"], parts("".join(row[2:3]), "|"))
        for row in rows
    ]


def plan_all(path: Path, model: str | None, base_url: str | None, most: int | None = None) -> list[Planned]:
    """In the default kitchen, with the actions `wave` and `tip_over` taught."""
    requests, planned = read_requests(path), []
    requests = requests[:: len(requests) // most + 1] if most else requests
    with (
        tempfile.TemporaryDirectory() as home,
        Assistant(home=home, model=model, base_url=base_url, finder="examples") as robot,
    ):
        _teach(Lessons(robot.home))
        robot.warm_up()
        for request, wanted, earlier in tqdm(requests, desc="requests", disable=None, leave=False):
            began, calls, error = time.perf_counter(), [], None
            try:
                calls = robot.plan(request, earlier=earlier)
            except ModelError as failure:
                error = str(failure)
            seconds = (time.perf_counter() - began) / (1 + len(earlier))
            planned.append(Planned(request, wanted, [_label(call) for call in calls if call.moves], error, seconds))
            if len(planned) == 3 and all(each.error for each in planned):
                raise ModelError(error)
    return planned


def _label(call: Call) -> str:
    if call.tool != "act":
        return call.tool
    words = call.args.get("object") or (call.args["action"] not in ("place", "pour") and call.args.get("target"))
    name = split_name(words)[0] if words else ""
    action = "_".join(call.args["action"].lower().split())
    return f"{ON_A_FAUCET.get(action, action) if name == 'faucet' else action} {name * (action != 'wave')}".strip()


def _teach(lessons: Lessons) -> None:
    """Plans need only the names, so the motion is any."""
    times = np.linspace(0, 1, 20)
    motion = Trajectory(times, np.outer(times, (0, 0.1, 0)), np.tile((0.0, 0, 0, 1), (20, 1)))
    lessons.save(Lesson("wave", motion))
    lessons.save(Lesson("tip_over", motion, Part("mug", shown("pick_up").subpart)))
