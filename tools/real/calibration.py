"""Finds a camera's pose from pictures of a ChArUco board, and the hand's pose at each.

For a fixed camera the hand holds the board. For one on the wrist the board lies still.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from tools.errors import GaveUp
from tools.geometry.pose import Array, exp, log, pose, transform
from tools.real.mounts import Mount

SQUARES, MARKER = (7, 5), 0.75  # across and down; a marker's share of its square
SQUARE = 0.035  # m, as printed on A4 or Letter
FEWEST_VIEWS, FEWEST_CORNERS, LEAST_TURN = 8, 10, 8.0  # the last in degrees, about each of two axes
WORST = (4.0, 0.5, 2.0)  # mm, degrees and px


@dataclass(frozen=True, eq=False)
class View:
    corners: Array  # (n, 3) on the board
    pixels: Array  # (n, 2)
    intrinsics: Array
    T_world_hand: Array


def board(square: float = SQUARE) -> cv2.aruco.CharucoBoard:
    return cv2.aruco.CharucoBoard(
        SQUARES, square, square * MARKER, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    )


def find_board(colour: np.ndarray, intrinsics: Array, T_world_hand: Array, square: float) -> View | None:
    pixels, ids, *_ = cv2.aruco.CharucoDetector(board(square)).detectBoard(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY))
    if ids is None or len(ids) < FEWEST_CORNERS:
        return None
    corners = np.array(board(square).getChessboardCorners(), float)[ids.ravel().astype(int)]
    return View(corners, pixels.reshape(-1, 2).astype(float), intrinsics, T_world_hand)


def calibrate(views: Sequence[View], camera: str) -> Mount:
    """Raises `GaveUp` rather than return a poor one. Its error is the jackknife's: each view is left out in turn."""
    if len(views) < FEWEST_VIEWS:
        raise GaveUp(f"the board shows in {len(views)} pictures, and {FEWEST_VIEWS} are needed")
    hands = np.array([view.T_world_hand for view in views])
    turns = np.array([log(hand[:3, :3] @ hands[0, :3, :3].T) for hand in hands])
    if np.degrees(np.linalg.svd(turns - turns.mean(axis=0))[1][1]) / len(views) ** 0.5 < LEAST_TURN:
        raise GaveUp("the hand turned too little; tilt it by 20 degrees or more, in several directions")
    # T_camera_board = inv(mount) links[i] T_holder_board, for either kind of camera.
    links = np.linalg.inv(hands) if camera == "wrist" else hands
    mount, holder, error_px = _refine(views, links, *_first_guess(views, links))
    others = [
        _refine([*views[:i], *views[i + 1 :]], np.delete(links, i, 0), mount, holder)[0] for i in range(len(views))
    ]
    offsets = np.array([(each[:3, 3] - mount[:3, 3], log(each[:3, :3] @ mount[:3, :3].T)) for each in others])
    metres, radians = np.sqrt((len(views) - 1) * offsets.var(axis=0).sum(axis=1))
    errors = (round(1000 * metres, 2), round(np.degrees(radians), 3), round(error_px, 2))
    if not np.less_equal(errors, WORST).all():
        raise GaveUp(
            "its error is {:g} mm, {:g} degrees and {:g} px, and I accept {:g}, {:g} and {:g}. ".format(*errors, *WORST)
            + "Check the size of the squares, and that the board is flat and can't slip"
        )
    found = dict(zip(("error_mm", "error_deg", "error_px"), errors, strict=True))
    return Mount.model_validate({"camera": camera, "matrix": mount.tolist(), "views": len(views), **found})


def _first_guess(views: Sequence[View], links: Array) -> tuple[Array, Array]:
    solved = (
        cv2.solvePnP(view.corners, view.pixels, view.intrinsics, None, flags=cv2.SOLVEPNP_SQPNP) for view in views
    )
    boards = np.array([pose(shift.ravel(), exp(turn.ravel())) for _, turn, shift in solved])
    carriers = np.linalg.inv(links)
    parts = [list(part) for each in (carriers, boards) for part in (each[:, :3, :3], each[:, :3, 3])]
    rotation, position = cv2.calibrateHandEye(*parts, method=cv2.CALIB_HAND_EYE_PARK)  # type: ignore[call-overload]
    if not np.isfinite(mount := pose(position.ravel(), rotation)).all():
        raise GaveUp("the pictures and the hand's poses don't belong together")
    return mount, carriers[0] @ mount @ boards[0]


def _refine(views: Sequence[View], links: Array, mount: Array, holder: Array) -> tuple[Array, Array, float]:
    def moved(x: Array) -> tuple[Array, Array]:
        return mount @ pose(x[:3], exp(x[3:6])), holder @ pose(x[6:9], exp(x[9:]))

    def misses(x: Array) -> Array:
        at, held = moved(x)
        boards = np.linalg.inv(at) @ links @ held
        seen = (transform(T, view.corners) @ view.intrinsics.T for view, T in zip(views, boards, strict=True))
        return np.concatenate(
            [each[:, :2] / each[:, 2:] - view.pixels for view, each in zip(views, seen, strict=True)]
        ).ravel()

    fit = scipy.optimize.least_squares(misses, np.zeros(12), loss="soft_l1", x_scale=0.01, max_nfev=60)
    return *moved(fit.x), float(np.sqrt(2 * np.mean(fit.fun**2)))
