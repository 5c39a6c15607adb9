import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant import CEM, BadInput

MASK = np.zeros((120, 160), bool)
MASK[20:100, 70:90] = MASK[20:30, 20:140] = True


@given(st.integers(0, 1000), st.sampled_from(["mask", "box"]))
def test_climbs_toward_the_best_pixel_in_400_samples(seed, region):
    cem, best = CEM(MASK, np.random.default_rng(seed), region), np.array([80, 40])
    start = np.linalg.norm(cem.mean - best)
    while (pixel := cem.ask()) is not None:
        cem.tell(pixel, -np.linalg.norm(pixel - best))
    assert cem.told == 400
    assert np.linalg.norm(cem.mean - best) < max(0.6 * start, 3)
    np.testing.assert_allclose(np.unravel_index(cem.heat_map().argmax(), MASK.shape)[::-1], cem.mean, atol=1)


def test_one_update_follows_the_paper():
    cem = CEM(MASK, np.random.default_rng(0))
    before, pixels = cem.covariance, np.array([cem.ask() for _ in range(20)])
    for score, pixel in enumerate(pixels):
        cem.tell(pixel, score)
    np.testing.assert_allclose(cem.mean, pixels[10:].mean(axis=0))
    np.testing.assert_allclose(cem.covariance, 0.1 * before + 0.9 * np.cov(pixels[10:].T, bias=True))


def test_exploration_falls_linearly_to_nothing():
    cem, rates = CEM(MASK, np.random.default_rng(0)), []
    for cem.iteration in range(20):
        rates.append(cem.exploration)
    np.testing.assert_allclose(rates, [2 * (20 - i) / 400 for i in range(1, 21)])


@pytest.mark.parametrize(("region", "always_on_mask"), [("mask", True), ("box", False)])
def test_starts_in_its_region(region, always_on_mask):
    starts = np.array([CEM(MASK, np.random.default_rng(seed), region).mean for seed in range(30)], int)
    assert MASK[starts[:, 1], starts[:, 0]].all() == always_on_mask


def test_refuses_an_empty_mask():
    with pytest.raises(BadInput, match="empty"):
        CEM(MASK & False, np.random.default_rng(0))
