import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.bench.requests import plan_all
from assistant.language.plan import Situation
from assistant.language.understanding import Reading, understand
from tests.worlds import SHARED, needs_shared


def acts(text, topic=None):
    steps = understand(text, Situation(), Reading(mentioned=[topic] if topic else [])).steps
    return [f"{args['action']} {args['object']}" for tool, args in steps if tool == "act"]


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
        '"turn on the faucet"',
        "how would you turn on the faucet?",
        "can you turn on faucets?",
        "turn on the faucet, she whispered",
        "Alexa, turn on the faucet",
        "turn on the faucet when the bell rings",
        "turn on the faucet. nah, forget it",
        "turn on the faucet is what the sign says",
        "descale the faucet",
        "turn on the tap @5pm",
        "turn on the tap for 5 seconds",
        "you turn on the tap too slowly",
        "pour the jug onto the table",
        "pour the jug down the chute",
        "Glad the cabinet finally shuts properly.",
        "let me open the cabinet, I'm closer",
        "in a power cut, would you drop the jug?",
        "Well done for closing the cupboard.",
        "open the cupboard, then the drawer, no, then the tap",
        "it'd be a disaster if you turned on the faucet",
        "I'd be furious if you opened the drawer",
        "if it is open, close the drawer. Then turn on the tap",
    ],
)
def test_what_is_no_request_moves_nothing(text):
    assert acts(text, "faucet") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lift the plate, sorry, wrong word, the bowl", ["pick_up bowl"]),
        ("grab the teapot, changed my mind, close the drawer", ["close drawer"]),
        ("pour the teapot, or better yet, the jug", ["pour jug"]),
        ("open the drawer, the cupboard I mean", ["open cabinet"]),
        ("open the drawer, brain fart, the cabinet", []),
        ("open the drawer. Whoopsie. The cabinet", []),
        ("pour the jug. Hmm, the teapot is better.", []),
        ("pour the jug, the bowl is empty", ["pour jug"]),
        ("lift the sponge, oh hang on I got it myself", []),
        ("grab the jug, no, the mug, and pour it", ["pick_up mug", "pour mug"]),
    ],
)
def test_what_may_have_been_taken_back_is_never_done(text, expected):
    assert acts(text) == expected


def test_steps_keep_their_order_and_it_follows_the_topic():
    assert acts("turn on the tap, then turn it off") == ["turn_on faucet", "turn_off faucet"]
    assert acts("turn it on", topic="toaster") == ["turn_on toaster"]


def test_says_that_it_is_no_large_language_model():
    assert "not a large language model" in understand("who are you?", Situation()).reply


@given(st.text(max_size=80))
def test_any_text_gets_a_reply_and_a_prohibition_holds(text):
    assert understand(text, Situation()).reply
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
        ("pour me a cup", [("pour", "teapot", None)]),
        ("pour the jug down the sink", [("pour", "jug", "sink")]),
        ("pour the mug into the bowl, no, into the jug", [("pour", "mug", "jug")]),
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
    steps = understand(
        text, Situation("teapot", ["tip_over", "wave", "lift_and_shake"]), Reading(mentioned=["bowl"])
    ).steps
    assert [
        (args["action"], args.get("object"), args.get("target")) for tool, args in steps if tool == "act"
    ] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("before you open the drawer, shut the tap", ["turn_off faucet", "open drawer"]),
        ("lift the bowl once you've opened the cupboard", ["open cabinet", "pick_up bowl"]),
        ("pour the jug, but first close the drawer", ["close drawer", "pour jug"]),
        ("run the tap, but shut the cupboard beforehand", ["close cabinet", "turn_on faucet"]),
        ("slide the drawer out and back in", ["open drawer", "close drawer"]),
        ("open the drawer, lift the mug, put it in", ["open drawer", "pick_up mug", "place mug"]),
        ("the drawer, not the cabinet, open it", ["open drawer"]),
        ("open and close the drawer", ["open drawer", "close drawer"]),
        ("open the drawer and the cabinet", ["open drawer", "open cabinet"]),
        ("open the drawer... no wait, the cabinet", ["open cabinet"]),
        ("pour it into the mug, then set it down", ["pour jug", "place jug"]),
        ("open the drawer and the cabinet, but not the drawer", ["open cabinet"]),
        ("heave the jug up", ["pick_up jug"]),  # no pattern has this verb
    ],
)
def test_order_ellipsis_and_corrections(text, expected):
    assert acts(text, "jug") == expected


def test_again_and_undo_refer_to_the_last_request():
    situation = Situation(done=[[{"object": "mug", "action": "pick_up"}], [{"object": "drawer", "action": "open"}]])
    texts = ("do that again", "undo that", "now the cabinet")
    assert [understand(text, situation).steps[0][1] for text in texts] == [
        {"object": "drawer", "action": "open"},
        {"object": "drawer", "action": "close"},
        {"object": "cabinet", "action": "open"},
    ]


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("open it", "the drawer", [{"object": "drawer", "action": "open"}]),
        ("open the drawer?", "yes please", [{"object": "drawer", "action": "open"}]),
        ("open the drawer?", "no", []),
        ("open the drawer?", "thanks", []),
        ("open the drawer?", "sure?", []),
    ],
)
def test_it_asks_when_unsure_and_understands_the_answer(text, answer, expected):
    asked = understand(text, Situation())
    assert not asked.steps and "?" in asked.reply
    assert [args for _, args in understand(answer, Situation(), asked).steps] == expected


WORDS = "open close turn on off it the drawer mug tap and then before not don't no , . ? again if please pour into"


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=14))
def test_jumbled_commands_get_a_reading(words):
    reading = understand(" ".join(words), Situation("mug", ["wave"]), guessing=False)
    assert reading.reply and all("action" in args for tool, args in reading.steps if tool == "act")


@needs_shared
def test_the_sample_requests():
    assert [each.request for each in plan_all(SHARED / "requests.tsv", None, None) if not each.right] == []
