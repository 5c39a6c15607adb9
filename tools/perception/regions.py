"""Proposes the regions of an RGB-D frame that might each be one object. They overlap; the finder chooses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_fill_holes
from scipy.spatial import KDTree

from tools.geometry.camera import Observation
from tools.geometry.cloud import near
from tools.geometry.pose import Array, Mask
from tools.perception.pixels import Links, chromaticity, convex, normals

REACH = 1.3  # m from the arm's base
LARGEST = 0.75  # m across
FEWEST_PIXELS = 40
MOST_REGIONS = 80
GROUP_GAP = 0.13  # m between the separate parts of one fitting


@dataclass(frozen=True, eq=False)
class _Plane:
    pixels: Mask
    area: float  # m^2
    level: float | None  # its height, if it is horizontal


def propose_regions(view: Observation) -> list[Mask]:
    points, normal, hue = view.points.astype(np.float32), normals(view), chromaticity(view.colour)
    in_reach = view.valid & (np.einsum("ijk,ijk->ij", points, points) < REACH**2)
    touching, same_colour = Links.where_alike(points, 0.012), Links.where_alike(hue, 0.05)
    smooth = touching & same_colour & convex(points, normal)
    planes = list(_planes(view, normal, in_reach))

    blobs = []
    for smallest_support in (0.05, 0.0):  # a small plane may be the rim of a sink, or the middle of a plate
        things = in_reach & ~np.any(
            [~in_reach, *(plane.pixels for plane in planes if plane.area > smallest_support)], 0
        )
        blobs += touching.pieces(things, FEWEST_PIXELS)
    for level in {round(plane.level, 2): plane.level for plane in planes if plane.level is not None}.values():
        # A tap is one piece with the rim of its sink until the cloud is cut just above the rim.
        blobs += touching.pieces(things & (points[..., 2] > level + 0.012), FEWEST_PIXELS)
    blobs = _distinct(blobs, points, overlap=0.85)
    parts = [
        part for blob in blobs for links in (touching & same_colour, smooth) for part in _split(blob, links, points)
    ]
    panels = [_with_fittings(panel) for plane in planes for panel in smooth.pieces(plane.pixels, 20 * FEWEST_PIXELS)]
    groups = _groups(_distinct(blobs + parts, points, overlap=0.9), points, hue)
    regions = _distinct([*groups, *blobs, *parts, *(panel & in_reach for panel in panels)], points, overlap=0.95)
    return sorted((region for region in regions if region.sum() > 3 * FEWEST_PIXELS), key=np.sum)[-MOST_REGIONS:]


def _planes(view: Observation, normal: Array, in_reach: Mask) -> Iterator[_Plane]:
    """Flat surfaces too large to be anything's handle: counters, walls, the sides of a sink, drawer fronts."""
    grid = np.s_[::6, ::6]
    points, facing = view.points[grid][in_reach[grid]], normal[grid][in_reach[grid]]
    area = (6 * view.depth[grid][in_reach[grid]] / view.intrinsics[0, 0]) ** 2  # as seen from the camera
    rng = np.random.default_rng(0)
    while len(points):
        seeds = rng.integers(len(points), size=60)
        offsets = np.sum(points[seeds] * facing[seeds], axis=1)
        fits = (np.abs(points @ facing[seeds].T - offsets) < 0.003) & (facing @ facing[seeds].T > 0.97)
        best = (area @ fits).argmax()
        if area @ fits[:, best] < 0.008:
            return
        up, offset = facing[seeds[best]], offsets[best]
        on_it = in_reach & (np.abs(view.points @ up - offset) < 0.004)
        flat = on_it & (normal @ up > 0.9)
        # The plane also slices through other things. Only what lies beside its flat pixels is part of it.
        beside = np.logical_or.reduce([np.roll(flat, shift, axis) for shift in (0, -3, 3) for axis in (0, 1)])
        level = float(np.median(points[fits[:, best], 2])) if up[2] > 0.98 else None
        yield _Plane(on_it & beside, float(area @ fits[:, best]), level)
        points, facing, area = (values[~fits[:, best]] for values in (points, facing, area))


def _split(blob: Mask, links: Links, points: Array) -> Iterator[Mask]:
    """Objects that touch: each large piece of the blob with the scraps nearest to it, and the blob without it."""
    cores = links.pieces(blob, max(int(0.12 * blob.sum()), FEWEST_PIXELS))
    if len(cores) < 2:
        return
    owner = np.argmin([KDTree(points[core][::4]).query(points[blob], eps=0.5)[0] for core in cores], axis=0)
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
    """A region with its lesser neighbours, of its colour or any: separate handles, or bits cut off by occlusion."""
    clouds = [points[region][::5] for region in regions]
    hues = [np.median(hue[region][::5], axis=0) for region in regions]
    for anchor, cloud, colour in zip(regions, clouds, hues, strict=True):
        matching, assorted, floor = anchor, anchor, cloud[:, 2].min()
        for other, other_cloud, other_colour in zip(regions, clouds, hues, strict=True):
            minor = len(other_cloud) < 0.7 * len(cloud) and other_cloud[:, 2].max() > floor + 0.015
            if minor and other_cloud[:, 2].min() > floor - 0.03 and near(other_cloud[::3], cloud, GROUP_GAP).mean() > 0.3:
                if np.linalg.norm(colour - other_colour) < 0.04:
                    matching = matching | other
                if len(other_cloud) < 0.4 * len(cloud):
                    assorted = assorted | other
        yield from (group for group in (matching, assorted) if group is not anchor)


def _distinct(regions: list[Mask], points: Array, overlap: float) -> list[Mask]:
    """Without those too large for an object, or with more than `overlap` IoU with an earlier one."""
    kept: list[tuple[Mask, np.ndarray]] = []
    for region in regions:
        pixels = np.flatnonzero(region)
        if not len(pixels) or np.ptp(points.reshape(-1, 3)[pixels[::3]], axis=0).max() > LARGEST:
            continue
        shared = ((other.ravel()[pixels].sum(), len(others)) for other, others in kept)
        if all(both / (len(pixels) + count - both) <= overlap for both, count in shared):
            kept.append((region, pixels))
    return [region for region, _ in kept]
