"""Works out which columns of a recording hold its time, position and orientation."""

import re
from dataclasses import dataclass, field

import numpy as np

from tools.errors import BadInput
from tools.motion.tables import Table

METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
SECONDS_IN = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_UNITS = {
    **{unit: unit for unit in (*METRES_IN, *SECONDS_IN, "deg", "rad")},
    **{"meters": "m", "metres": "m", "inch": "in", "degrees": "deg", "radians": "rad", "seconds": "s"},
    **{"millimeters": "mm", "millimetres": "mm", "centimeters": "cm", "centimetres": "cm", "msec": "ms", "usec": "us"},
}
# Patterns over a name's words, run together and without its unit. {} is the axis; the first that fits every axis wins.
_POSITION = (
    "(pos|position|translation|trans|p|t)?{}",
    ".*(pos|position|translation|tcp|ee){}",
    "{}(pos|position)",
    ".*{}",
)
_ORIENTATIONS: tuple[tuple[str | None, tuple[str, ...], str | tuple[str, ...]], ...] = (
    ("xyzw", (".*(q|quat|quaternion|orientation|rotation|ori|rot){}", "[or]{}", "q[a-z]+{}", "{}"), "xyzw"),
    ("xyzw", ("(q|quat){}",), "1230"),
    ("euler", (".*{}",), ("roll", "pitch", "yaw")),
    ("euler", ("(euler|eul|rpy){}",), "xyz"),
    ("rotvec", (".*tcppose{}",), "345"),
    (None, ("(q|quat){}",), "1234"),  # makers differ on what these mean
    (None, ("(r|rot|rv|rotvec|rotation){}", ".*(rotvec|tcpr){}"), "xyz"),
)
_LIKE_A_TURN = r"^q|quat|rot|ang|eul|^(r|a|w|phi|psi|theta|alpha|r\d\d)$"
_TIME = (".*stamp", "(t|time|times|secs?|elapsed)(secs?)?", ".*stampsecs?", ".*time")


@dataclass
class Columns:
    position: list[int]
    time: int | None = None
    nanoseconds: int | None = None  # to add to the time, as ROS splits a stamp
    orientation: list[int] = field(default_factory=list)
    kind: str | None = None  # xyzw, wxyz, euler or rotvec, if the file says
    units: dict[int, str] = field(default_factory=dict)


def find_columns(table: Table) -> Columns:
    return _by_name(table.names, table) if table.names else _by_content(table)


def _by_name(names: list[str], table: Table) -> Columns:
    plain, units = [], {}
    for i, name in enumerate(names):
        words = re.findall(r"[a-z]+|\d+", name.lower().replace("µ", "u").replace("°", " deg"))
        if len(words) > 1 and words[-1] in _UNITS:
            units[i] = _UNITS[words.pop()]
        plain.append("".join(words))

    left = dict(enumerate(plain))

    def take(patterns: tuple[str, ...], axes: str | tuple[str, ...]) -> list[int]:
        for pattern in patterns:
            found = [[i for i, name in left.items() if re.fullmatch(pattern.format(axis), name)] for axis in axes]
            if all(len(each) > 1 for each in found) and len(axes) > 1:
                raise BadInput(f"it has several columns like {names[found[0][0]]!r}. Keep those of one pose.")
            if all(found):
                return [(each[0], left.pop(each[0]))[0] for each in found]
        return []

    for i in [i for i, name in left.items() if re.search("twist|vel|speed|acc|force|torque|wrench|cov|joint", name)]:
        del left[i]
    if "q5" in plain:  # then q1 to q4 are joints too
        take(("q{}",), "1234")
    kind, orientation = None, list[int]()
    for kind, patterns, axes in _ORIENTATIONS:  # noqa: B007
        if orientation := take(patterns, axes):
            break
    if not (position := take(_POSITION, "xyz") or take((".*pose{}",), "012")):
        raise BadInput(f"its header ({', '.join(names)[:200]}) names no x, y and z.")
    # A stamp that nobody filled in is all zeros.
    times = [i for pattern in _TIME for i in take((pattern,), "t") if np.any(table.numbers[:, i])]
    columns = Columns(position, next(iter(times), None), None, orientation, kind if orientation else None, units)
    if columns.time is not None and "sec" in names[columns.time].lower():
        columns.nanoseconds = next(iter(take((".*(nsecs?|nanosec)",), "t")), None)
    unread = [i for i, name in left.items() if re.search(_LIKE_A_TURN, name) and not re.fullmatch(r"q[0-9]", name)]
    if unread and not orientation:
        raise BadInput(
            f"its column {names[unread[0]]!r} is part of no whole orientation. Give qx, qy, qz, qw or roll, pitch, yaw."
        )
    return columns


def _by_content(table: Table) -> Columns:
    numbers, count = table.numbers, table.numbers.shape[1]
    if count not in (3, 4, 6, 7, 8):
        raise BadInput(f"it has {count} columns and no header. Add one that names t, x, y, z and qx, qy, qz, qw.")
    quaternion = next((i for i in (count - 4, count - 7) if count > 6 and _is_unit(numbers[:, i : i + 4])), None)
    if quaternion is None and count == 8:
        raise BadInput("it has 8 columns and no header, but no four of them make a unit quaternion.")
    timed = int(count in (4, 8) or (count == 7 and quaternion is None))
    orientation = range(timed + 3, count) if quaternion is None else range(quaternion, quaternion + 4)
    position = [i for i in range(timed, count) if i not in orientation]
    return Columns(position, 0 if timed else None, orientation=list(orientation))


def _is_unit(columns: np.ndarray) -> bool:
    return bool(np.mean(np.abs(np.linalg.norm(columns, axis=1) - 1) < 0.015) > 0.9)
