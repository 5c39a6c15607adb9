"""Rigid poses as 4 x 4 matrices: `T_a_b` takes points from frame b to frame a. Metres and radians."""

from typing import Any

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
    T = np.zeros((*np.broadcast_shapes(position.shape[:-1], rotation.shape[:-2]), 4, 4))
    T[..., :3, :3], T[..., :3, 3], T[..., 3, 3] = rotation, position, 1.0
    return T


def transform(T_a_b: Array, points_b: Array) -> Array:
    """Points (n, 3) in frame a; (k, n, 3) for k poses."""
    return points_b @ np.swapaxes(T_a_b[..., :3, :3], -1, -2) + T_a_b[..., None, :3, 3]


def unit(vectors: ArrayLike) -> Array:
    """Vectors (..., 3) of length 1; a zero vector stays zero."""
    vectors = np.asarray(vectors)
    return (
        vectors
        / np.maximum(
            np.sqrt(np.einsum("...i,...i", vectors, vectors, dtype=np.result_type(vectors, np.float32))), 1e-12
        )[..., None]
    )


def across(vector: Array, axis: Array) -> Array:
    """The part of `vector` at right angles to the unit vector `axis`."""
    return vector - np.sum(vector * axis, axis=-1, keepdims=True) * axis


def frame(z: ArrayLike, y_hint: ArrayLike) -> Array:
    """Rotations (..., 3, 3) with the given z axis, and their y axis as near to `y_hint` as that allows."""
    z_axis = unit(z)
    y_axis = unit(across(np.asarray(y_hint), z_axis))
    return np.stack(np.broadcast_arrays(np.cross(y_axis, z_axis), y_axis, z_axis), axis=-1)


def exp(rotvec: ArrayLike) -> Array:
    return Rotation.from_rotvec(rotvec).as_matrix()


def log(rotation: Array) -> Array:
    return Rotation.from_matrix(rotation, assume_valid=True).as_rotvec()


def wxyz(rotation: Array) -> Array:
    """The quaternion in MuJoCo's order."""
    return Rotation.from_matrix(rotation).as_quat(scalar_first=True)
