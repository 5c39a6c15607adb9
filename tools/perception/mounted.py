"""What is mounted on an upright surface: knobs and switches on a wall, and handles on a door."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import binary_dilation, distance_transform_edt, label

from tools.geometry.camera import Observation
from tools.geometry.cloud import in_box
from tools.geometry.planes import FURTHEST, THICKNESS, Plane, flat_faces, wall_behind
from tools.geometry.pose import Mask
from tools.perception.regions import REACH

LARGEST_CONTROL = 0.16  # m
WAIST = 0.6  # of a control's width: where two things meet more narrowly than this, they are two
WIDEST_FRONT = 0.6  # m


def control_at(view: Observation, click: Sequence[float]) -> Mask | None:
    """The small thing that stands off a wall there, if any: a switch, or one knob of a row that an outliner joins."""
    u, v = np.array(click, int)
    point = view.points[v, u]
    if not view.valid[v, u] or np.linalg.norm(point) > REACH:
        return None
    distance = np.linalg.norm(view.points - point, axis=2)
    around = view.valid & (distance < 1.25 * LARGEST_CONTROL)
    if (wall := wall_behind(point, view.points[around], view.T_world_camera[:3, 3])) is None:
        return None
    pieces = label(around & (wall.height(view.points) > 2 * THICKNESS))[0]
    piece = pieces == pieces[v, u]
    width = distance_transform_edt(piece)
    cores = label(width > WAIST * width[distance < 0.05].max())[0]
    nearest = cores[tuple(distance_transform_edt(cores == 0, return_distances=False, return_indices=True))]
    control = piece & (nearest == nearest[v, u])
    return control if wall_under(view, control) else None


def wall_under(view: Observation, mask: Mask) -> Plane | None:
    """What it is mounted on, if it is a small thing on an upright surface."""
    points = view.points[mask & view.valid]
    low, high = points.min(axis=0), points.max(axis=0)
    if np.max(high - low) > LARGEST_CONTROL:
        return None
    around = view.points[in_box(view.points, low - 0.1, high + 0.1) & view.valid & ~mask]
    if np.sum(np.abs(around[:, 2] - low[2]) < 0.01) >= 0.25 * len(around):  # it stands on something level
        return None
    wall = wall_behind(points.mean(axis=0), around, view.T_world_camera[:3, 3])
    return wall if wall and -0.01 < wall.height(points).min() < 0.02 else None


def whole_front(view: Observation, mask: Mask) -> Mask:
    """A door's mask often lacks its handle, or is only that. Adds what stands off it, or what it stands off."""
    points, eye = view.points[mask & view.valid], view.T_world_camera[:3, 3]
    for face in (face.facing(eye) for face in flat_faces(points) if face.is_upright):
        outline = points[face.holds(points)] @ face.axes.T
        if np.ptp(outline, axis=0).min() > 0.06:  # narrower, it is the flank of a bar
            low, high = np.r_[outline.min(axis=0), 3 * THICKNESS], np.r_[outline.max(axis=0), FURTHEST]
            local = view.points @ np.r_[face.axes, [face.normal]].T - (0, 0, face.offset)
            return mask | (view.valid & in_box(local, low, high))
    distance = np.linalg.norm(view.points - points.mean(axis=0), axis=2)
    if (wall := wall_behind(points.mean(axis=0), view.points[view.valid & (distance < 0.2)], eye)) is None:
        return mask
    panels = label(view.valid & (distance < WIDEST_FRONT) & wall.holds(view.points))[0]
    beside = panels[binary_dilation(mask, iterations=3)]
    return mask | ((panels > 0) & np.isin(panels, beside))
