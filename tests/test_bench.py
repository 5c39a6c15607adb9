import numpy as np
import pytest

from assistant.bench.figures import mean, share
from assistant.bench.trials import Trial, run_in_order
from assistant.bench.variations import vary
from tests.worlds import tap_scene
from tools.robot.sim.scene_file import load_scene


def test_figures_meet_or_miss_their_targets():
    assert share("x", [True] * 9 + [False], at_least=0.95).met is False
    assert share("x", [True] * 10).interval == pytest.approx((0.7225, 1), abs=1e-3)
    assert mean("x", [1, 2], at_most=1.5).met and not mean("x", [], at_most=1.5).met


def test_a_mirrored_tap_has_its_lever_and_its_swing_on_the_other_side(tmp_path):
    mirrored = vary(tap_scene(tmp_path), tmp_path, np.random.default_rng(0), mirrored=True)
    model = load_scene(mirrored, 0).objects[0].spec.compile()
    np.testing.assert_allclose([model.geom_pos[-1, 1], model.jnt_axis[0, 2]], [-0.05, -1], atol=1e-6)


def test_a_goal_that_held_already_is_no_success(tmp_path):
    runs = run_in_order([Trial(str(tap_scene(tmp_path)), actions=("turn_off", "turn_on"))])
    assert [(run.success, run.claimed) for run in runs] == [(False, False), (True, True)]
