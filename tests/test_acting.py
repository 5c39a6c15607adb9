"""Tool calls against the real simulator, scored from the saved world."""

import json
import re

import numpy as np
import pytest

from assistant import Assistant, Attempted, BadInput, Picture, Status
from tests.worlds import SHARED, needs_shared, openness, qpos, scene_file, tap_scene


@pytest.mark.parametrize("seed", [0, 1, 4, 11])
def test_turns_a_generated_faucet_on_and_off(seed):
    with Assistant("faucet", seed) as robot:
        on = robot.chat("turn on the faucet")
        assert on.calls[0].result["success"] and openness(robot, "valve") > 0.9
        assert f"{on.calls[0].result['attempts']} attempt" in on.text
        off = robot.chat("now turn it off")
        assert off.calls[0].result["success"] and openness(robot, "valve") < 0.1
        assert json.loads(json.dumps(off.calls[0].result)) == off.calls[0].result


@needs_shared
def test_opens_someone_elses_sink():
    with Assistant(SHARED / "sinks" / "sink001.toml") as robot:
        assert robot.call("act", object="tap", action="turn").result["success"]
        assert openness(robot, "handle_joint_hinge_1") > 0.9


@pytest.mark.parametrize(
    "joint", ['frictionloss="500"', 'stiffness="0.5" frictionloss="0.01"'], ids=["seized", "sprung"]
)
def test_a_valve_that_will_not_stay_open_is_tried_and_reported(tmp_path, joint):
    with Assistant(tap_scene(tmp_path, joint)) as robot:
        result = robot.call("act", object="faucet", action="turn_on", max_attempts=3).result
        assert openness(robot, "lever") < 0.1
    assert not result["success"] and result["attempts"] == 3 and result["reason"]
    assert 10 < result["peak_force"] < 120


def test_a_goal_that_holds_takes_no_attempt_and_no_motion(tmp_path):
    with Assistant(tap_scene(tmp_path)) as robot:
        before = qpos(robot)
        result = robot.call("act", object="faucet", action="turn_off").result
        np.testing.assert_array_equal(qpos(robot), before)
    assert result["success"] and result["attempts"] == 0


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({"object": "toaster"}, "faucet, drawer"),
        ({"action": "juggle"}, "turn_on, turn_off, open, close"),
        ({"object": "mug"}, "works on: faucet"),
        ({"method": "luck"}, "auto, cem"),
        ({"max_attempts": 0}, "max_attempts"),
        ({"speed": 2}, "'speed'.*object"),
        ({}, "can't see a faucet"),
    ],
)
def test_what_cannot_be_done_moves_nothing(tmp_path, args, message):
    with Assistant(scene_file(tmp_path, {"model": "mug", "pos": [0.5, 0, 0]})) as robot:
        before = qpos(robot)
        result = robot.call("act", **{"object": "faucet", "action": "turn_on", **args}).result
        np.testing.assert_array_equal(qpos(robot), before)
    assert not result["success"] and result["attempts"] == 0
    assert re.search(message, result["reason"])


def test_unknown_names_list_the_valid_ones():
    with pytest.raises(BadInput, match="faucet"):
        Assistant("garage")
    with pytest.raises(BadInput, match="built-in, openai:NAME"):
        Assistant(model="oracle")
    with Assistant("faucet") as robot, pytest.raises(BadInput, match="look, act"):
        robot.call("dance")


def test_a_stop_drops_the_rest_and_the_next_request_works(tmp_path):
    with Assistant(tap_scene(tmp_path)) as robot:
        robot.on_event = lambda event: robot.stop() if event == Status("Attempt 1") else None
        reply = robot.chat("turn on the faucet and then turn it off")
        assert [call.result["success"] for call in reply.calls] == [False] and "stop" in reply.text
        halted, robot.on_event = qpos(robot), None
        robot.chat("is the faucet on?")
        np.testing.assert_array_equal(qpos(robot), halted)
        assert not robot.chat("turn on the faucet").failed and openness(robot, "lever") > 0.9


def test_plan_moves_and_remembers_nothing_and_reset_restores(tmp_path):
    with Assistant(tap_scene(tmp_path)) as robot:
        before = qpos(robot)
        assert [call.args for call in robot.plan("shut the tap")] == [{"object": "faucet", "action": "turn_off"}]
        assert robot.plan("turn on the toaster") == []
        np.testing.assert_array_equal(qpos(robot), before)
        robot.chat("turn on the faucet")
        robot.reset()
        np.testing.assert_array_equal(qpos(robot), before)


@pytest.mark.parametrize("reward", ["sparse", "dense"])
def test_practice_resets_and_shows_a_heat_map(tmp_path, reward):
    events = []
    with Assistant(tap_scene(tmp_path), on_event=events.append) as robot:
        before = qpos(robot)
        result = robot.call("practise", object="faucet", reward=reward, iterations=1).result
        np.testing.assert_array_equal(qpos(robot), before)
    assert 5 < result["attempts"] <= (51 if reward == "dense" else 21) and len(result["mean_returns"]) == 1
    assert [event.name for event in events if isinstance(event, Picture)] == ["mask", "heat_map"]


def test_cem_acts_without_resets_and_stops_at_its_limit(tmp_path):
    events = []
    with Assistant(tap_scene(tmp_path), on_event=events.append) as robot:
        result = robot.call("act", object="faucet", action="turn_on", method="cem", max_attempts=4).result
        assert result["progress"] == pytest.approx(max(openness(robot, "lever"), 0), abs=0.001)
    assert 1 <= result["attempts"] == sum(isinstance(event, Attempted) for event in events) <= 4


@pytest.mark.parametrize(("name", "joint"), [("drawer", "slide"), ("cabinet", "hinge")])
@pytest.mark.parametrize("seed", [0, 5])
def test_opens_and_closes_furniture_in_the_default_kitchen(name, joint, seed):
    with Assistant(seed=seed) as robot:
        assert not robot.chat(f"open the {name}").failed and openness(robot, joint) > 0.9
        assert not robot.chat("now close it").failed and openness(robot, joint) < 0.1


def test_kdap_as_published_opens_a_plain_lever(tmp_path):
    with Assistant(tap_scene(tmp_path)) as robot:
        assert robot.call("act", object="faucet", action="turn_on", method="kdap").result["success"]
        assert openness(robot, "lever") > 0.9
