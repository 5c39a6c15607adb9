"""K-DAP's kernel between subparts (Kroemer and others).

A subpart is the points p_i of an object in a frame, weighted by w(p) = exp(-|p|^2 / H^2). With length scale h:

    f(x)    = sum_i w(p_i) exp(-|x - p_i|^2 / h^2)
    <a, b>  = integral of f_a f_b, proportional to sum_ij w(p_i) w(q_j) exp(-|p_i - q_j|^2 / (2 h^2))
    k(a, b) = <a, b> / sqrt(<a, a> <b, b>)

f is smooth, so its samples on a grid of pitch 0.85 h hold all of it, and k is the dot product of two unit vectors.
"""

from collections.abc import Iterable

import numpy as np

from tools.geometry.pose import Array

PART_SIZE = 0.04  # m: H
REACH = 2.2 * PART_SIZE  # beyond this a point weighs under 1%
CLOUD_PITCH = 0.006  # m between a subpart's points


def subpart(points: Array, T_world_frame: Array) -> Array:
    """The points (n, 3) that count, in the frame."""
    offsets = points - T_world_frame[:3, 3]
    return offsets[np.einsum("ij,ij->i", offsets, offsets) < REACH**2] @ T_world_frame[:3, :3]


def weights(offsets: Array) -> Array:
    return np.exp(-np.einsum("ij,ij->i", offsets, offsets) / PART_SIZE**2)


def features(subparts: Iterable[Array], scale: float) -> Array:
    """(k, d) unit vectors whose dot products are the kernel at length scale `scale`."""
    pitch = 0.85 * scale
    half = int(np.ceil((REACH + scale) / pitch))
    grid = (np.arange(-half, half + 1) * pitch / scale).astype(np.float32)
    rows = []
    for points in subparts:
        # The Gaussian is a product over the axes. The floor keeps its tails from becoming slow subnormal numbers.
        x, y, z = np.exp(-np.minimum(((points.T / scale).astype(np.float32)[..., None] - grid) ** 2, 20))
        x *= weights(points).astype(np.float32)[:, None]
        f = ((x[:, :, None] * y[:, None, :]).reshape(len(points), len(grid) ** 2).T @ z).ravel()
        rows.append(f / max(np.sqrt(f @ f), 1e-20))
    return np.array(rows, np.float32).reshape(-1, len(grid) ** 3)
