"""Point clouds: (n, 3) arrays in metres."""

import cv2
import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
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


def thin_out(points: Array, most: int) -> Array:
    """Downsampled just enough to leave no more than `most`."""
    thinned, pitch = points, 0.006
    while len(thinned) > most:
        thinned = downsample(points, pitch := pitch * 1.15)
    return thinned


def fit_circle(points: Array) -> tuple[Array, float]:
    """The centre and radius that fit points (n, 2), without those that stray from it, as a handle's do."""
    kept = points
    for _ in range(6):
        mean = kept.mean(axis=0)
        centred = kept - mean
        solution = np.linalg.lstsq(np.c_[2 * centred, np.ones(len(kept))], np.sum(centred**2, axis=1))[0]
        centre, radius = mean + solution[:2], float(np.sqrt(solution[2] + solution[:2] @ solution[:2]))
        stray = np.abs(np.linalg.norm(points - centre, axis=1) - radius)
        kept = points[stray <= np.quantile(stray, 0.7)]
    return centre, radius


def neighbour_graph(points: Array, radius: float) -> csr_array:
    """The symmetric graph that links points within `radius`, weighted by their distance."""
    i, j = KDTree(points).query_pairs(radius, output_type="ndarray").T
    lengths = np.linalg.norm(points[i] - points[j], axis=1) + 1e-9
    graph = coo_array((lengths, (i, j)), shape=(len(points), len(points)))
    return (graph + graph.T).tocsr()


def pieces(points: Array, link: float) -> np.ndarray:
    """Numbers each point by its piece, within which no step need be longer than `link`."""
    pairs = KDTree(points, balanced_tree=False).query_pairs(link, output_type="ndarray")
    return connected_components(coo_array((np.ones(len(pairs)), pairs.T), (len(points),) * 2), directed=False)[1]


def main_piece(points: Array, link: float) -> Array:
    piece = pieces(points, link)
    return points[piece == np.bincount(piece).argmax()]


def strays(points: Array) -> np.ndarray:
    """Which points are specks far from the rest, as where a mask's edge spills onto the wall behind."""
    coarse = downsample(points, 0.01)
    piece = pieces(coarse, 0.04)
    sizes = np.bincount(piece[KDTree(coarse).query(points)[1]], minlength=piece.max() + 1)
    return ~near(points, coarse[sizes[piece] >= 0.1 * sizes.max()], 0.15)


def in_box(points: Array, low: Array, high: Array) -> np.ndarray:
    """Which of `points` (..., 3) lie between two corners. On a whole frame, NumPy takes ten times as long."""
    if not points.size:
        return np.zeros(points.shape[:-1], bool)
    return (
        cv2.inRange(points.reshape(1, -1, 3), np.array(low, float), np.array(high, float)).reshape(points.shape[:-1])
        > 0
    )


def near(points: Array, others: Array, radius: float) -> np.ndarray:
    """Which of `points` lie within `radius` of any of `others`."""
    return np.isfinite(KDTree(others).query(points, distance_upper_bound=radius)[0])


def principal_axes(points: Array) -> Array:
    """Unit axes as rows, the direction of greatest spread first."""
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1].T[::-1]
