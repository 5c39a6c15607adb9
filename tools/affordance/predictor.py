"""K-DAP's prediction of success: kernel logistic regression over subparts."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_expit

from tools.affordance.kernel import features
from tools.geometry.pose import Array

SCALES = (0.01, 0.007, 0.014)  # m: the length scales to choose from; the first wins a tie
REGULARISATION = 0.1


class Predictor:
    """P(success | S) = 1 / (1 + exp(-v . k(S))), where k(S)_i = k(S, S_i)^sharpness.

    The paper's `sharpness` is 1. A higher power is a kernel too, and lets an outcome speak only for parts very like it.
    """

    def __init__(self, subparts: Sequence[Array], worked: Sequence[bool], sharpness: int = 1) -> None:
        self._sharpness, labels = sharpness, np.where(worked, 1.0, -1.0)
        # With one kind of outcome, cross-validation would always choose the widest scale.
        scales = SCALES if min(np.sum(labels > 0), np.sum(labels < 0)) >= 2 else SCALES[:1]
        best = -np.inf
        for scale in scales:
            stored = features(subparts, scale)
            v, held_out = fit_logistic((stored @ stored.T).astype(float) ** sharpness, labels)
            if held_out > best:
                best, self.scale, self.v, self._stored = held_out, scale, v, stored

    def likeness(self, subparts: Sequence[Array]) -> Array:
        """(n, stored): the kernel between each of these and each stored subpart."""
        return features(subparts, self.scale) @ self._stored.T

    def logits(self, likeness: Array) -> Array:
        return likeness**self._sharpness @ self.v


def fit_logistic(kernel: Array, labels: Array) -> tuple[Array, float]:
    """The v that maximises sum_i log sigma(y_i v . k_i) - lambda |v|^2 / 2, by Newton-Raphson.

    Also the leave-one-out log-likelihood. Each refit is one Newton step from the full fit, with the attempt left out
    both as an outcome and as a stored subpart.
    """
    count = len(labels)
    v, inverse, slope, curvature = np.zeros(count), np.eye(count), np.zeros(count), np.zeros(count)

    def objective(v: Array) -> float:
        return float(log_expit(labels * (kernel @ v)).sum() - REGULARISATION * v @ v / 2)

    for _ in range(50 * bool(count)):
        wrong = expit(-labels * (kernel @ v))
        slope, curvature = labels * wrong, wrong * (1 - wrong)
        inverse = np.linalg.inv(kernel.T * curvature @ kernel + REGULARISATION * np.eye(count))
        step = inverse @ (kernel.T @ slope - REGULARISATION * v)
        if np.abs(step).max() < 1e-7:
            break
        while objective(v + step) < objective(v) - 1e-12:
            step /= 2
        v = v + step

    # Without outcome i, by Sherman and Morrison; then v_i is pinned to zero.
    reach = inverse @ kernel
    leverage, own = np.sum(kernel * reach, axis=0), np.diag(reach)
    gain = 1 / (1 - curvature * leverage)
    logits, v_own = kernel @ v - slope * leverage * gain, v - slope * own * gain
    held_out = logits - v_own * own * gain / (np.diag(inverse) + curvature * own**2 * gain)
    return v, float(log_expit(labels * held_out).sum())
