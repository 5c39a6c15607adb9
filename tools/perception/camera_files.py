"""Reads a camera's intrinsics: our JSON, Open3D's, ROS camera_info YAML, or a 3 x 3 matrix."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from tools.errors import BadInput
from tools.geometry.pose import Array
from tools.input_files import check_file, open_array

MAX_BYTES = 100_000
_MATRIX_KEYS = ("intrinsic_matrix", "camera_matrix", "K", "k", "cam_K")
_SHAPES = "Give fx, fy, cx and cy in JSON, Open3D's JSON, ROS camera_info YAML, or a 3 x 3 matrix."


@dataclass(frozen=True, eq=False)
class CameraFile:
    intrinsics: Array  # (3, 3)
    size: tuple[int, int] | None = None  # width and height, if it says
    units_per_metre: float | None = None  # of the depth, if it says


def read_camera(path: Path) -> CameraFile:
    check_file(path, MAX_BYTES, "camera file")
    try:
        if path.suffix.lower() == ".npy":
            return CameraFile(_checked(open_array(path).tolist()))
        return _parse(path.read_text("utf-8-sig"))
    except (
        OSError,
        ValueError,
        TypeError,
        KeyError,
        RecursionError,
        OverflowError,
        StopIteration,
        yaml.YAMLError,
    ) as error:
        raise BadInput(
            f"{path.name} is no camera file that I can read: {' '.join(str(error).split())[:150]}. {_SHAPES}"
        ) from error


def _parse(text: str) -> CameraFile:
    bare = re.sub(r"#.*", "", text).strip()
    if ":" not in bare:
        return CameraFile(_checked([float(word) for word in re.split(r"[\s,;\[\]]+", bare) if word]))
    # Every scalar is read as text, so no tag builds anything. `rostopic echo` ends a message with "---".
    fields: Any = (
        json.loads(text)
        if bare.startswith("{")
        else next(yaml.load_all(text.removeprefix("%YAML:1.0"), yaml.BaseLoader))
    )
    fields = dict(fields.get("intrinsic", fields)) if isinstance(fields, dict) else {}
    fields |= {ours: fields[theirs] for ours, theirs in (("cx", "ppx"), ("cy", "ppy")) if theirs in fields}
    if (key := next((key for key in _MATRIX_KEYS if key in fields), None)) is not None:
        values = fields[key]["data"] if isinstance(fields[key], dict) else fields[key]
    elif missing := [key for key in ("fx", "fy", "cx", "cy") if key not in fields]:
        raise ValueError(f"it has no {missing[0]}")
    else:
        values = [fields["fx"], 0, fields["cx"], 0, fields["fy"], fields["cy"], 0, 0, 1]
    width, height = (fields.get(side, fields.get(f"image_{side}")) for side in ("width", "height"))
    units = fields.get("depth_units_per_metre", fields.get("depth_units_per_meter"))
    if units is None and "depth_scale" in fields:
        units = _units_from(float(fields["depth_scale"]), in_millimetres="cam_K" in fields)
    if units is not None and not 1e-6 < float(units) < 1e12:
        raise ValueError("its depth_units_per_metre must be above 0, and plausible")
    size = round(float(width or 0)), round(float(height or 0))
    return CameraFile(_checked(values), size if all(size) else None, units and float(units))


def _units_from(scale: float, in_millimetres: bool) -> float:
    """Open3D counts units per metre, RealSense metres per unit, and BOP millimetres per unit."""
    if scale <= 0 or not (in_millimetres or scale >= 100 or scale < 0.01):
        raise ValueError(f"its depth_scale of {scale:g} could mean several things, so give depth_units_per_metre")
    return 1000 / scale if in_millimetres else max(scale, 1 / scale)


def _checked(values: Any) -> Array:
    # Only two levels are opened: by aliases, a short YAML file can nest billions of values.
    numbers = [float(each) for row in values[:10] for each in (row[:10] if isinstance(row, list) else [row])]
    if len(numbers) != 9 or isinstance(values, str):
        raise ValueError("its matrix does not have 9 numbers")
    matrix = np.reshape(numbers, (3, 3))
    matrix = matrix.T if matrix[2, 0] else matrix  # Open3D and MATLAB store it by columns
    if not (np.abs(matrix).max() < 1e6 and np.allclose(matrix[2], (0, 0, 1)) and np.all(np.diag(matrix)[:2] > 10)):
        raise ValueError("its matrix is not [fx 0 cx; 0 fy cy; 0 0 1], in pixels")
    return matrix
