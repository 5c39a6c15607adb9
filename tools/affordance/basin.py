"""Finds a sink: a hollow in the counter."""

import numpy as np

from tools.affordance.lips import Mouth
from tools.affordance.spots import table_height
from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample, main_piece
from tools.geometry.pose import UP, Array

DEPTHS = (0.03, 0.35)  # m below the counter. What is further down is the floor
NARROWEST = 0.12  # m
ABOVE_RIM = 0.04  # m to pour from


def find_basin(view: Observation) -> tuple[Array, Mouth] | None:
    """The points (n, 3) seen inside it, and its mouth."""
    seen = view.cloud[np.linalg.norm(view.cloud[:, :2], axis=1) < 0.9]
    counter = table_height(seen) if len(seen) else 0.0
    inside = downsample(seen[(seen[:, 2] < counter - DEPTHS[0]) & (seen[:, 2] > counter - DEPTHS[1])], 0.004)
    if len(inside) < 100:
        return None
    # The near wall hides part of the bottom, but every line of sight passes through the mouth.
    inside, eye = main_piece(inside, 0.015), view.T_world_camera[:3, 3]
    mouth = eye + (inside - eye) * ((counter - eye[2]) / (inside[:, 2] - eye[2]))[:, None]
    low, high = np.quantile(mouth, (0.01, 0.99), axis=0)
    width = float((high - low)[:2].min())
    return (inside, ((low + high) / 2 + ABOVE_RIM * UP, width / 2)) if width > NARROWEST else None
