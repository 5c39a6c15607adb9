"""Finds the bars and knobs that stand off an upright panel, such as a drawer's front or a door."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_dilation, binary_opening

from tools.affordance.learner import PITCH, Tip
from tools.affordance.tips import GRIP_INSET, cut
from tools.geometry.arc import Arc
from tools.geometry.cloud import fit_circle, near, pieces, principal_axes
from tools.geometry.planes import FURTHEST, Plane, flat_faces
from tools.geometry.pose import UP, Array, across, frame, unit

NEAREST = 0.008  # m from the panel
FRONT = 0.015  # m: the depth of a handle that is gripped, unless it is a thick round bar
CELL = 0.007  # m
LONG = 0.22  # m: such a bar offers a grip toward each end too, in case its middle is out of reach


def find_handles(points: Array, pull: bool) -> list[Tip]:
    """The most promising first. Their guesses lead away from the panel if `pull`, else into it."""
    faces = [(face, on_it) for face in flat_faces(points) if (on_it := _on_face(face, points)).any()]
    flat = np.any([np.zeros(len(points), bool), *(on_it for _, on_it in faces)], axis=0)
    handles: list[Tip] = []
    for face in (face for face, _ in faces if face.is_upright):
        panel = points[face.holds(points)]
        for out in (face.normal, -face.normal):
            height = (points - panel.mean(axis=0)) @ out
            proud = points[~flat & (height > NEAREST) & (height < FURTHEST + 0.02)]
            piece = pieces(proud, 4 * PITCH)
            for each in (proud[piece == i] for i in np.flatnonzero(np.bincount(piece) >= 12)):
                top = max(((each - panel.mean(axis=0)) @ out).max() + PITCH, 0.075)
                moving = points[(height > -0.022) & (height < top)]
                handles += (replace(tip, part=moving) for tip in _grips(each, panel, out, pull))
    return sorted(handles, key=lambda handle: -handle.promise)


def _on_face(face: Plane, points: Array) -> np.ndarray:
    """Only where it is broad. Its plane also slices through other things, and may be the flank of a thick bar."""
    on_it = face.holds(points)
    flat = points[on_it] @ principal_axes(points[on_it])[:2].T
    cells = tuple(((flat - flat.min(axis=0)) / CELL).astype(int).T + 3)
    covered = np.zeros(np.max(cells, axis=1) + 4, bool)
    covered[cells] = True
    on_it[on_it] = binary_dilation(binary_opening(covered, np.ones((5, 5))), np.ones((3, 3)), 2)[cells]
    return on_it


def _grips(piece: Array, panel: Array, out: Array, pull: bool) -> Iterator[Tip]:
    height = (piece - panel.mean(axis=0)) @ out
    front = piece[height > height.max() - FRONT]
    along = unit(across(principal_axes(across(front, out))[0], out))
    length, width = (np.ptp(front @ axis) + PITCH for axis in (along, np.cross(along, out)))
    if not 0.018 < height.max() < FURTHEST or width > 0.06:
        return
    middle, outward = (front @ along).min() + length / 2, along * np.sign(along[2] + 1e-9)
    odds = float(np.interp(length, (0.34, 0.45), (1, 0.2)))
    if length <= 1.8 * width:
        yield from _on_panel(cut(front, out, odds), panel, out, pull) if len(front) > 2 else ()
        return
    body = piece[height > height.max() - max(FRONT, 0.8 * width)]
    for shift, share in ((0, 1.0), (-0.3, 0.7), (0.3, 0.7))[: 3 if length > LONG else 1]:
        grip, whole = (each[np.abs(each @ along - middle - shift * length) < GRIP_INSET] for each in (front, body))
        if len(grip) > 2:
            rounded = _round_bar(whole, outward) if width > 1.5 * FRONT else None
            yield from _on_panel(cut(grip if rounded is None else rounded, outward, odds * share), panel, out, pull)


def _round_bar(seen: Array, axis: Array) -> Array | None:
    """A slice of a bar with its unseen back, if it is round. Half a thick bar would pass for a thin one."""
    axes = frame(axis, np.roll(axis, 1) * (1, -2, 3))
    local = seen @ axes
    centre, radius = fit_circle(local[:, :2])
    if radius > 0.03 or np.median(np.abs(np.linalg.norm(local[:, :2] - centre, axis=1) - radius)) > 0.001:
        return None
    angle = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    return np.c_[centre + radius * np.c_[np.cos(angle), np.sin(angle)], np.full(24, local[:, 2].mean())] @ axes.T


def _on_panel(tip: Tip, panel: Array, out: Array, pull: bool) -> Iterator[Tip]:
    # The edge of a board also stands off a plane, but only a handle has the panel all around it.
    sideways = unit(np.cross(UP, out))
    foot = tip.point - out * (height := (tip.point - panel.mean(axis=0)) @ out)
    ways = np.array([UP, -UP, sideways, -sideways])
    # One that stands far off hides more of the panel.
    surrounded = near(foot + 0.025 * ways, panel, max(0.012, 0.3 * height))
    promise = tip.promise * float(surrounded.mean() ** 3)

    # It slides straight, or it is hinged on the edge that is further from the handle.
    edges = (panel - foot) @ sideways
    far, close = sorted((edges.min(), edges.max()), key=lambda edge: -abs(edge))
    heading = out if pull else -out
    guess = Arc.straight(heading, 0.14)
    if abs(far) > 1.8 * abs(close):
        from_hinge = tip.point - (foot + far * sideways)
        guess = Arc.about(UP * np.sign(np.cross(UP, from_hinge) @ heading), from_hinge, 1.6)
    if promise:
        yield replace(tip, promise=promise, guesses=(guess,))
