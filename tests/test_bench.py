import numpy as np
import pytest

from assistant import Assistant
from assistant.bench.figures import mean, share
from assistant.bench.speed.inputs import Maker
from assistant.bench.speed.pipeline import _request
from assistant.bench.trials import Trial, run_in_order
from assistant.bench.variations import vary
from assistant.history_command import everything_in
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


def test_the_speed_suite_finds_the_bare_part_of_each_stage_and_fills_a_home(tmp_path):
    stages = _request(seed=1)[1]
    for whole, bare in np.diff([stages[name] for name in ("found", "moving", "judged")], axis=0):
        assert 0 < bare < whole
    made = Maker(1).inputs(tmp_path / "large", attempts=30, conversations=3, rows=50, pixels=0.1)
    with Assistant("faucet", home=made.home) as robot:
        assert robot.remembered()["attempts"][0]["attempts"] == 30
        assert [len(talk["records"]) for talk in everything_in(robot.history)] == [1, 1, 1]
        assert robot.call("teach", action="wave", file=made.demonstration).result["success"]
