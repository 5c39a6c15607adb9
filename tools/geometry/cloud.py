"""Point clouds: (n, 3) arrays in metres."""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.spatial import KDTree

from tools.geometry.pose import Array


def downsample(points: Array, pitch: float) -> Array:
    """The mean of the points in each occupied voxel."""
    if not len(points):
        return points
    cells = np.floor((points - points.min(axis=0)) / pitch).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(axis=0) + 1))
    _, voxel, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.stack([np.bincount(voxel, column) for column in points.T], axis=1) / counts[:, None]


def neighbour_graph(points: Array, radius: float) -> csr_array:
    """The symmetric graph that links points within `radius`, weighted by their distance."""
    i, j = KDTree(points).query_pairs(radius, output_type="ndarray").T
    lengths = np.linalg.norm(points[i] - points[j], axis=1) + 1e-9
    graph = coo_array((lengths, (i, j)), shape=(len(points), len(points)))
    return (graph + graph.T).tocsr()


def near(points: Array, others: Array, radius: float) -> np.ndarray:
    """Which of `points` lie within `radius` of any of `others`."""
    return np.isfinite(KDTree(others).query(points, distance_upper_bound=radius)[0])


def principal_axes(points: Array) -> Array:
    """Unit axes as rows, the direction of greatest spread first."""
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1].T[::-1]
