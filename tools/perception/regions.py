"""Proposes the regions of an RGB-D frame that might each be one object. They overlap; the finder chooses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import compress

import numpy as np
from scipy.ndimage import binary_fill_holes
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from tools.geometry.camera import Observation
from tools.geometry.cloud import in_box, principal_axes
from tools.geometry.pose import Array, Mask, unit
from tools.perception.pixels import Links, chromaticity, convex

REACH = 1.3  # m from the arm's base
LARGEST = 0.85  # m across
FEWEST_PIXELS = 12  # of a frame about 640 wide, as all distances in pixels here are
MOST_REGIONS = 100
LEDGE = 0.004  # m^2
GROUP_GAP = 0.12  # m between the separate parts of one fitting


@dataclass(frozen=True, eq=False)
class _Plane:
    pixels: Mask
    area: float  # m^2
    level: float | None  # its height, if it is horizontal


def propose_regions(view: Observation, normal: Array) -> list[Mask]:
    points, hue = view.points.astype(np.float32), chromaticity(view.colour)
    in_reach = view.valid & (np.einsum("ijk,ijk->ij", points, points) < REACH**2)
    touching, same_colour = Links.where_alike(points, 0.015), Links.where_alike(hue, 0.05)
    smooth = touching & same_colour & convex(points, normal)
    planes = list(_planes(view, normal, in_reach))

    blobs = []
    # A smaller plane may be the side of a cabinet or of a sink, the rim of a sink or the middle of a plate.
    for smallest_support in (0.2, 0.05, 0.0):
        things = in_reach & ~np.any(
            [~in_reach, *(plane.pixels for plane in planes if plane.area > smallest_support)], 0
        )
        blobs += touching.pieces(things, FEWEST_PIXELS)
    levels = list({round(plane.level, 2): plane.level for plane in planes if plane.level is not None}.values())
    for level in levels + _ledge(view, things & (normal[..., 2] > 0.85)):
        # A tap is one piece with the rim of its sink until the cloud is cut just above the rim.
        blobs += touching.pieces(things & (points[..., 2] > level + 0.012), FEWEST_PIXELS)
    blobs = _distinct(blobs, points, overlap=0.85)
    parts = [
        part for blob in blobs for links in (touching & same_colour, smooth) for part in _split(blob, links, points)
    ]
    panels = [_with_fittings(panel) for plane in planes for panel in smooth.pieces(plane.pixels, 20 * FEWEST_PIXELS)]
    groups = _groups(_distinct(blobs + parts, points, overlap=0.9), points, hue)
    regions = _distinct([*groups, *blobs, *parts, *(panel & in_reach for panel in panels)], points, overlap=0.95)
    return sorted((region for region in regions if np.count_nonzero(region) > 3 * FEWEST_PIXELS), key=np.count_nonzero)[
        -MOST_REGIONS:
    ]


def whole_faucet(view: Observation, normal: Array, region: Mask, taken: Mask) -> Mask:
    """Without the bits of sink below its deck, and with the small parts beside it that depth has cut off."""
    points, own = view.points, view.points[region]
    low, high = own.min(axis=0) - (0.07, 0.07, 0.25), own.max(axis=0) + 0.07
    around = view.valid & in_box(points, low, high)
    flat = around & ~region & (normal[..., 2] > 0.95) & (points[..., 2] < np.median(own[:, 2]))
    levels, counts = np.unique(np.round(points[flat, 2] / 0.004), return_counts=True)
    if not len(levels):
        return region
    deck = 0.004 * levels[counts > 0.25 * counts.max()].max()
    whole = region & (points[..., 2] > deck - 0.002)
    standing = whole & (points[..., 2] > deck + 0.012)
    if standing.sum() < 0.4 * region.sum():
        return region
    body, loose = KDTree(points[standing]), around & ~region & ~taken & (points[..., 2] > deck + 0.012)
    for piece in Links.where_alike(points.astype(np.float32), 0.015).pieces(loose, FEWEST_PIXELS // 2):
        cloud = points[piece]
        inside = np.all((cloud > low + 0.005) & (cloud < high - 0.005))
        if inside and np.ptp(cloud, axis=0).max() < 0.14 and body.query(cloud[::3])[0].min() < 0.03:
            whole |= piece
    return whole


def _planes(view: Observation, normal: Array, in_reach: Mask) -> Iterator[_Plane]:
    """Flat surfaces too large to be anything's handle: counters, walls, the sides of a sink, drawer fronts."""
    grid = np.s_[::4, ::4]
    points, facing = view.points[grid][in_reach[grid]].astype(np.float32), normal[grid][in_reach[grid]]
    area = (4 * view.depth[grid][in_reach[grid]] / view.intrinsics[0, 0]) ** 2  # as seen from the camera
    rng, cloud = np.random.default_rng(0), view.points.astype(np.float32)
    while len(points):
        seeds = rng.integers(len(points), size=60)
        offsets = np.sum(points[seeds] * facing[seeds], axis=1)
        fits = (np.abs(points @ facing[seeds].T - offsets) < 0.003) & (facing @ facing[seeds].T > 0.97)
        best = (area @ fits).argmax()
        if area @ fits[:, best] < 0.008:
            return
        up, offset, thickness = _refined(points, facing, fits[:, best])
        on_it = in_reach & (np.abs(cloud @ np.float32(up) - offset) < thickness)
        flat = on_it & (normal @ up > 0.9)
        # The plane also slices through other things. Only what lies beside its flat pixels is part of it.
        beside = np.logical_or.reduce([np.roll(flat, shift, axis) for shift in (0, -2, 2) for axis in (0, 1)])
        taken = fits[:, best] | (np.abs(points @ up - offset) < 0.75 * thickness) & (facing @ up > 0.97)
        level = float(np.median(points[taken, 2])) if up[2] > 0.98 else None
        yield _Plane(on_it & beside, float(area @ taken), level)
        points, facing, area = (values[~taken] for values in (points, facing, area))


def _ledge(view: Observation, upward: Mask) -> list[float]:
    """The height of the largest level surface that is left, if any. In noisy depth, a narrow rim makes no plane."""
    heights, area = view.points[upward, 2], (view.depth[upward] / view.intrinsics[0, 0]) ** 2
    if area.sum() < LEDGE:
        return []
    candidates = np.quantile(heights, np.linspace(0, 1, 40))
    close = np.abs(heights[:, None] - candidates) < 0.008
    best = close[:, (area @ close).argmax()]
    return [float(np.median(heights[best]))] if area[best].sum() > LEDGE else []


def _refined(points: Array, facing: Array, fits: Mask) -> tuple[Array, float, float]:
    """A plane's normal, offset and half its thickness. One pixel's normal is degrees out where depth is noisy."""
    for _ in range(4):
        up, rough = principal_axes(points[fits])[2], unit(facing[fits].mean(axis=0))
        up = up * np.sign(up @ rough) if abs(up @ rough) > 0.97 else rough  # a narrow strip fits many planes
        offset = np.median(points[fits] @ up)
        gaps = np.abs(points @ up - offset)
        thickness = np.clip(5 * np.median(gaps[fits]), 0.004, 0.009)
        if (closer := (gaps < 0.75 * thickness) & (facing @ up > 0.9)).any():
            fits = closer
    return up, offset, thickness


def _split(blob: Mask, links: Links, points: Array) -> Iterator[Mask]:
    """Objects that touch: each large piece of the blob with the scraps nearest to it, and the blob without it."""
    cores = links.pieces(blob, max(int(0.12 * np.count_nonzero(blob)), FEWEST_PIXELS))
    if len(cores) < 2:
        return
    inside = points[blob]
    owner = np.argmin([KDTree(points[core][::4]).query(inside, eps=0.5)[0] for core in cores], axis=0)
    for i in range(len(cores)):
        part = blob.copy()
        part[blob] = owner == i
        yield from (part, blob & ~part)


def _with_fittings(panel: Mask) -> Mask:
    """A flat panel with whatever it surrounds, such as a drawer's handle."""
    rows, columns = np.nonzero(panel)
    box = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    filled = panel.copy()
    filled[box] = binary_fill_holes(panel[box])
    return filled


def _groups(regions: list[Mask], points: Array, hue: Array) -> Iterator[Mask]:
    """A region with its neighbours: separate handles, or bits that occlusion cut off."""
    if not regions:
        return
    pixels = [np.flatnonzero(region)[::2] for region in regions]
    clouds = [points.reshape(-1, 3)[each] for each in pixels]
    hues = np.array([np.median(hue.reshape(-1, 4)[each], axis=0) for each in pixels])
    low, high = np.array([(cloud[:, 2].min(), cloud[:, 2].max()) for cloud in clouds]).T
    size, sparse = np.array([len(cloud) for cloud in clouds]), [cloud[:: len(cloud) // 60 + 1] for cloud in clouds]
    together, starts = np.concatenate(sparse), np.cumsum([0, *map(len, sparse[:-1])])
    gaps = np.array([np.minimum.reduceat(cdist(cloud, together).min(axis=0), starts) for cloud in sparse])
    close = gaps < GROUP_GAP
    close &= (high > low[:, None] + 0.015) & (high[:, None] > low + 0.015)  # neither is what the other stands on
    # A spout that points at the camera hides its own column, so it seems to float, some way off.
    width = points.shape[1]
    grown = [each[:, None] + np.outer((-6, -2, 2, 6), (1, width)).ravel() for each in pixels]
    overhangs = (low > low[:, None] + 0.04) & (gaps < 2 * GROUP_GAP)
    overhangs &= (high - low)[:, None] > 0.025  # a seam that runs under the spout is no column
    for i, j in np.argwhere(overhangs):
        overhangs[i, j] = regions[j].ravel().take(grown[i], mode="clip").any()
    alike = (close | overhangs | overhangs.T) & (cdist(hues, hues) < 0.04)
    _, chain = connected_components(alike)
    small = close & (size < 0.5 * size[:, None]) & (low > low[:, None] - 0.03)
    memberships = np.r_[alike & (size < size[:, None]), small, chain == chain[:, None]]
    for members in np.unique(memberships | np.tile(np.eye(len(regions), dtype=bool), (3, 1)), axis=0):
        if members.sum() > 1:
            yield reduce(np.logical_or, compress(regions, members))


def _distinct(regions: list[Mask], points: Array, overlap: float) -> list[Mask]:
    """Without those too large for an object, or with more than `overlap` IoU with an earlier one."""
    kept: list[tuple[Mask, int]] = []
    for region in regions:
        pixels = np.flatnonzero(region)
        if not len(pixels) or np.ptp(points.reshape(-1, 3)[pixels[:: len(pixels) // 300 + 1]], axis=0).max() > LARGEST:
            continue
        similar = ((other, count) for other, count in kept if overlap < count / len(pixels) < 1 / overlap)
        shared = ((np.count_nonzero(other.ravel()[pixels]), count) for other, count in similar)
        if all(both / (len(pixels) + count - both) <= overlap for both, count in shared):
            kept.append((region, len(pixels)))
    return [region for region, _ in kept]
