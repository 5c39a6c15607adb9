"""What is mounted on an upright surface: knobs and switches on a wall, and handles on a door."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import binary_dilation, binary_fill_holes, distance_transform_edt, label

from tools.geometry.camera import Observation
from tools.geometry.cloud import in_box
from tools.geometry.planes import FURTHEST, THICKNESS, Plane, flat_faces, wall_behind
from tools.geometry.pose import Mask
from tools.perception.regions import REACH

LARGEST_CONTROL = 0.16  # m
WAIST = 0.6  # of a control's width: where two things meet more narrowly than this, they are two
WIDEST_FRONT = 0.5  # m to either side of its handle or window
RING = 20  # px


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
    """A door's mask often lacks its handle, or is only that, or only its window. Adds the rest."""
    panel = _broad_face(view, mask)
    ring = binary_dilation(mask, iterations=RING) & ~binary_fill_holes(mask) & view.valid
    around, middle = view.points[ring], np.median(view.points[mask & view.valid], axis=0)
    frame = next(_upright_faces(view, ring), None)
    if frame and frame.holds(around).mean() > 0.4 and (not panel or frame.height(middle) < -2 * THICKNESS):
        close = view.valid & in_box(view.points, middle - WIDEST_FRONT, middle + WIDEST_FRONT)
        pieces = label(close & frame.holds(view.points))[0]
        mask, panel = mask | ((pieces > 0) & np.isin(pieces, pieces[ring])), frame
    if not panel or not (on_panel := mask & view.valid & panel.holds(view.points)).any():
        return mask
    local = view.points @ np.r_[panel.axes, [panel.normal]].T - (0, 0, panel.offset)
    outline = local[on_panel, :2]
    low, high = np.r_[outline.min(axis=0), 3 * THICKNESS], np.r_[outline.max(axis=0), FURTHEST]
    return mask | (view.valid & in_box(local, low, high))


def _broad_face(view: Observation, mask: Mask) -> Plane | None:
    """A narrow one is the flank of a bar."""
    points = view.points[mask & view.valid]
    faces = _upright_faces(view, mask)
    return next((face for face in faces if np.ptp(points[face.holds(points)] @ face.axes.T, axis=0).min() > 0.06), None)


def _upright_faces(view: Observation, mask: Mask) -> Iterator[Plane]:
    eye = view.T_world_camera[:3, 3]
    return (face.facing(eye) for face in flat_faces(view.points[mask & view.valid]) if face.is_upright)
