"""Goal pictures, with no vision model."""

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from assistant import Assistant, BadInput
from assistant.bench.goal_cases import goal_cases
from assistant.goal_turn import read_wish
from assistant.language.plan import Situation
from tests.worlds import openness, place_of, qpos, tap_scene


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    with Assistant(seed=1, home=tmp_path_factory.mktemp("home")) as robot:
        yield robot


@pytest.fixture(scope="module")
def cases():
    return {case.kind: case for case in goal_cases(1, opened=())}


def acts(calls):
    return {(call.args["object"], call.args["action"]) for call in calls if call.tool == "act"}


@pytest.mark.parametrize("kind", ["faucet", "several", "lifted", "unchanged"])
def test_reads_spoiled_pictures(kitchen, cases, kind):
    assert acts(kitchen.plan("", [cases[kind].picture])) == cases[kind].wanted


def test_an_unrelated_picture_gets_a_question_and_words_can_hold_it_back(kitchen, cases):
    before, noise = qpos(kitchen), Image.fromarray(np.random.default_rng(0).integers(0, 255, (300, 400, 3), np.uint8))
    for picture in (cases["unrelated"].picture, noise, Image.new("RGB", (64, 64))):
        assert kitchen.chat("", [picture]).text.endswith("?")
    assert "turn on the faucet" in kitchen.chat("what is different here?", [cases["faucet"].picture]).text
    np.testing.assert_array_equal(qpos(kitchen), before)


def test_what_a_before_picture_has_too_is_not_asked_for(kitchen):
    goals = kitchen.example_goals()
    assert not acts(kitchen.plan("", [goals["drawer open"], goals["drawer open"]]))
    assert acts(kitchen.plan("", [kitchen.snapshot(), goals["drawer open"]])) == {("drawer", "open")}


def test_moves_the_mug_to_where_the_picture_has_it_and_looks_again(kitchen, cases):
    start = place_of(kitchen, "mug", seed=1)
    reply = kitchen.chat("make it like this", [cases["moved"].picture])
    assert [call.tool for call in reply.calls] == ["infer_goal", "act", "infer_goal"] and not reply.failed
    assert 0.08 < start[0] - place_of(kitchen, "mug", seed=1)[0] < 0.2 and "no difference" in reply.text
    kitchen.reset()


def test_a_turned_handle_is_enough_where_no_water_shows(tmp_path):
    with Assistant(tap_scene(tmp_path)) as robot:
        goal = ImageEnhance.Brightness(robot.example_goals()["tap.xml open"]).enhance(0.7)
        assert not robot.chat("", [goal]).failed and openness(robot, "lever") > 0.9


@pytest.mark.parametrize(
    ("text", "moves", "only", "spared"),
    [
        ("", True, set(), set()),
        ("can you make it look like this?", True, set(), set()),
        ("do this, but only the tap", True, {("faucet", None)}, set()),
        ("turn off the tap as in the picture", True, {("faucet", "turn_off")}, set()),
        ("like this except the drawer and the red mug", True, set(), {"drawer", "mug"}),
        ("like this but keep the drawer closed", False, set(), set()),
        ("only the banana", False, set(), set()),
        ("do nothing", False, set(), set()),
        ("should I do this?", False, set(), set()),
        ("like this?", False, set(), set()),
        ("?", False, set(), set()),
        ("like this, except the drawer", True, set(), {"drawer"}),
        ("don't do this", False, set(), set()),
        ("I took this yesterday", False, set(), set()),
        ("nice kitchen", False, set(), set()),
        ("I like this photo", False, set(), set()),
        ("is it like this?", False, set(), set()),
    ],
)
def test_words_with_a_picture(text, moves, only, spared):
    wish = read_wish(text, Situation())
    assert (wish.moves, wish.only, wish.spared) == (moves, only, spared)


def test_three_pictures_are_refused(kitchen):
    with pytest.raises(BadInput, match="not 3"):
        kitchen.chat("", [kitchen.snapshot()] * 3)
