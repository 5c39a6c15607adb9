"""Rigid poses as 4 x 4 matrices: `T_a_b` takes points from frame b to frame a. Metres and radians."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

UP = np.array([0.0, 0.0, 1.0])


def pose(position: ArrayLike = (0, 0, 0), rotation: ArrayLike | None = None) -> Array:
    """Poses (..., 4, 4) from positions (..., 3) and rotation matrices (..., 3, 3), broadcast together."""
    position = np.asarray(position)
    rotation = np.eye(3) if rotation is None else np.asarray(rotation)
    T = np.zeros((*np.broadcast(position[..., 0], rotation[..., 0, 0]).shape, 4, 4))
    T[..., :3, :3], T[..., :3, 3], T[..., 3, 3] = rotation, position, 1.0
    return T


def transform(T_a_b: Array, points_b: Array) -> Array:
    """Points (n, 3) in frame a; (k, n, 3) for k poses."""
    return points_b @ np.swapaxes(T_a_b[..., :3, :3], -1, -2) + T_a_b[..., None, :3, 3]


def unit(vectors: ArrayLike) -> Array:
    """Vectors (..., 3) of length 1; a zero vector stays zero."""
    vectors = np.asarray(vectors)
    if vectors.ndim == 1:
        return vectors / max(math.sqrt(vectors @ vectors), 1e-12)
    squares = np.einsum("...i,...i", vectors, vectors, dtype=np.result_type(vectors, np.float32))
    return vectors / np.maximum(np.sqrt(squares), 1e-12)[..., None]


def across(vector: Array, axis: Array) -> Array:
    """The part of `vector` at right angles to the unit vector `axis`."""
    return vector - np.vecdot(vector, axis)[..., None] * axis


def frame(z: ArrayLike, y_hint: ArrayLike) -> Array:
    """Rotations (..., 3, 3) with the given z axis, and their y axis as near to `y_hint` as that allows."""
    z_axis = unit(z)
    y_axis = unit(across(np.asarray(y_hint), z_axis))
    return np.stack(np.broadcast_arrays(np.cross(y_axis, z_axis), y_axis, z_axis), axis=-1)


def exp(rotvec: ArrayLike) -> Array:
    rotvec = np.asarray(rotvec, float)
    # For the one rotation of a control period, OpenCV takes a twentieth of SciPy's time.
    return np.asarray(cv2.Rodrigues(rotvec)[0], float) if rotvec.ndim == 1 else Rotation.from_rotvec(rotvec).as_matrix()


def log(rotation: Array) -> Array:
    if rotation.ndim == 2 and rotation.trace() > 0:  # near a half turn, the axis is lost in rounding
        (_, xy, xz), (yx, _, yz), (zx, zy, _) = rotation.tolist()
        sine = math.hypot(zy - yz, xz - zx, yx - xy) / 2
        return np.array([zy - yz, xz - zx, yx - xy]) * (math.atan2(sine, (rotation.trace() - 1) / 2) / (2 * sine or 1))
    return Rotation.from_matrix(rotation, assume_valid=True).as_rotvec()


def wxyz(rotation: Array) -> Array:
    """The quaternion in MuJoCo's order."""
    return Rotation.from_matrix(rotation).as_quat(scalar_first=True)
