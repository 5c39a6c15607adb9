"""Where a picture shows something other than the camera's frame does, pixel by pixel of the frame."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask
from tools.perception.alignment import Aligned, alignments

OTHER_HUE = 0.035  # between colours that are scaled to sum to 1
SHADOW = 0.5  # the log of the most that a shadow darkens by
SLACK = 2  # px by which the pictures may be out of line
RELATED = (0.38, 0.65)  # of the frame's edges must be in the picture: if most objects keep their colours, and if not


@dataclass(frozen=True, eq=False)
class Difference:
    aligned: Aligned
    ours: Array  # (h, w, 3) the frame, no sharper than the picture
    theirs: Array  # the picture as the frame's camera would have taken it, in the frame's light
    gain: Array  # (3,) that brings the picture to that light
    known: Mask  # shown by both, and not covered by the arm in either
    arm: Mask  # where the picture has the arm
    changed: Mask  # by more than a shadow would


def difference(view: Observation, picture: Image.Image) -> Difference | None:
    """None if the picture does not show this scene."""
    return next(filter(None, (_compare(view, aligned) for aligned in alignments(view, picture))), None)


def _compare(view: Observation, aligned: Aligned) -> Difference | None:
    theirs, shared = aligned.colours_at(view.points)
    shared &= aligned.in_sight(view)
    if shared.sum() < 0.25 * view.valid.sum():
        return None
    blur = 0.5 * aligned.coarseness
    ours: np.ndarray = cv2.GaussianBlur(view.colour.astype(np.float32), (0, 0), float(np.hypot(blur, 1.2)))
    theirs, gain = _in_our_light(cv2.GaussianBlur(theirs.astype(np.float32), (0, 0), 1.2), ours, shared)
    # JPEG keeps colour at half the resolution of brightness.
    our_hue, their_hue = (hue(cv2.GaussianBlur(image, (0, 0), 1 + blur)) for image in (ours, theirs))
    tinted = _least_gap(our_hue, their_hue) > OTHER_HUE
    dimmed = _least_gap(*(np.log(image.mean(axis=2, keepdims=True) + 10) for image in (ours, theirs)))
    changed, shaded = shared & (tinted | (dimmed > SHADOW)), shared & (dimmed > 0.13)
    arm = _arm(theirs, their_hue, changed | shaded, shared)
    known = shared & ~arm
    things = known & (view.points[..., 2] > 0.015) & (np.linalg.norm(view.points[..., :2], axis=2) < 0.88)
    same_things = things.any() and changed[things].mean() < 0.4
    if known.sum() < 0.2 * view.valid.sum() or _likeness(ours, theirs, known) < RELATED[not same_things]:
        return None
    return Difference(aligned, ours, theirs, gain, known, arm, changed & known)


def hue(colour: np.ndarray) -> Array:
    """Colours (..., 3) scaled to sum to 1, which shade leaves alone. Near black they tend to grey."""
    return (colour + 12) / (colour.sum(axis=-1, keepdims=True) + 36)


def slopes(image: np.ndarray) -> np.ndarray:
    """(h, w, 2 c): across and down, in each channel."""
    return np.dstack([cv2.Sobel(image, -1, 1, 0), cv2.Sobel(image, -1, 0, 1)])


def grown(mask: Mask, pixels: int) -> Mask:
    """By a negative number, shrunk."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(pixels) + 1,) * 2)
    return (cv2.dilate if pixels > 0 else cv2.erode)(mask.astype(np.uint8), disc).astype(bool)


def pieces(mask: Mask, smallest: int) -> list[Mask]:
    """The largest first."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    return [labels == i + 1 for i in np.argsort(-areas) if areas[i] >= smallest]


def _in_our_light(theirs: np.ndarray, ours: Array, shared: Mask) -> tuple[Array, Array]:
    """A darker picture has another gain in each colour, and perhaps another gamma."""
    a, b = (np.log(image[shared][::23] + 2) for image in (theirs, ours))
    kept, gamma = np.ones(len(a), bool), 1.0
    for _ in range(4):
        offset = np.median((b - gamma * a)[kept], axis=0)
        misfit = np.abs(b - gamma * a - offset).max(axis=1)
        kept = misfit <= np.quantile(misfit, 0.75)
        gamma = float(np.clip((b[kept].mean(axis=1).std() + 1e-3) / (a[kept].mean(axis=1).std() + 1e-3), 0.4, 2.5))
    gain = np.exp(np.median((b - gamma * a)[kept], axis=0)).astype(np.float32)
    return gain * (theirs + 2) ** np.float32(gamma) - 2, gain


def _likeness(ours: Array, theirs: Array, shared: Mask) -> float:
    """The share of the frame's clear edges that the picture has too. Another kitchen has the same wall and counter."""
    a, b = (slopes(image)[::2, ::2].reshape(-1, 6) for image in (ours, theirs))
    strength = np.linalg.norm(a, axis=1) * grown(shared, -4)[::2, ::2].ravel()
    edges = strength > max(float(np.quantile(strength, 0.985)), 1)
    a, b = a[edges], b[edges]
    return float(np.mean(np.sum(a * b, axis=1) > 0.35 * np.sum(a * a, axis=1))) if edges.any() else 0.0


def _least_gap(ours: Array, theirs: Array) -> Array:
    """How far each of our pixels is outside the range of theirs nearby, or the other way round."""
    near = np.ones((2 * SLACK + 1,) * 2, np.uint8)
    gaps = [
        np.maximum(a - cv2.dilate(b, near).reshape(a.shape), cv2.erode(b, near).reshape(a.shape) - a).clip(min=0)
        for a, b in ((ours, theirs), (theirs, ours))
    ]
    return np.linalg.norm(np.maximum(*gaps), axis=2)


def _arm(theirs: Array, their_hue: Array, altered: Mask, shared: Mask) -> Mask:
    """The arm is large and white, with dark joints, and comes in from its base or from the picture's edge."""
    grey = altered & (np.abs(their_hue - 1 / 3).max(axis=2) < 0.012)
    white = grey & (theirs.mean(axis=2) > 205)
    way_in = grown(grown(~np.pad(shared[8:-8, 8:-8], 8), -4), 25)
    large = pieces(grown(grown(grown(grey, 2), -5), 8), 2500)
    arm = np.any(
        [np.zeros_like(grey), *(each for each in large if (each & way_in).any() and (each & white).sum() > 300)], axis=0
    )
    # Over a grey counter its shaded side does not stand out.
    plain = (np.abs(their_hue - 1 / 3).max(axis=2) < 0.012) & grown(arm, 25)
    return grown(arm | plain, 3)
