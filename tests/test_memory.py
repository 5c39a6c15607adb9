import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from assistant import Assistant, BadInput, Picture
from tests.test_kdap import blob
from tests.worlds import TAP, openness, scene_file, tap_scene
from tools.affordance.experience import Experience
from tools.affordance.memory import Memory
from tools.geometry.arc import Arc

WRITER = """
import sys, pathlib, numpy as np
from tools.affordance.experience import Experience
from tools.affordance.memory import Memory
memory = Memory(pathlib.Path(sys.argv[1]))
for _ in range(int(sys.argv[2])):
    memory.add("faucet", "turn_on", "simulator", [Experience(np.zeros((300, 3)), None, 0.0, True)] * 7)
    print(flush=True)
"""
# A second lever, thinner and longer than the valve's, that swings one way and gives no water.
DECOY = """<body pos="0 0 0.06"><joint name="decoy" axis="0 0 -1" range="0 40" frictionloss="0.2"/>
<geom type="capsule" fromto="0 -0.02 0 0 -0.12 0.01" size="0.0035"/></body><body pos="0 0 0.16">"""


def experience(seed, gain=1.0):
    return Experience(blob(seed), Arc.about(np.array([0.0, 0, 1]), np.array([0.1, 0, 0]), 1.0), gain, True, blob(seed))


def count(home):
    return sum(entry["attempts"] for entry in Memory(home).summary())


def test_what_is_stored_comes_back_nearest_first(tmp_path):
    Memory(tmp_path).add("faucet", "turn_on", "simulator", [experience(seed) for seed in range(30)])
    (found,) = Memory(tmp_path).similar("turn_on", [blob(17)], 1)
    np.testing.assert_allclose(found.shape, blob(17), atol=1e-4)
    np.testing.assert_allclose(found.motion.turn, (0, 0, 10))
    assert found.worked and Memory(tmp_path).similar("turn_off", [blob(17)], 1) == []


def test_two_processes_write_at_once(tmp_path):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, "40"], stdout=subprocess.DEVNULL) for _ in "ab"
    ]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert count(tmp_path) == 2 * 40 * 7


def test_a_kill_loses_only_the_unfinished_write(tmp_path):
    confirmed = 0
    for writes in (1, 5, 20):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, "2000"], stdout=subprocess.PIPE) as writer:
            confirmed += len([writer.stdout.readline() for _ in range(writes)])
            writer.kill()
        assert count(tmp_path) >= 7 * confirmed and count(tmp_path) % 7 == 0


def newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer, "format 99"),
        (lambda path: path.write_bytes(b"no database" * 500), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "malformed|damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_named_and_left_alone(tmp_path, spoil, message):
    memory = Memory(tmp_path)
    memory.add("faucet", "turn_on", "simulator", [experience(seed) for seed in range(30)])
    spoil(memory.path)
    before = memory.path.read_bytes()
    for use in (lambda: Assistant("faucet", home=tmp_path), memory.forget):
        with pytest.raises(BadInput, match=f"memory.sqlite3.*({message})"):
            use()
    assert memory.path.read_bytes() == before


def test_forget_asks_first_and_only_a_yes_removes(tmp_path):
    for name in ("faucet", "drawer"):
        Memory(tmp_path).add(name, "open", "simulator", [experience(0)])
    with Assistant("faucet", home=tmp_path) as robot:
        assert robot.call("forget").result["needs_confirmation"]
        assert "Shall I forget 2 attempts" in robot.chat("forget everything").text
        robot.chat("no")
        robot.chat("yes")
        assert count(tmp_path) == 2
        robot.chat("forget about the tap")
        assert "forgotten 1 attempt" in robot.chat("yes please").text
    assert [entry["object"] for entry in Memory(tmp_path).summary()] == ["drawer"]


def test_a_decoy_is_put_back_and_then_avoided_at_a_new_pose(tmp_path):
    tap, attempts, events = TAP.format(joint='frictionloss="0.3"').replace('<body pos="0 0 0.16">', DECOY), [], []
    for pos, yaw in (([0.58, 0, 0], 0), ([0.55, 0.06, 0], -20)):
        scene = scene_file(
            tmp_path, {"model": "tap.xml", "pos": pos, "yaw_deg": yaw, "fixed": True, "joint": "lever"}, tap=tap
        )
        with Assistant(scene, on_event=events.append) as robot:
            known = robot.call("recall", object="faucet").result["known"]
            attempts.append(robot.call("act", object="faucet", action="turn_on").result["attempts"])
            assert openness(robot, "lever") > 0.9 and openness(robot, "decoy") < 0.2
    assert attempts[0] > attempts[1] == 1
    assert known[0]["attempts"] == attempts[0] and known[0]["place"][2] > 0.15
    assert any(isinstance(event, Picture) and "remember" in event.caption for event in events)


def test_stale_memory_is_overruled(tmp_path):
    for axis in ("0 0 1", "0 0 1", "0 0 -1"):
        scene = tap_scene(tmp_path)
        (tmp_path / "tap.xml").write_text(TAP.format(joint='frictionloss="0.3"').replace('0 0 1"', f'{axis}"'))
        with Assistant(scene) as robot:
            result = robot.call("act", object="faucet", action="turn_on").result
        assert result["success"] and result["attempts"] <= 2
