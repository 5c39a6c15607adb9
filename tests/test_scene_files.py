import mujoco
import numpy as np
import pytest
import trimesh

from assistant import Assistant, BadInput
from assistant.bench.trials import saved_world
from tests.worlds import TAP, scene_file, tap_scene
from tools.robot.sim.scene_file import load_scene

TWO_JOINTS = TAP.format(joint='/><joint name="heat" axis="1 0 0" range="-20 20"')


def test_pose_and_scale_are_applied(tmp_path):
    with Assistant(tap_scene(tmp_path, yaw_deg=90, scale=0.5)) as robot:
        model, qpos = saved_world(robot)
    data = mujoco.MjData(model)
    data.qpos = qpos
    mujoco.mj_kinematics(model, data)
    np.testing.assert_allclose(data.geom_xpos[-1], (0.58 - 0.025, 0, 0.5 * 0.1815), atol=1e-6)
    assert model.geom_size[-1, 0] == pytest.approx(0.0025)


def test_the_scored_joint_keeps_its_name_and_starts_at_its_lower_limit(tmp_path):
    path = scene_file(
        tmp_path, {"model": "tap.xml", "pos": [0.6, 0, 0], "fixed": True, "joint": "heat"}, tap=TWO_JOINTS
    )
    with Assistant(path) as robot:
        model, qpos = saved_world(robot)
    assert qpos[model.joint("0/heat").qposadr[0]] == pytest.approx(np.radians(-20))


def test_a_free_object_takes_its_mass(tmp_path):
    with Assistant(scene_file(tmp_path, {"model": "bowl", "pos": [0.5, 0, 0], "mass": 0.4})) as robot:
        model, _ = saved_world(robot)
    assert model.body("0/").subtreemass[0] == pytest.approx(0.4)
    assert model.jnt_type[-1] == mujoco.mjtJoint.mjJNT_FREE


def test_a_file_from_windows_reads_the_same(tmp_path):
    path = tap_scene(tmp_path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    with Assistant(path) as robot:
        np.testing.assert_allclose(saved_world(robot)[0].body("0/").pos, (0.58, 0, 0))


@pytest.mark.parametrize(
    ("keys", "model", "message"),
    [
        ({"model": "absent.xml"}, TWO_JOINTS, "absent.xml.*faucet"),
        ({"yaw": 3}, TWO_JOINTS, "'yaw'.*yaw_deg"),
        ({"pos": [1, 2]}, TWO_JOINTS, "object 1 pos"),
        ({"scale": 0}, TWO_JOINTS, "scale.*greater than 0"),
        ({}, TWO_JOINTS, "several joints.*lever, heat"),
        ({"joint": "knob"}, TWO_JOINTS, "'knob'.*lever, heat"),
        ({}, TAP.format(joint="").replace('range="0 60"', ""), "with a range"),
        ({"joint": "lever", "pos": [0.05, 0, 0]}, TWO_JOINTS, "tap.xml is inside the arm"),
        ({"joint": "lever", "scale": 1000}, TWO_JOINTS, "millimetres, set scale = 1;"),
        ({}, "<mujoco><worldbody>", "not a valid model"),
    ],
)
def test_a_mistake_is_named_in_one_line(tmp_path, keys, model, message):
    with pytest.raises(BadInput, match=message) as caught:
        Assistant(scene_file(tmp_path, {"model": "tap.xml", "pos": [0.6, 0, 0], **keys}, tap=model))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["tap.XML", "tap.mjcf"])
def test_mjcf_by_another_ending_finds_its_meshes_and_includes(tmp_path, name):
    (tmp_path / "meshes").mkdir()
    trimesh.creation.box((0.02, 0.04, 0.06)).export(tmp_path / "meshes" / "part.obj")
    (tmp_path / "body.xml").write_text('<mujoco><worldbody><geom type="mesh" mesh="part"/></worldbody></mujoco>')
    (tmp_path / name).write_text(
        '<mujoco><compiler meshdir="meshes"/><asset><mesh file="part.obj"/></asset><include file="body.xml"/></mujoco>'
    )
    (item,) = load_scene(scene_file(tmp_path, {"model": name, "pos": [0.6, 0, 0]}), 0).objects
    np.testing.assert_allclose(sorted(item.spec.compile().geom_size[0]), (0.01, 0.02, 0.03), atol=1e-6)
