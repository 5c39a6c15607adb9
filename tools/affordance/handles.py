"""Finds the bars and knobs that stand off an upright panel, such as a drawer's front or a door."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tools.affordance.learner import PITCH, Tip
from tools.affordance.tips import GRIP_INSET, cut
from tools.geometry.arc import Arc
from tools.geometry.cloud import downsample, near, pieces, principal_axes
from tools.geometry.pose import UP, Array, across, unit

NEAREST, FURTHEST = 0.008, 0.075  # m from the panel


def find_handles(points: Array, pull: bool) -> list[Tip]:
    """The most promising first. Their guesses lead away from the panel if `pull`, else into it."""
    panels = list(_planes(points))
    flat = np.any([np.zeros(len(points), bool), *(on_it for _, on_it in panels)], axis=0)
    handles: list[Tip] = []
    for normal, on_it in panels:
        if abs(normal[2]) > 0.5:
            continue
        panel = points[on_it]
        for out in (normal, -normal):
            height = (points - panel.mean(axis=0)) @ out
            proud = points[~flat & (height > NEAREST) & (height < FURTHEST + 0.02)]
            piece = pieces(proud, 4 * PITCH)
            lumps = (proud[piece == i] for i in np.flatnonzero(np.bincount(piece) >= 12))
            moving = points[(height > -0.022) & (height < FURTHEST)]
            handles += (replace(tip, part=moving) for each in lumps if (tip := _handle(each, panel, out, pull)))
    return sorted(handles, key=lambda handle: -handle.promise)


def _planes(points: Array) -> Iterator[tuple[Array, np.ndarray]]:
    """The normal of each large flat face, and which points lie on it."""
    rng, rest = np.random.default_rng(0), downsample(points, 0.008)
    while len(rest) > 80:
        a = rng.choice(rest, 150)
        b, c = (
            rest[np.linalg.norm(rest - (a + rng.normal(0, 0.03, a.shape))[:, None], axis=2).argmin(1)] for _ in "bc"
        )
        normals = unit(np.cross(b - a, c - a))
        fits = (np.abs(rest @ normals.T - np.sum(a * normals, axis=1)) < 0.0015) & normals.any(axis=1)
        face = rest[fits[:, fits.sum(axis=0).argmax()]]
        if len(face) < 80:
            return
        normal = principal_axes(face)[2]
        offset = face.mean(axis=0) @ normal
        yield normal, np.abs(points @ normal - offset) < 0.0025
        rest = rest[np.abs(rest @ normal - offset) >= 0.0025]


def _handle(piece: Array, panel: Array, out: Array, pull: bool) -> Tip | None:
    height = (piece - panel.mean(axis=0)) @ out
    front = piece[height > height.max() - 0.015]
    along = unit(across(principal_axes(across(front, out))[0], out))
    length, width = (np.ptp(front @ axis) + PITCH for axis in (along, np.cross(along, out)))
    if not 0.018 < height.max() < FURTHEST or width > 0.06:
        return None
    middle = (front @ along).min() + length / 2
    if length > 1.8 * width:
        grip, outward = front[np.abs(front @ along - middle) < GRIP_INSET], along * np.sign(along[2] + 1e-9)
    else:
        grip, outward = front, out
    if len(grip) < 3:
        return None
    tip = cut(grip, outward, 1.0)

    # The edge of a board also stands off a plane, but only a handle has the panel all around it.
    sideways = unit(np.cross(UP, out))
    foot = tip.point - out * ((tip.point - panel.mean(axis=0)) @ out)
    around = foot + 0.025 * np.array([UP, -UP, sideways, -sideways])
    promise = float(near(around, panel, 0.012).mean() ** 3 * np.interp(length, (0.25, 0.4), (1, 0.2)))

    # It slides straight, or it is hinged on the edge that is further from the handle.
    edges = (panel - foot) @ sideways
    far, close = sorted((edges.min(), edges.max()), key=lambda edge: -abs(edge))
    heading = out if pull else -out
    guess = Arc.straight(heading, 0.14)
    if abs(far) > 1.8 * abs(close):
        from_hinge = tip.point - (foot + far * sideways)
        guess = Arc.about(UP * np.sign(np.cross(UP, from_hinge) @ heading), from_hinge, 1.6)
    return replace(tip, promise=promise, guesses=(guess,)) if promise else None
