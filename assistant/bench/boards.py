"""Pictures of the calibration board as a noisy camera would take them, with the truth known."""

import cv2
import numpy as np
from numpy.random import Generator

from tools.geometry.pose import UP, Array, exp, frame, log, pose
from tools.real.calibration import SQUARE, SQUARES, View, board, calibrate, find_board
from tools.robot import panda

INTRINSICS = np.array([[910.0, 0, 642], [0, 910, 357], [0, 0, 1]])  # as a RealSense D435's colour, at 1280 x 720
GREY_NOISE, HAND_NOISE = 6.0, (0.0002, np.radians(0.02))  # of 255; m and rad in the pose that the arm reports
PER_SQUARE, MARGIN, FINER = 100, 50, 2  # px of the printed board; it is drawn at twice the size and shrunk


def calibration_error(seed: int) -> tuple[float, float]:
    """In mm and degrees, from 15 pictures: of a fixed camera for an even seed, else of one on the wrist."""
    camera = ("fixed", "wrist")[seed % 2]
    truth, views = staged_views(camera, np.random.default_rng(seed))
    off = np.linalg.inv(truth) @ calibrate(views, camera).pose
    return 1000 * float(np.linalg.norm(off[:3, 3])), float(np.degrees(np.linalg.norm(log(off[:3, :3]))))


def staged_views(camera: str, rng: Generator, tilt: float = 0.5) -> tuple[Array, list[View]]:
    middle = np.r_[np.multiply(SQUARES, SQUARE / 2), 0]
    if camera == "fixed":
        mount, holder = (
            pose((0, -0.3, 0.85), frame((0.5, 0.15, -0.75), -UP)),
            pose((-0.12, 0.02, 0.03), exp((3, 0, 0.3))),
        )
    else:
        mount, holder = panda.T_HAND_CAMERA, pose((0.45, 0.1, 0), exp((np.pi, 0, 0)))
    mount, views = mount @ pose(rng.normal(0, 0.01, 3), exp(rng.normal(0, 0.05, 3))), []
    for _ in range(15):
        distance = rng.uniform(0.45, 0.75) if camera == "fixed" else rng.uniform(0.35, 0.55)
        T_camera_board = pose(
            distance * np.r_[rng.uniform(-1, 1, 2) * (0.3, 0.1), 1], exp(rng.uniform(-tilt, tilt, 3))
        ) @ pose(-middle)
        link = mount @ T_camera_board @ np.linalg.inv(holder)
        reported = (link if camera == "fixed" else np.linalg.inv(link)) @ pose(
            rng.normal(0, HAND_NOISE[0], 3), exp(rng.normal(0, HAND_NOISE[1], 3))
        )
        views.append(find_board(photograph(T_camera_board, rng), INTRINSICS, reported, SQUARE))
    return mount, list(filter(None, views))


def photograph(T_camera_board: Array, rng: Generator) -> np.ndarray:
    printed = board().generateImage([each * PER_SQUARE + 2 * MARGIN for each in SQUARES], marginSize=MARGIN)
    pitch, edge = SQUARE / PER_SQUARE, (FINER - 1) / 2
    on_board = np.array([[pitch, 0, (0.5 - MARGIN) * pitch], [0, pitch, (0.5 - MARGIN) * pitch], [0, 0, 1]])
    warp = (
        np.array([[FINER, 0, edge], [0, FINER, edge], [0, 0, 1]])
        @ INTRINSICS
        @ T_camera_board[:3, [0, 1, 3]]
        @ on_board
    )
    fine = cv2.warpPerspective(
        cv2.GaussianBlur(printed, (0, 0), 0.7), warp, (1280 * FINER, 720 * FINER), borderValue=(120,)
    )
    grey = 25 + 0.75 * cv2.GaussianBlur(cv2.resize(fine, (1280, 720), interpolation=cv2.INTER_AREA), (0, 0), 0.7)
    return np.dstack([(grey + rng.normal(0, GREY_NOISE, grey.shape)).clip(0, 255).astype(np.uint8)] * 3)
