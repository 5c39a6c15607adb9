import numpy as np
import pytest

from assistant import AffordantError, Assistant
from tests.worlds import openness, tap_scene
from tools.errors import Stopped
from tools.geometry.pose import pose
from tools.motion.arm import Arm
from tools.motion.kinematics import Kinematics
from tools.robot import panda
from tools.robot.interface import CONTROL_PERIOD
from tools.robot.sim.scene import Scene
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator

DOWN = np.diag([1.0, -1, -1])


@pytest.fixture
def empty():
    simulator = Simulator(Scene())
    yield simulator
    simulator.close()


def test_the_arm_follows_frankas_convention():
    hand = Kinematics().forward(np.array([0, -1, 0, -3, 0, 2, 1]) * np.pi / 4)  # Franka's "ready" pose
    np.testing.assert_allclose(hand, pose((0.3069, 0, 0.4869), DOWN), atol=1e-3)


def test_torques_stay_within_the_limits(empty):
    empty.after_step = lambda: np.testing.assert_array_less(
        np.abs(empty.data.qfrc_actuator[:7]), panda.TORQUE_LIMIT + 1e-6
    )
    for _ in range(80):
        state = empty.step(np.array([0, 1.7, 0, -1.5, 0, 2, 0]), 0.08)  # into the table
    assert np.linalg.norm(state.force) > 20


@pytest.mark.parametrize("camera", ["fixed", "wrist"])
def test_depth_puts_the_table_at_zero(empty, camera):
    Arm(empty).travel([Kinematics().solve_anew(pose((0.3, 0.4, 0.5), DOWN))])
    view = empty.observe(camera)
    middle = view.points[view.depth.shape[0] // 2 - 20 :][:40, view.depth.shape[1] // 2]
    assert abs(middle[:, 2].mean()) < 5e-4
    assert 5e-5 < middle[:, 2].std() < 2e-3  # the camera's noise
    np.testing.assert_allclose(view.project(middle)[0][:, 0], view.depth.shape[1] // 2, atol=0.01)


def test_the_arm_is_removed_from_its_own_view(empty):
    arm = Arm(empty)
    arm.travel([arm.kinematics.solve_anew(pose((0.5, 0, 0.15), DOWN))])
    heights = [
        view.points[view.valid & (np.abs(view.points[..., :2]).max(axis=-1) < 0.9), 2]
        for view in (empty.observe(), arm.observe())
    ]
    assert heights[0].max() > 0.3 and heights[1].max() < 0.005


def test_stop_halts_within_one_control_step_and_holds(empty):
    for _ in range(10):
        before = empty.step(panda.HOME + 0.5, 0.08)
    empty.stop()
    with pytest.raises(Stopped):
        empty.step(panda.HOME + 0.5, 0.08)
    halted = empty.state()
    with pytest.raises(Stopped):
        empty.step(panda.HOME + 0.5, 0.08)
    assert np.all(np.abs(halted.q - before.q) < panda.SPEED_LIMIT * CONTROL_PERIOD)  # one step at full speed
    np.testing.assert_array_equal(empty.state().q, halted.q)


def test_the_arm_backs_off_from_a_bump(empty):
    arm = Arm(empty)
    assert arm.travel([arm.kinematics.solve_anew(pose((0.5, 0, 0.03), DOWN))])
    assert not arm.travel([arm.kinematics.solve(pose((0.5, 0, -0.03), DOWN), arm.q)])
    assert np.linalg.norm(arm.state.force) < 5 and arm.position[2] > 0.009


@pytest.mark.parametrize("start", [0.0, 0.95])
def test_an_untouched_valve_stays_put_even_with_no_friction_of_its_own(tmp_path, start):
    path = tap_scene(tmp_path, joint="")
    model = tmp_path / "tap.xml"
    model.write_text(model.read_text().replace('axis="0 0 1"', 'axis="1 0 0"'))  # gravity pulls on it
    simulator = Simulator(load_scene(path, 0))
    simulator.data.qpos[9] = start * np.radians(60)
    for _ in range(3000):
        simulator.step(panda.HOME, 0.08)
    assert simulator.data.qpos[9] / np.radians(60) == pytest.approx(start, abs=0.01)


def test_water_runs_only_when_the_valve_is_open_and_has_no_depth():
    simulator = Simulator(load_scene("faucet", 1))
    model, (valve, *_) = simulator.model, simulator.world.objects[0].joints
    views = []
    for share in (0.09, 0.11):
        simulator.world.start_qpos[model.jnt_qposadr[valve]] = share * model.jnt_range[valve, 1]
        simulator.reset()
        views.append(simulator.observe())
    simulator.close()
    bluer = views[1].colour[..., 2].astype(int) - views[0].colour[..., 2] > 10
    assert (bluer & (views[0].depth == views[1].depth)).sum() > 300


def test_seeds_vary_the_faucet_and_repeat():
    def valves(seed):
        faucet = load_scene("faucet", seed).objects[0]
        return [np.degrees(faucet.spec.joint(name).range[1]) for name in faucet.joints]

    drawn = [valves(seed) for seed in range(40)]
    assert valves(7) == drawn[7]
    assert {len(travel) for travel in drawn} == {1, 2}
    assert 10 <= min(map(min, drawn)) < 25 and 100 < max(map(max, drawn)) <= 120


def test_a_missing_graphics_library_is_named_in_one_line(empty, tmp_path, monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "egl")
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_DIRS", str(tmp_path))  # hides every driver
    with pytest.raises(AffordantError, match=r"^[^\n]*libEGL[^\n]*$"):
        empty.observe()


def test_physics_that_diverges_is_told_and_is_no_success(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where MuJoCo writes its log
    with Assistant(tap_scene(tmp_path)) as robot:
        simulator = robot.rig.robot
        simulator.data.joint("0/lever").qpos = 1.0
        simulator.idle(0.02)
        simulator.after_step = lambda: simulator.data.qfrc_applied.fill(1e30)
        result = robot.call("act", object="faucet", action="turn_off").result
        assert not result["success"] and "unstable" in result["reason"] and openness(robot, "lever") > 0.9
