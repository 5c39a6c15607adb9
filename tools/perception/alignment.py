"""Finds from where a picture was taken, by matching it to a frame with depth."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import scipy
from PIL import Image

from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask

WIDTH = 1280  # px to which a picture is brought, larger or smaller
TOLERANCE = 3.0  # px
FEWEST_MATCHES = 12


@dataclass(frozen=True, eq=False)
class Aligned:
    colour: np.ndarray  # (h, w, 3) the picture
    camera: Array  # (3, 4) from the world to its pixels
    coarseness: float  # its own pixels are this many times as large as the frame's

    @property
    def eye(self) -> Array:
        return -np.linalg.solve(self.camera[:, :3], self.camera[:, 3])

    def project(self, points: Array) -> Array:
        return _project(self.camera, points)

    def colours_at(self, points: Array, image: np.ndarray | None = None) -> tuple[np.ndarray, Mask]:
        """What it shows at points (h, w, 3), and which of them are in it at all."""
        pixels = self.project(points).astype(np.float32)
        inside = np.all((pixels > 1) & (pixels < np.array(self.colour.shape[1::-1]) - 2), axis=-1)
        return cv2.remap(
            self.colour if image is None else image, pixels[..., 0], pixels[..., 1], cv2.INTER_LINEAR
        ), inside

    def in_sight(self, view: Observation) -> Mask:
        """The frame's pixels that nothing else of the frame hides from this picture's camera."""
        pixels = (
            (self.project(view.points[view.valid]) / 3).astype(int).clip(0, np.array(self.colour.shape[1::-1]) // 3)
        )
        depth = (view.points[view.valid] @ self.camera[2, :3] + self.camera[2, 3]) / np.linalg.norm(self.camera[2, :3])
        nearest = np.full(np.array(self.colour.shape[:2]) // 3 + 1, np.inf)
        np.minimum.at(nearest, (pixels[:, 1], pixels[:, 0]), depth)
        seen = view.valid.copy()
        seen[view.valid] = depth < nearest[pixels[:, 1], pixels[:, 0]] + 0.03
        return seen


def alignments(view: Observation, picture: Image.Image) -> Iterator[Aligned]:
    """Guesses, each worked out only when the last has been turned down."""
    zoom = WIDTH / max(picture.size)
    colour = np.asarray(
        picture.resize((round(picture.width * zoom), round(picture.height * zoom)), Image.Resampling.LANCZOS)
    )
    own = view.intrinsics @ np.linalg.inv(view.T_world_camera)[:3]
    x, y = colour.shape[1] / view.depth.shape[1], colour.shape[0] / view.depth.shape[0]
    resized = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ own
    greys = [_grey(image) for image in (view.colour, colour)]

    def fit(ours: Array, theirs: Array, so_far: Array) -> Array:
        """The simplest camera that is as good as any: the frame's own, one at its place, or one elsewhere."""
        if len(ours) < FEWEST_MATCHES:
            return so_far
        points = view.points[*np.rint(ours[:, ::-1]).astype(int).T]
        warp = cv2.findHomography(ours, theirs, cv2.USAC_MAGSAC, TOLERANCE)[0]
        cameras: list[np.ndarray] = [resized, *([] if warp is None else [warp @ own])]
        cameras += _from_elsewhere(points, theirs, colour.shape, view.intrinsics[0, 0] * x)
        misses = np.array([np.linalg.norm(_project(camera, points) - theirs, axis=1) for camera in cameras])
        fits = np.exp(-((1.5 * misses / TOLERANCE) ** 2)).sum(axis=1)
        return cameras[np.argmax(fits > 0.96 * fits.max())] if fits.max() >= FEWEST_MATCHES / 2 else so_far

    middle = np.median(view.points[view.valid][::101], axis=0) + 0.1 * np.r_[[(0, 0, 0)], [view.T_world_camera[:3, 0]]]
    # Features cope with any viewpoint, but tiles all look alike; coloured things don't. Flow then finds hundreds more.
    for shades in (_grey, _colourfulness, None):
        camera = fit(*_matches(view, [shades(view.colour), shades(colour)]), resized) if shades else resized
        for _ in range(2):
            camera = fit(*_flow_matches(view, greys, camera), camera)
        ours, theirs = (np.linalg.norm(np.diff(_project(each, middle), axis=0)) for each in (own, camera))
        if 0.2 * theirs < ours < 5 * theirs:
            yield Aligned(
                colour, camera * np.sign(camera[2] @ np.r_[middle[0], 1]), float(ours / theirs * max(zoom, 1))
            )


def _colourfulness(colour: np.ndarray) -> np.ndarray:
    shares = (colour + 10.0) / (colour.sum(axis=2, keepdims=True) + 30)
    return cv2.convertScaleAbs(np.linalg.norm(shares - np.median(shares[::9, ::9], axis=(0, 1)), axis=2), alpha=900)


def _grey(colour: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    return cv2.convertScaleAbs(grey, alpha=140 / max(float(np.median(grey)), 1))


def _flow_matches(view: Observation, greys: list[np.ndarray], camera: Array) -> tuple[Array, Array]:
    """The frame's corners, and the picture's pixels that flow finds them at from where `camera` expects them."""
    corners = cv2.goodFeaturesToTrack(
        greys[0], 700, 0.002, 9, mask=cv2.erode(view.valid.astype(np.uint8), np.ones((9, 9)))
    )
    if corners is None:
        return np.zeros((0, 2)), np.zeros((0, 2))
    expected = _project(camera, view.points).astype(np.float32)
    warped = cv2.remap(greys[1], expected[..., 0], expected[..., 1], cv2.INTER_LINEAR)
    blurred = cv2.GaussianBlur(greys[0], (0, 0), 1)
    found, tracked, _ = cv2.calcOpticalFlowPyrLK(blurred, warped, corners, corners.copy(), winSize=(21, 21), maxLevel=4)
    ours, found = corners[tracked[:, 0] > 0, 0], found[tracked[:, 0] > 0, 0]
    return ours.astype(float), expected[*ours[:, ::-1].astype(int).T] + (found - ours).astype(float)


def _matches(view: Observation, greys: list[np.ndarray]) -> tuple[Array, Array]:
    """Pixels (n, 2) of the frame and of the picture that look alike."""
    sift = cv2.SIFT.create(2500, contrastThreshold=0.012)
    our_keys, ours = sift.detectAndCompute(greys[0], view.valid.astype(np.uint8))
    their_keys, theirs = sift.detectAndCompute(greys[1], None)
    if len(our_keys) < 2 or len(their_keys) < 2:
        return np.zeros((0, 2)), np.zeros((0, 2))
    pairs = [
        best for best, second in cv2.BFMatcher().knnMatch(ours, theirs, 2) if best.distance < 0.8 * second.distance
    ]
    here = np.reshape([our_keys[pair.queryIdx].pt for pair in pairs], (-1, 2))
    there = np.reshape([their_keys[pair.trainIdx].pt for pair in pairs], (-1, 2))
    measured = view.valid[*np.rint(here[:, ::-1]).astype(int).T]
    return here[measured], there[measured]


def _from_elsewhere(points: Array, pixels: Array, shape: tuple[int, ...], focal: float) -> list[Array]:
    """A pinhole camera at another place, with a focal length of its own."""

    def camera(x: Array) -> Array:
        intrinsics = np.array([[x[6] * focal, 0, (shape[1] - 1) / 2], [0, x[6] * focal, (shape[0] - 1) / 2], [0, 0, 1]])
        return intrinsics @ np.c_[cv2.Rodrigues(x[:3])[0], x[3:6]]

    cameras = []
    for zoom in (1.0, 0.75, 1.4):
        lens = camera(np.r_[np.zeros(6), zoom])[:, :3]
        solved, turn, shift, inliers = cv2.solvePnPRansac(
            points, pixels, lens, None, iterationsCount=400, reprojectionError=2 * TOLERANCE
        )
        if solved and len(inliers) >= FEWEST_MATCHES:
            start = np.r_[turn.ravel(), shift.ravel(), zoom]
            fitted = scipy.optimize.least_squares(
                lambda x: (_project(camera(x), points) - pixels).ravel(), start, loss="cauchy", max_nfev=30
            )
            cameras.append(camera(fitted.x))
    return cameras


def _project(camera: Array, points: Array) -> Array:
    seen = points @ camera[:, :3].T + camera[:, 3]
    return seen[..., :2] / np.where(np.abs(seen[..., 2:]) < 1e-9, 1e-9, seen[..., 2:])
