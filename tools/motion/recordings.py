"""Reads a recorded motion as people save it, and says which conventions it was read by."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from tools.errors import BadInput, UnknownName
from tools.geometry.pose import Array
from tools.input_files import check_file
from tools.motion.columns import METRES_IN, SECONDS_IN, Columns, find_columns
from tools.motion.dmp import Trajectory
from tools.motion.tables import MAX_BYTES, Table, read_table

ORIENTATIONS = {
    "xyzw": "quaternions in the order x, y, z, w",
    "wxyz": "quaternions in the order w, x, y, z",
    "euler": "roll, pitch and yaw about the fixed x, y and z",
    "rotvec": "rotation vectors",
}
LARGEST = 2.5  # m across: more than any arm sweeps
LONGEST = 600.0  # s
EASY_SPEED = (0.12, 0.6)  # m/s and rad/s on average, for a recording with no clock


@dataclass(frozen=True, eq=False)
class Recording:
    trajectory: Trajectory  # in metres and seconds, in the recording's own frame
    conventions: dict[str, str]


def read_recording(path: Path, units: str | None = None, orientation: str | None = None, take: int = 1) -> Recording:
    """`units` and `orientation` overrule what the file seems to say."""
    if units and units not in METRES_IN:
        raise UnknownName("units", units, METRES_IN)
    if orientation and orientation not in ORIENTATIONS:
        raise UnknownName("orientation", orientation, ORIENTATIONS)
    check_file(path, MAX_BYTES, "recording")
    try:
        table = read_table(path, take)
        columns = find_columns(table)
        _check_finite(table, columns)
        positions, units = _positions(table, columns, units)
        rotations, turned_by = _rotations(table, columns, orientation)
        if np.ptp(positions, axis=0).max() < 0.001 and (rotations[0].inv() * rotations).magnitude().max() < 0.01:
            raise BadInput("nothing moves in it.")
        times, timed_by = _times(table, columns) or _easy_times(positions, rotations)
    except BadInput as error:
        raise BadInput(f"{path.name}: {error}") from error
    kept = np.r_[True, np.diff(times) > 0]  # of rows with one time, the first
    conventions = {"units": units, "orientation": turned_by, "time": timed_by}
    conventions |= {"take": f"take {take} of {table.takes}"} if table.takes > 1 else {}
    return Recording(Trajectory(times[kept], positions[kept], rotations.as_quat()[kept]), conventions)


def _check_finite(table: Table, columns: Columns) -> None:
    used = [i for i in (columns.time, columns.nanoseconds, *columns.position, *columns.orientation) if i is not None]
    for row, column in np.argwhere(~np.isfinite(table.numbers[:, used]))[:1]:
        raise BadInput(f"row {table.rows[row]} has a NaN, or no number, in column {used[column] + 1}.")


def _positions(table: Table, columns: Columns, units: str | None) -> tuple[Array, str]:
    stated = {columns.units[i] for i in columns.position if columns.units.get(i) in METRES_IN}
    if len(stated) > 1 and not units:
        raise BadInput(f"its x, y and z are in different units ({', '.join(sorted(stated))}).")
    units = units or next(iter(stated), table.units or "m")
    positions = table.numbers[:, columns.position] * METRES_IN[units]
    if (size := np.ptp(positions, axis=0).max()) > LARGEST:
        raise BadInput(
            f"it spans {size:.3g} m if it is in {'metres' if units == 'm' else units}, and the limit is {LARGEST} m. "
            f"Give its units with --units ({', '.join(METRES_IN)})."
        )
    return positions, units


def _rotations(table: Table, columns: Columns, kind: str | None) -> tuple[Rotation, str]:
    values = table.numbers[:, columns.orientation]
    if not columns.orientation:
        return Rotation.identity(len(values)), "no orientation"
    if kind and len(columns.orientation) != (4 if kind in ("xyzw", "wxyz") else 3):
        raise BadInput(f"it has {len(columns.orientation)} columns of orientation, which can't be {kind}.")
    if len(columns.orientation) == 4:
        for row in np.flatnonzero(np.abs(np.linalg.norm(values, axis=1) - 1) > 0.1)[:1]:
            raise BadInput(
                f"row {table.rows[row]} has a quaternion of length {np.linalg.norm(values[row]):.2g}, not 1."
            )
        if columns.kind and not kind:  # the header has put them in order
            order = "wxyz" if columns.orientation[3] < columns.orientation[0] else "xyzw"
            return Rotation.from_quat(values), ORIENTATIONS[order]
        values = table.numbers[:, sorted(columns.orientation)]
        return Rotation.from_quat(values, scalar_first=kind == "wxyz"), ORIENTATIONS[kind or "xyzw"]
    stated = columns.units.get(columns.orientation[0])
    degrees = stated == "deg" or (stated != "rad" and np.abs(values).max() > 4 * np.pi)
    readings = {
        "euler": Rotation.from_euler("xyz", values, degrees=degrees),
        "rotvec": Rotation.from_rotvec(values, degrees=degrees),
    }
    kind = kind or columns.kind or _smoother(readings, named=bool(table.names))
    return readings[kind], f"{ORIENTATIONS[kind]}, in {'degrees' if degrees else 'radians'}"


def _smoother(readings: dict[str, Rotation], named: bool) -> str:
    """Where three angles wrap round, only the right reading goes on smoothly."""
    jumps = {kind: (turns[:-1].inv() * turns[1:]).magnitude().max() for kind, turns in readings.items()}
    best, worst = sorted(jumps, key=lambda kind: jumps[kind])
    if jumps[worst] > 3 * jumps[best] + 0.02:
        return best
    euler, rotvec = (turns * turns[0].inv() for turns in readings.values())
    if named or (euler.inv() * rotvec).magnitude().max() < np.radians(1):  # rx, ry, rz are mostly a vector's
        return "rotvec"
    raise BadInput(
        "its three angles could be roll, pitch and yaw, or a rotation vector. Use --orientation euler or rotvec."
    )


def _times(table: Table, columns: Columns) -> tuple[Array, str] | None:
    if columns.time is None:
        return None
    raw = table.numbers[:, columns.time]
    if columns.nanoseconds is not None:
        raw = raw - raw[0] + 1e-9 * table.numbers[:, columns.nanoseconds]
    for row in np.flatnonzero(np.diff(raw) < 0)[:1]:
        raise BadInput(f"time runs backwards at row {table.rows[row + 1]}.")
    steps = np.diff(raw)[np.diff(raw) > 0]
    if not len(steps):
        raise BadInput("its time never advances.")
    unit, step = columns.units.get(columns.time), np.median(steps)
    if unit not in SECONDS_IN:
        if step == 1 and np.all(raw % 1 == 0) and len(raw) > 30:  # a count of frames
            return None
        unit = next(
            (unit for unit, seconds in SECONDS_IN.items() if step * seconds < (2 if len(raw) > 30 else 30)), "ns"
        )
    if np.ptp(raw) * SECONDS_IN[unit] > LONGEST:
        raise BadInput(f"it lasts {np.ptp(raw) * SECONDS_IN[unit]:.0f} s, and the limit is {LONGEST:.0f}.")
    return raw * SECONDS_IN[unit], f"time in {unit}"


def _easy_times(positions: Array, rotations: Rotation) -> tuple[Array, str]:
    some = np.linspace(0, len(positions) - 1, 100).astype(int)  # so that noise doesn't count as distance
    distance = np.linalg.norm(np.diff(positions[some], axis=0), axis=1).sum()
    angle = (rotations[some[:-1]].inv() * rotations[some[1:]]).magnitude().sum()
    seconds = max(distance / EASY_SPEED[0], angle / EASY_SPEED[1], 2.0)
    return np.linspace(0, seconds, len(positions)), f"no clock, so even steps over {seconds:.1f} s"
