"""Times K-DAP's search beside the kernel's direct double sum."""

import time

import numpy as np

from assistant.bench.figures import Figure
from tools.affordance.frames import FLIPS, FrameScorer, principal_frames
from tools.affordance.kernel import CLOUD_PITCH, subpart, weights
from tools.affordance.subparts import experience_at
from tools.geometry.cloud import downsample
from tools.geometry.pose import Array
from tools.motion.arm import Arm
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator

STORED, SPEED_UP, ERROR = 20, 50, 0.01
EVERY = 40  # the direct sum is timed on one frame in this many, and scaled up


def kernel_figures(seed: int) -> list[Figure]:
    cloud, rng = _jug_from_the_camera(seed), np.random.default_rng(seed)
    frames = principal_frames(cloud)
    known = [experience_at(cloud, T, i % 2 == 0) for i, T in enumerate(rng.choice(frames, STORED))]
    began = time.perf_counter()
    scorer = FrameScorer(known)
    scorer.logits(cloud, frames, FLIPS)
    fast, scale = time.perf_counter() - began, scorer.predictor.scale

    shapes = [subpart(cloud, T) @ flip for T in frames[::EVERY] for flip in FLIPS]
    own = np.array(
        [_overlap(shape, shape, scale) for shape in [*shapes[:: len(FLIPS)], *(each.shape for each in known)]]
    )
    began = time.perf_counter()
    overlaps = np.array([[_overlap(shape, each.shape, scale) for each in known] for shape in shapes])
    slow = (time.perf_counter() - began) * len(frames) / len(frames[::EVERY])
    direct = overlaps / np.sqrt(np.outer(np.repeat(own[:-STORED], len(FLIPS)), own[-STORED:]))
    error = float(np.abs(direct - scorer.predictor.likeness(shapes)).max())
    return [
        Figure(f"seconds to search {len(frames)} frames, 8 flips each, with {STORED} stored subparts", round(fast, 3)),
        Figure("times faster than the direct sum", round(slow / fast, 1), SPEED_UP, slow / fast >= SPEED_UP),
        Figure("largest error of the kernel", round(error, 5), ERROR, error < ERROR),
    ]


def _overlap(a: Array, b: Array, scale: float) -> float:
    """sum_ij w(p_i) w(q_j) exp(-|p_i - q_j|^2 / (2 h^2)), as one product of matrices in single precision."""
    p, q, w, v = (each.astype(np.float32) for each in (a / scale, b / scale, weights(a), weights(b)))
    exponent = p @ q.T - np.sum(p * p, axis=1)[:, None] / 2 - np.sum(q * q, axis=1) / 2
    return float(w @ np.exp(exponent.clip(min=-30)) @ v)


def _jug_from_the_camera(seed: int) -> Array:
    simulator = Simulator(load_scene("kitchen", seed))
    view = Arm(simulator).observe()
    mask = simulator.true_mask(next(item.body for item in simulator.world.objects if item.name == "jug"))
    simulator.close()
    return downsample(view.points[mask & view.valid], CLOUD_PITCH)
