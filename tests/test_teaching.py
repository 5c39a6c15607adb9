import json

import numpy as np
import pytest

from assistant import Assistant
from tests.test_command import run
from tests.worlds import qpos, scene_file
from tools.motion.kinematics import Kinematics

T = np.linspace(0, 2, 80)


def stroke(folder, travel, origin=(0, 0, 0)):
    path = folder / "stroke.csv"
    np.savetxt(path, np.c_[T, origin + np.outer((1 - np.cos(np.pi * T / 2)) / 2, travel)], delimiter=",")
    return path


@pytest.fixture
def table(tmp_path):
    return scene_file(tmp_path, {"model": "mug", "pos": [0.5, 0.1, 0]})


def hand(robot):
    return Kinematics().forward(qpos(robot)[:7])[:3, 3]


def test_a_gesture_from_the_command_runs_in_a_later_chat_from_where_the_hand_is(tmp_path, table):
    file = stroke(tmp_path, (0.1, 0.05, -0.05), origin=(40, -7, 3))
    done = run("teach", "Reach out", file, "--replay", tmp_path / "replay.csv", "--json")
    assert json.loads(done.stdout)["units"] == "m", done.stderr
    assert (tmp_path / "replay.csv").read_text().startswith("t,x,y,z,qx,qy,qz,qw\n")
    replay = np.loadtxt(tmp_path / "replay.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(replay[:, :4], np.loadtxt(file, delimiter=","), atol=5e-4)
    with Assistant(table) as robot:
        start = hand(robot)
        assert not robot.plan("don't reach out")
        assert not robot.chat("please reach out, and then reach out again").failed
        np.testing.assert_allclose(hand(robot) - start, (0.2, 0.1, -0.1), atol=0.003)


def test_a_motion_out_of_reach_is_refused_before_it_runs(tmp_path, table):
    with Assistant(table) as robot:
        before = qpos(robot)
        assert robot.call("teach", action="lunge", file=stroke(tmp_path, (1.4, 0, 0))).result["success"]
        assert "leave my reach" in robot.chat("lunge").text
        np.testing.assert_array_equal(qpos(robot), before)


def test_a_file_anchored_to_a_part_asks_and_learns_from_the_answer(tmp_path, table):
    with Assistant(table) as robot:
        assert robot.call("teach", action="shove", file=stroke(tmp_path, (0, 0.05, 0)), object="mug").result["success"]
        before = qpos(robot)[9:11]
        reply = robot.chat("shove the mug")
        assert np.linalg.norm(qpos(robot)[9:11] - before) == pytest.approx(0.05, abs=0.01)
        assert not reply.calls[0].result["success"] and "Say yes or no" in reply.text
        assert "did not work" in robot.chat("no, it didn't").text
        assert robot.call("recall").result["known"] == [
            {"object": "mug", "action": "shove", "attempts": 1, "worked": 0, "simulated": 1}
        ]
        assert not robot.chat("yes").calls


def test_teaching_again_keeps_the_earlier_action_and_bad_input_keeps_all(tmp_path, table):
    with Assistant(table) as robot:
        for travel in (0.05, 0.08):
            robot.call("teach", action="nod", file=(file := stroke(tmp_path, (travel, 0, 0))))
        saved = (robot.home / "actions" / "nod.json").read_text()
        assert json.loads((robot.home / "actions/replaced/nod.1.json").read_text())["samples"][-1][1] == pytest.approx(
            0.05
        )
        for args in (
            {"action": "pour"},
            {"action": "../nod"},
            {"action": "go home"},
            {"action": "nod", "replay": file},
            {"action": "nod", "units": "ft"},
        ):
            assert robot.call("teach", file=file, **args).result["refused"]
        assert (robot.home / "actions" / "nod.json").read_text() == saved and file.read_text()[0].isdigit()
        (robot.home / "actions" / "nod.json").write_text(saved[:100])
        assert "damaged" in robot.chat("nod").text
