"""Tells from its shape alone whether a region may be one whole object, so that few need to be looked at."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from tools.geometry.camera import Observation
from tools.geometry.cloud import principal_axes
from tools.geometry.pose import Array, Mask
from tools.perception.descriptor import size_of
from tools.perception.sighting import box_of

KINDS = ("faucet", "furniture", "loose")
STEP = 0.012  # m of depth between neighbours, past which one hides the other
_SIDES = ((0, 2), (0, -2), (2, 0), (-2, 0))  # px: right, left, below, above


def kind_of(name: str) -> int:
    return KINDS.index("faucet" if name == "faucet" else "furniture" if name in ("drawer", "cabinet") else "loose")


@dataclass(frozen=True, eq=False)
class Screen:
    """A perceptron with two hidden layers."""

    layers: Sequence[Array]  # each (inputs + 1, outputs), its bias last

    def chances(self, shapes: Array) -> Array:
        """(n, kinds) that each region is one whole object of that kind."""
        for layer in self.layers:
            out = shapes @ layer[:-1] + layer[-1]
            shapes = out.clip(min=0)
        return expit(out)


def shape_of(view: Observation, normal: Array, region: Mask) -> Array:
    """Sizes, slopes, a thumbnail and how it meets its surroundings. None of it depends on colour or place."""
    left, top, right, bottom = box_of(region)
    inside = region[top:bottom, left:right]
    v, u = np.nonzero(inside)
    v, u, some = v + top, u + left, np.s_[:: len(v) // 500 + 1]
    points, facing = view.points[v[some], u[some]], normal[v[some], u[some]]
    axes, (low, high) = principal_axes(points), np.quantile(points[:, 2], (0.02, 0.98))
    along = (points - np.median(points, axis=0)) @ axes.T
    area = len(v) * (view.depth[v[some], u[some]].mean() / view.intrinsics[0, 0]) ** 2
    lengths = [*size_of(points), *along.std(axis=0), *np.quantile(np.abs(along[:, 2]), (0.5, 0.8, 0.99)), area**0.5]
    slopes = np.histogram(facing[:, 2], (-1, -0.25, 0.25, 0.6, 0.9, 1))[0] / len(facing)
    thumbnail = cv2.resize(inside.astype(np.float32), (4, 4), interpolation=cv2.INTER_AREA)
    borders = []
    for down, across in _SIDES:
        v2, u2 = (v + down).clip(0, len(region) - 1), (u + across).clip(0, region.shape[1] - 1)
        edge = ~region[v2, u2] & view.valid[v2, u2]
        v2, u2 = v2[edge], u2[edge]
        behind, level = view.depth[v2, u2] - view.depth[v[edge], u[edge]], view.points[v2, u2, 2]
        touches, flat = np.abs(behind) <= STEP, normal[v2, u2, 2] > 0.9
        ways = (behind > STEP, behind < -STEP, touches & flat, touches & (level > low + 0.015), level > high - 0.01)
        borders += [way.sum() / max(len(v2), 1) for way in ways]
        borders.append(np.log1p(len(v2) / len(v) ** 0.5))
    pieces = cv2.connectedComponents(inside.astype(np.uint8))[0]
    rest = [inside.mean(), abs(axes[0, 2]), abs(axes[2, 2]), np.log(pieces), np.linalg.norm(facing.mean(axis=0))]
    mirrored = np.r_[(thumbnail + thumbnail[:, ::-1])[:, :2], np.abs(thumbnail - thumbnail[:, ::-1])[:, :2]]
    return np.r_[np.log(np.add(lengths, 0.003)) + 3, slopes, mirrored.ravel(), borders, rest]
