"""Picking up, placing and pouring, checked against the saved world."""

import numpy as np
import pytest

from assistant import Assistant, BadInput, Picture, Status
from assistant.bench.vessels import is_lifted, is_poured
from tests.worlds import SHARED, needs_shared, place_of, qpos, saved_world, scene_file

BOWL = {"model": "bowl", "pos": [0.5, -0.28, 0]}


def vessel(folder, model, **keys):
    return scene_file(folder, {"model": model, "pos": [0.55, 0.1, 0], "yaw_deg": 150, **keys}, BOWL)


def test_pours_the_jug_in_the_kitchen_and_puts_it_back():
    events = []
    with Assistant(seed=2, on_event=events.append) as robot:
        jug = place_of(robot, "jug", seed=2)
        reply = robot.chat("pour the jug into the bowl")
        assert (
            reply.calls[0].result | {"success": True, "attempts": 1, "spilled": 0, "balls": 3} == reply.calls[0].result
        )
        assert np.abs(place_of(robot, "jug", seed=2) - jug).max() < 0.03
        assert "I put the jug back" in reply.text
        assert [event.name for event in events if isinstance(event, Picture)] == ["mask"] * 2 + ["heat_map"] * 2
        assert robot.chat("empty the jug into the bowl").calls[0].result["attempts"] == 0


def test_knows_what_it_holds_and_pours_through_a_spout(tmp_path):
    with Assistant(vessel(tmp_path, "watering can", balls=3)) as robot:
        assert "not holding anything" in robot.chat("put it down").text
        assert not robot.chat("pick up the watering can").failed and is_lifted(*saved_world(robot))
        assert "holding the watering can" in robot.chat("what are you holding?").text
        assert not robot.chat("pour it into the bowl").failed and is_poured(*saved_world(robot))
        assert not is_lifted(*saved_world(robot))


def test_pours_into_the_sink_where_there_is_one(tmp_path):
    with Assistant(seed=0) as robot:
        assert "The 3 balls from the mug are in the sink" in robot.chat("empty the mug into the sink").text
        model, positions = saved_world(robot)
        joints = [model.body(i).jntadr[0] for i in range(model.nbody) if "_ball" in model.body(i).name]
        assert sum(-0.15 < height < -0.1 for height in positions[model.jnt_qposadr[joints] + 2]) == 3
    with Assistant(vessel(tmp_path, "mug", balls=1)) as robot:
        assert "I can't see a sink" in robot.chat("empty the mug into the sink").text


def test_places_in_a_target(tmp_path):
    with Assistant(vessel(tmp_path, "sponge")) as robot:
        assert "The sponge is in or on the bowl" in robot.chat("put the sponge in the bowl").text
        assert np.linalg.norm(place_of(robot, 0)[:2] - BOWL["pos"][:2]) < 0.04


def test_a_stop_drops_nothing_and_going_home_puts_it_down(tmp_path):
    with Assistant(vessel(tmp_path, "mug", balls=2)) as robot:
        home = qpos(robot)[:7]
        robot.on_event = lambda event: event == Status("Choosing where to pour from") and robot.stop()
        assert robot.chat("pour the mug into the bowl").calls[0].result["holding"] == "mug"
        assert robot.call("act", object="mug", action="pick_up").result["attempts"] == 0
        assert "It stands on the table" in robot.chat("go home").text
        np.testing.assert_allclose(qpos(robot)[:7], home, atol=0.02)
        assert not is_lifted(*saved_world(robot))


def test_a_spill_is_reported_and_ends_it(tmp_path):
    with Assistant(vessel(tmp_path, "mug", balls=3)) as robot:
        simulator = robot.rig.robot

        def take_the_bowl_away(event):
            if event == Status("Choosing where to pour from"):
                simulator.data.qpos[simulator.model.jnt_qposadr[simulator.model.body("1/").jntadr[0]] + 1] = -0.9

        robot.on_event = take_the_bowl_away
        reply = robot.chat("pour the mug into the bowl")
    assert reply.failed and reply.calls[0].result["attempts"] == 1 and "I spilled 3 balls" in reply.text


@pytest.mark.parametrize(
    ("model", "keys", "action", "reason"),
    [
        ("mug", {"mass": 4}, "pick_up", "too heavy"),
        ("can", {"scale": 1.5}, "pick_up", "too wide"),
        ("mug", {}, "pour", "it is empty"),
    ],
)
def test_says_why_it_cannot(tmp_path, model, keys, action, reason):
    with Assistant(vessel(tmp_path, model, **keys), seed=3) as robot:
        result = robot.call("act", object=model, action=action).result
        assert not result["success"] and reason in result["reason"] and "holding" not in result


def test_practice_refills_and_is_remembered(tmp_path):
    with Assistant(vessel(tmp_path, "mug", balls=1)) as robot:
        before = qpos(robot)
        result = robot.call("practise", object="mug", action="pour", iterations=2).result
        assert (result["attempts"], result["successes"]) == (2, 2)
        np.testing.assert_allclose(qpos(robot), before, atol=1e-6)
        pours = {"object": "mug", "action": "pour", "attempts": 2, "worked": 2, "simulated": 2}
        assert pours in robot.call("recall").result["known"]


def test_balls_need_a_hollow(tmp_path):
    with pytest.raises(BadInput, match="room for 0 balls"):
        Assistant(vessel(tmp_path, "can", balls=1))


@needs_shared
def test_pours_from_a_scanned_mug():
    with Assistant(SHARED / "vessels" / "tall_mug.toml") as robot:
        assert not robot.chat("pour the mug into the bowl").failed and is_poured(*saved_world(robot))
