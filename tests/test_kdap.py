import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_expit

from tests.test_dmp import poses
from tools.affordance.kdap import KDAP
from tools.affordance.kernel import PART_SIZE, features, subpart
from tools.affordance.learner import Outcome, Touch
from tools.affordance.predictor import REGULARISATION, SCALES, Predictor, fit_logistic
from tools.geometry.arc import Arc
from tools.geometry.pose import pose, transform

scales = st.sampled_from(SCALES)


def blob(seed):
    rng = np.random.default_rng(seed)
    return subpart(rng.normal(size=(120, 3)) * rng.uniform(0.003, 0.04, 3) + rng.normal(0, 0.01, 3), pose())


blobs = st.integers(0, 10_000).map(blob)


def direct_kernel(a, b, scale):
    """The paper's double sum."""

    def overlap(p, q):
        wp, wq = (np.exp(-np.sum(points**2, axis=1) / PART_SIZE**2) for points in (p, q))
        return wp @ np.exp(-cdist(p, q, "sqeuclidean") / (2 * scale**2)) @ wq

    return overlap(a, b) / np.sqrt(overlap(a, a) * overlap(b, b))


@given(blobs, blobs, scales)
def test_the_fast_kernel_is_the_double_sum(a, b, scale):
    fa, fb = features([a, b], scale)
    assert fa @ fb == pytest.approx(direct_kernel(a, b, scale), abs=0.005)


@given(st.lists(blobs, min_size=2, max_size=8), scales)
def test_symmetric_positive_semi_definite_and_one_on_itself(parts, scale):
    kernel = features(parts, scale) @ features(parts[::-1], scale)[::-1].T
    np.testing.assert_allclose(kernel, kernel.T, atol=1e-5)
    np.testing.assert_allclose(np.diag(kernel), 1, atol=1e-4)
    assert np.linalg.eigvalsh(kernel).min() > -1e-4


@given(blobs, poses, poses, scales)
def test_unchanged_when_object_and_frame_move_together(points, frame, motion, scale):
    cloud = transform(frame, points)
    before, after = features([subpart(cloud, frame), subpart(transform(motion, cloud), motion @ frame)], scale)
    assert before @ after == pytest.approx(1, abs=1e-4)


def problem(seed, count=12):
    stored = features([blob(seed + i) for i in range(count)], 0.01).astype(float)
    return stored @ stored.T, np.random.default_rng(seed).choice([-1.0, 1.0], count)


@pytest.mark.parametrize("seed", range(4))
def test_newton_finds_the_regularised_optimum(seed):
    kernel, labels = problem(seed)
    best = minimize(
        lambda v: REGULARISATION * v @ v / 2 - log_expit(labels * (kernel @ v)).sum(), 0 * labels, tol=1e-10
    )
    np.testing.assert_allclose(fit_logistic(kernel, labels)[0], best.x, atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_leave_one_out_agrees_with_refitting(seed):
    (kernel, labels), exact = problem(seed), 0.0
    for i in range(len(labels)):
        rest = np.arange(len(labels)) != i
        exact += log_expit(labels[i] * kernel[i, rest] @ fit_logistic(kernel[rest][:, rest], labels[rest])[0])
    assert fit_logistic(kernel, labels)[1] == pytest.approx(exact, rel=0.1)


def test_cross_validation_takes_a_fine_scale_for_a_fine_difference():
    rng = np.random.default_rng(0)
    parts = [rng.normal((0.004 * side, 0, 0), 0.001, (30, 3)) for side in (1, -1) * 5]
    predictor = Predictor(parts, [True, False] * 5)
    assert predictor.scale == min(SCALES)
    assert list(predictor.logits(predictor.likeness(parts[:2])) > 0) == [True, False]


def test_the_search_begins_on_the_lever_and_leaves_what_fails():
    angle, z = np.mgrid[0:6.28:0.15, 0:1:0.02].reshape(2, -1)
    column = np.c_[0.02 * np.cos(angle), 0.02 * np.sin(angle), 0.15 * z]
    lever = np.c_[0.02 + 0.07 * z, 0.005 * np.cos(angle), 0.13 + 0.005 * np.sin(angle)]
    learner = KDAP(np.r_[column, lever], "turn_on", np.random.default_rng(0))
    first = learner.ask()
    assert first.tip.point[0] > 0.05 and abs(first.motion.heading[0]) < 0.4
    for _ in range(2):
        learner.tell(learner.ask(), Outcome(0.0, Touch("", pose(), Arc.straight(first.motion.heading, 0.001))))
    later = learner.ask()
    assert later.motion.heading @ first.motion.heading < 0.8 or np.linalg.norm(later.tip.point - first.tip.point) > 0.01
