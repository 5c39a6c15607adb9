"""Brings a camera's cloud into line with a surface that is known better."""

import numpy as np
from scipy.spatial import KDTree

from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample, in_box, near
from tools.geometry.pose import Array, exp, pose, transform

AROUND = 0.12  # m about an object
PITCH = 0.004  # m
FEWEST = 200  # points


def register_views(moving: Observation, still: Observation, focus: Array, error: float) -> Array:
    """The rigid motion (4, 4), of `error` (m) or so at most, that lays `moving` on `still` around `focus` (n, 3)."""
    low, high = focus.min(axis=0) - AROUND, focus.max(axis=0) + AROUND
    clouds = (view.points[view.valid] for view in (moving, still))
    ours, theirs = (downsample(cloud[in_box(cloud, low, high)], PITCH) for cloud in clouds)
    # A side that the other camera can't see has no partner.
    ours = ours[still.behind_surface(ours) < 2 * error]
    # The object fixes the sideways shift, which the counter can't, so it has as many points as all the rest.
    on_object = near(ours, focus, error)
    return register(
        np.concatenate([part[:: len(part) // 900 + 1] for part in (ours[on_object], ours[~on_object])]), theirs, error
    )


def register(points: Array, surface: Array, error: float) -> Array:
    """Point-to-plane ICP, damped so that what a plane leaves free stays as it was."""
    if min(len(points), len(surface)) < FEWEST:
        return pose()
    tree, centre, T = KDTree(surface), points.mean(axis=0), pose()
    for reach in np.geomspace(1.4 * error, 1.3 * PITCH, 16):
        moved = transform(T, points)
        gaps, nearest = tree.query(moved, distance_upper_bound=reach)
        here, there = moved[np.isfinite(gaps)], surface[nearest[np.isfinite(gaps)]]
        patches = surface[tree.query(there, 8)[1]]
        patches -= patches.mean(axis=1, keepdims=True)
        normal = np.linalg.eigh(np.swapaxes(patches, 1, 2) @ patches)[1][..., 0]
        J, misses = np.c_[normal, np.cross(here - centre, normal)], np.sum((there - here) * normal, axis=1)
        weights = 1 / (1 + (3 * misses / reach) ** 2)
        step = np.linalg.solve((J.T * weights) @ J + np.diag([3, 3, 3, 0.2, 0.2, 0.2]), (J.T * weights) @ misses)
        T = pose(centre + step[:3], exp(step[3:])) @ pose(-centre) @ T
    return T if np.linalg.norm(transform(T, centre[None])[0] - centre) < 1.5 * error else pose()
