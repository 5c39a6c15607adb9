"""Other chat models, through a local server that speaks the chat completions protocol."""

import base64
import io
import json
import threading

import pytest
from PIL import Image

from assistant import Assistant, BadInput, Writing
from assistant.bench.stand_in import calls, says, stand_in
from tests.test_memory import experience
from tests.worlds import openness, qpos, tap_scene
from tools.affordance.memory import Memory

ON, OFF = ({"object": "faucet", "action": action} for action in ("turn_on", "turn_off"))
KEY = "sk-secret-1234567890"


@pytest.fixture
def server():
    with stand_in() as server:
        yield server


def connect(server, scene, **options):
    return Assistant(scene, model="openai:stand-in", base_url=server.url, **options)


def test_tool_calls_move_the_arm_in_order_and_results_go_back(server, tmp_path):
    server.script = [calls(ON, OFF), says("It took 99 attempts.")]
    with connect(server, tap_scene(tmp_path)) as robot:
        reply = robot.chat("run the tap for a moment")
        assert openness(robot, "lever") < 0.1
    assert [(call.args, call.result["attempts"] > 0) for call in reply.calls] == [(ON, True), (OFF, True)]
    assert "99" not in reply.text and "is on" in reply.text and "is off" in reply.text
    first, second = server.requests
    assert first["stream"] and first["model"] == "stand-in" and first["messages"][0]["role"] == "system"
    assert {"look", "act", "practise"} <= {tool["function"]["name"] for tool in first["tools"]}
    assert "confirm" not in json.dumps(first["tools"])
    assert second["messages"][-1]["role"] == "tool" and json.loads(second["messages"][-1]["content"])["success"]


def test_a_failed_step_stops_the_rest_and_no_boast_is_shown(server, tmp_path):
    events, tries = [], ON | {"max_attempts": 1}
    server.script = [
        calls(tries, {"object": "mug", "action": "pick_up"}),
        calls(tries),
        says("Done! It is all running now."),
    ]
    with connect(server, tap_scene(tmp_path, 'frictionloss="500"'), on_event=events.append) as robot:
        reply = robot.chat("turn on the faucet and pick up the mug")
        again = robot.chat("so is it?").text
    assert reply.failed and len(reply.calls) == 1 and "did not go on to pick up the mug" in reply.text
    assert "did not turn on" in reply.text and "did not turn on" in again
    assert "Done" not in reply.text + again + str([each.text for each in events if isinstance(each, Writing)])


def test_words_are_streamed(server, tmp_path):
    events, words = [], "I can work taps, drawers and doors, and pour from a jug if you like."
    server.script = [says(words)]
    with connect(server, tap_scene(tmp_path), on_event=events.append) as robot:
        assert robot.chat("what can you do?").text.startswith(words)
    drafts = {each.text for each in events if isinstance(each, Writing)}
    assert len(drafts) > 3 and all(words.startswith(draft) for draft in drafts)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([{"status": 401, "error": f"Incorrect API key: {KEY}"}], "refused the API key"),
        ([{"status": 500, "error": f"crashed on {KEY}"}], "crashed on [key]"),
        ([{"status": 429, "error": "slow down"}], "rate limit"),
        ([says("late") | {"delay": 1.5}], "timed out"),
        ([calls(ON) | {"cut": True}], "cut short"),
        ([{"status": 400, "error": "tiny does not support tools"}], "can't call tools"),
        ([{"status": 400, "error": "the request exceeds the available context size"}], "context window"),
        ([calls('{"object": "faucet", "action": "turn_on'), says("Done.")], "malformed"),
        ([calls(ON | {"speed": 9}, ON), says("Done.")], "Unknown argument 'speed'"),
        ([calls(ON, tool="teleport"), says("Done.")], "'teleport', which is none of"),
        ([calls({"action": "x", "file": "notes.csv"}, tool="teach"), says("Done.")], "'teach', which is none of"),
        ([says(f"<tool_call>{json.dumps({'name': 'act', 'arguments': ON})}</tool_call>")], "tool call as text"),
        ([calls({}, tool="recall")], "kept repeating"),
    ],
)
def test_trouble_is_named_moves_nothing_and_the_conversation_goes_on(
    server, tmp_path, monkeypatch, caplog, script, message
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("AFFORDANT_MODEL_TIMEOUT", "0.5" if message == "timed out" else "60")
    server.script = list(script)
    with connect(server, tap_scene(tmp_path)) as robot:
        before, reply = qpos(robot), robot.chat(f"turn on the faucet; my key is {KEY}")
        assert message in reply.text and (qpos(robot) == before).all()
        server.script = [says("Hello.")]
        assert robot.chat("hello").text.startswith("Hello.")
    assert KEY not in reply.text + caplog.text and KEY.encode() not in (robot.home / "history.sqlite3").read_bytes()


def test_a_loop_or_a_retry_repeats_no_motion(server, tmp_path):
    server.script = [calls(ON), {"status": 500, "error": "hiccup"}, calls({"object": "tap", "action": "turn"})]
    with connect(server, tap_scene(tmp_path)) as robot:
        reply = robot.chat("turn on the faucet")
    assert len(reply.calls) == 1 and "The faucet is on" in reply.text and "kept repeating" in reply.text


def test_a_refused_call_may_be_mended_but_not_passed_over(server, tmp_path):
    wrong = calls(ON | {"action": "twiddle"})
    with connect(server, tap_scene(tmp_path)) as robot:
        server.script = [wrong, calls({"object": "mug", "action": "pick_up"}), says("")]
        assert robot.plan("water, and then the mug") == []
        server.script = [wrong, calls(ON), says("")]
        assert [call.args for call in robot.plan("water")] == [ON]


@pytest.mark.parametrize("text", ["please don't turn on the tap", "don't touch the tap", "is the tap on?"])
def test_a_model_may_not_do_what_was_forbidden(server, tmp_path, text):
    server.script = [calls(ON), says("")]
    with connect(server, tap_scene(tmp_path)) as robot:
        assert "The model wanted to turn on the faucet, but" in robot.chat(text).text
        assert openness(robot, "lever") == 0


def test_old_turns_give_way_when_the_context_is_full(server, tmp_path):
    server.script = [says("Hi.")]
    with connect(server, tap_scene(tmp_path)) as robot:
        for _ in range(4):
            robot.chat("hello")
        server.script = [
            {"status": 400, "error": "This model's maximum context length is 8 tokens"},
            says("Still here."),
        ]
        assert robot.chat("and now?").text.startswith("Still here.")
    assert [len(each["messages"]) for each in server.requests[-2:]] == [10, 6]


def test_a_stop_does_not_wait_for_a_silent_model(server, tmp_path):
    server.script = [calls(ON) | {"delay": 30}]
    with connect(server, tap_scene(tmp_path)) as robot:
        threading.Timer(1, robot.stop).start()
        reply = robot.chat("turn on the faucet")
    assert "told to stop" in reply.text and not reply.calls


def test_a_key_alone_does_not_choose_openai(server, monkeypatch):
    with pytest.raises(BadInput, match="OPENAI_API_KEY"):
        Assistant(model="openai:any")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with Assistant() as robot:
        assert "not a large language model" in robot.chat("hello").text
    assert server.requests == []


def test_a_model_cannot_confirm_forgetting(server, tmp_path):
    Memory(tmp_path / "home").add("faucet", "turn_on", "simulator", [experience(0)])
    server.script = [calls({"confirm": True}, tool="forget"), says("All gone.")]
    with connect(server, tap_scene(tmp_path)) as robot:
        assert robot.chat("tidy up").text.startswith("Shall I forget")
    assert Memory(tmp_path / "home").summary()


def steps(*pairs, same_place=True):
    listed = [{"object": name, "action": action, "target": None} for name, action in pairs]
    return says(json.dumps({"same_place": same_place, "steps": listed}))


def test_a_vision_models_reading_is_validated_and_its_pictures_carry_no_exif(server, tmp_path):
    exif = Image.Exif()
    exif[0x010F] = "a private maker"
    Image.new("RGB", (3000, 2000), "teal").save(goal := tmp_path / "goal.jpg", exif=exif)
    server.script = [steps(("tap", "turn"), ("drawer", "open"), ("faucet", "explode"))]
    with connect(server, tap_scene(tmp_path)) as robot:
        reading, *acts = robot.plan("", [goal])
    assert [call.args for call in acts] == [{"object": "faucet", "action": "turn_on"}]
    assert reading.result["reader"] == "openai:stand-in" and len(reading.result["unclear"]) == 2
    request = server.requests[0]
    sent = [base64.b64decode(part["image_url"]["url"].split(",")[1]) for part in request["messages"][0]["content"][1:]]
    assert request["response_format"]["type"] == "json_schema"
    assert [max(Image.open(io.BytesIO(each)).size) for each in sent] == [1024, 1024] and b"private" not in sent[1]


def test_a_model_without_vision_leaves_the_picture_to_the_built_in_reader(server, tmp_path):
    server.script = [{"status": 400, "error": "this model takes no images"}]
    with connect(server, tap_scene(tmp_path)) as robot:
        reply = robot.chat("", [robot.snapshot()])
    assert "takes no images" in reply.text and "already so" in reply.text
