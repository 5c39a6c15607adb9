import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.understanding import Situation, understand


def acts(text, topic=None):
    return [f"{args['action']} {args['object']}" for tool, args in understand(text, topic).steps if tool != "look"]


@pytest.mark.parametrize(
    "text",
    [
        "turn on the faucet",
        "Could you please switch the kitchen tap on for me?",
        "tunr on the facuet",
        "OPEN THE TAP!",
        "leave the drawer alone and turn on the faucet",
        "let the water run so I can wash up",
        "don't touch the mug but turn on the faucet",
        "turn off the faucet. No, turn it on",
    ],
)
def test_requests_to_turn_on(text):
    assert acts(text) == ["turn_on faucet"]


@pytest.mark.parametrize(
    "text", ["now turn it off", "shut the tap", "stop the water!", "would you mind turning the water off"]
)
def test_requests_to_turn_off(text):
    assert acts(text, "faucet") == ["turn_off faucet"]


@pytest.mark.parametrize(
    "text",
    [
        "don't turn on the faucet",
        "do not, please, turn on the faucet",
        "never open the drawer and turn on the faucet",
        "did you turn on the faucet?",
        "how do I turn on the faucet?",
        "is the faucet on?",
        'the note says "turn on the faucet"',
        "she said: turn on the faucet",
        "if it gets hot, turn on the faucet",
        "turn on the faucet tomorrow",
        "turn on the faucet... actually, never mind",
        "I like to turn on the faucet",
    ],
)
def test_what_is_no_request_moves_nothing(text):
    assert acts(text, "faucet") == []


def test_steps_keep_their_order_and_it_follows_the_topic():
    assert acts("turn on the tap, then turn it off") == ["turn_on faucet", "turn_off faucet"]
    assert acts("turn it on", topic="toaster") == ["turn_on toaster"]


def test_says_that_it_is_no_large_language_model():
    assert "not a large language model" in understand("who are you?", None).reply


@given(st.text(max_size=80))
def test_any_text_gets_a_reply_and_a_prohibition_holds(text):
    assert understand(text, None).reply
    assert acts(f"{text}. Do not turn on the faucet") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("LIFT THE JUG BY ITS HANDLE", [("pick_up", "jug", None)]),
        ("put down the cup", [("place", "mug", None)]),
        ("pick up the mug and put it in the bowl", [("pick_up", "mug", None), ("place", "mug", "bowl")]),
        ("put it back", [("place", "teapot", None)]),
        ("pour the water from the watering can into the mug", [("pour", "watering can", "mug")]),
        ("fill the bowl from the pitcher", [("pour", "jug", "bowl")]),
        ("tip the jug over", [("tip_over", "jug", None)]),
        ("now wave", [("wave", None, None)]),
        ("how would you pour from the jug?", []),
        ("did you wave?", []),
        ("hold it!", []),
        ("Did you pick up the mug and put it down?", []),
        ("I saw you wave and tip the mug over", []),
        ("I'm thirsty, pour it with kdap", [("pour", "teapot", None)]),
        ("lift and shake", [("lift_and_shake", None, None)]),
    ],
)
def test_handling_and_taught_actions(text, expected):
    steps = understand(text, "bowl", Situation(holding="teapot", taught=["tip_over", "wave", "lift_and_shake"])).steps
    assert [(args["action"], args.get("object"), args.get("target")) for _, args in steps] == expected
