"""Makes an observation of someone's own colour picture, depth image and camera file."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tools.errors import BadInput
from tools.geometry.camera import Observation, smooth_depth
from tools.geometry.cloud import principal_axes
from tools.geometry.pose import Array, frame, pose, unit
from tools.input_files import check_file, expanded, open_array
from tools.perception.camera_files import read_camera
from tools.perception.photos import MAX_PIXELS, decoding, open_image

PLAUSIBLE = (0.1, 10.0)  # m, of the median depth
LARGEST = 1280  # px a side, to which a frame is thinned

Depth = str | Path | np.ndarray


def read_frame(colour: Image.Image, depth: Depth, camera: str | Path) -> Observation:
    """Its world has z up from the largest surface that things could stand on, and x away from the camera."""
    seen = cleaned(read_in_camera(colour, depth, camera))
    if seen.valid.mean() < 0.01:
        raise BadInput("The depth image is too sparse or too noisy: hardly a reading agrees with its neighbours.")
    seen = replace(seen, depth=smooth_depth(seen.depth))
    return replace(seen, T_world_camera=_levelled(seen))


def cleaned(view: Observation) -> Observation:
    """Thinned to a size that is quick to work on, and without flying pixels."""
    view = view.thinned(-(-max(view.depth.shape) // LARGEST))
    return replace(view, depth=_without_flying_pixels(view.depth))


def read_in_camera(colour: Image.Image, depth: Depth, camera: str | Path) -> Observation:
    lens, raw = read_camera(expanded(camera)), _read_depth(depth)
    if raw.shape[::-1] != colour.size:
        raise BadInput(
            f"The depth is {raw.shape[1]} x {raw.shape[0]}, but the colour is {colour.width} x {colour.height}. "
            "Align the depth to the colour first."
        )
    off_centre = np.abs(lens.intrinsics[:2, 2] / colour.size - 0.5).max() > 0.17
    if (lens.size and lens.size != colour.size) or (off_centre and not lens.size):
        made_for = "{} x {}".format(*lens.size or np.rint(2 * lens.intrinsics[:2, 2]).astype(int))
        raise BadInput(
            f"The camera file is for {'' if lens.size else 'about '}{made_for}, not {colour.width} x {colour.height}."
        )
    whole = raw.dtype.kind in "iu"
    units = lens.units_per_metre or (1000.0 if whole else 1.0)
    with np.errstate(all="ignore"):  # which half floats and signalling NaNs would set off
        metres = (raw / np.float64(units)).astype(np.float32)
        measured = (metres > 0) & (metres < 1e12) & (raw != 65535)
    if measured.mean() < 0.02:
        raise BadInput("The depth image has next to no readings.")
    if not PLAUSIBLE[0] < (median := float(np.median(metres[measured]))) < PLAUSIBLE[1]:
        raise BadInput(
            f"At {units:g} units a metre, the depth's median is {median:.3g} m, which is implausible. "
            'Give "depth_units_per_metre" in a JSON camera file.'
        )
    return Observation(np.asarray(colour), np.where(measured, metres, np.float32(0)), lens.intrinsics, pose())


def _read_depth(depth: Depth) -> np.ndarray:
    name = "The depth" if isinstance(depth, np.ndarray) else Path(depth).name
    try:
        if isinstance(depth, np.ndarray):
            raw = depth
        elif Path(depth).suffix.lower() == ".npy":
            check_file(expanded(depth), 8 * MAX_PIXELS + 1000, "depth")
            raw = open_array(expanded(depth))
        elif (image := open_image(Path(depth))).width * image.height > MAX_PIXELS or image.mode[0] not in "IF":
            raise BadInput(
                f"it must be 16-bit grey, of {MAX_PIXELS:,} pixels at most, not {image.mode} of {image.size}"
            )
        else:
            with decoding(name):
                raw = np.asarray(image)
    except BadInput as error:
        raise BadInput(f"{name} is no depth image: {str(error).rstrip('.')}.") from error
    raw = np.squeeze(raw)
    if raw.ndim != 2 or raw.dtype.kind not in "fiu" or raw.size > MAX_PIXELS:
        raise BadInput(f"{name} must hold one number for each pixel, but is {raw.dtype} of shape {raw.shape}.")
    return np.array(raw)


def _without_flying_pixels(depth: np.ndarray) -> np.ndarray:
    """A reading between a near and a far surface has hardly a neighbour at its own depth."""
    shifts = [(dv, du) for dv in (-1, 0, 1) for du in (-1, 0, 1) if dv or du]
    friends = sum((np.abs(np.roll(depth, shift, (0, 1)) - depth) < 0.012 * depth).astype(np.uint8) for shift in shifts)
    kept = np.where(friends >= 3, depth, np.float32(0))
    return np.where(np.abs((median := cv2.medianBlur(kept, 5)) - kept) < 0.01 * kept, median, kept)


def _levelled(view: Observation) -> Array:
    """T_world_camera. A table faces up, more or less toward the picture's top, and is near."""
    points, rng = view.points[view.valid], np.random.default_rng(0)
    points = rng.choice(points, 4000)
    a, b, c = rng.choice(points, (3, 600))
    normals = unit(np.cross(b - a, c - a))
    normals *= -np.sign(np.sum(normals * a, axis=1))[:, None]  # toward the camera
    fits = np.abs(points @ normals.T - np.sum(a * normals, axis=1)) < 0.006 * points[:, 2:]
    upward = np.interp(-normals[:, 1], (-0.3, 0.3), (0.1, 1)) * np.interp(np.abs(normals[:, 0]), (0.3, 0.7), (1, 0.1))
    table = points[fits[:, ((1 / points[:, 2]) @ fits * upward * normals.any(axis=1)).argmax()]]
    up = principal_axes(table)[2]
    up *= -np.sign(up @ table.mean(axis=0))
    ahead = frame(up, (-1, 0, 0))  # the world's axes, as the camera sees them
    foot = up * (up @ table.mean(axis=0))
    return np.linalg.inv(pose(foot, ahead))
