"""The OpenAI path, through a local server that speaks the chat completions protocol."""

import base64
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from PIL import Image

from assistant import AffordantError, Assistant, BadInput
from tests.test_memory import experience
from tests.worlds import openness, tap_scene
from tools.affordance.memory import Memory


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        status, message = 200, self.server.script.pop(0)
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": "stand-in", "choices": [choice]}
        if "error" in message:
            status, body = 401, message
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


def says(text):
    return {"role": "assistant", "content": text}


def calls(*arguments, tool="act"):
    functions = [{"name": tool, "arguments": json.dumps({"object": "faucet", **args})} for args in arguments]
    tool_calls = [{"id": f"call_{i}", "type": "function", "function": function} for i, function in enumerate(functions)]
    return {"role": "assistant", "content": None, "tool_calls": tool_calls}


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests = [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def connect(server, scene):
    return Assistant(scene, model="openai:stand-in", base_url=f"http://127.0.0.1:{server.server_port}/v1")


def test_tool_calls_move_the_arm_in_order_and_results_go_back(server, tmp_path):
    server.script = [calls({"action": "turn_on"}, {"action": "turn_off"}), says("It took 99 attempts.")]
    with connect(server, tap_scene(tmp_path)) as robot:
        reply = robot.chat("run the tap for a moment")
        assert openness(robot, "lever") < 0.1
    assert [(call.args["action"], call.result["attempts"] > 0) for call in reply.calls] == [
        ("turn_on", True),
        ("turn_off", True),
    ]
    assert "99" not in reply.text and "is on" in reply.text and "is off" in reply.text
    (path, first), (_, second) = server.requests
    assert path == "/v1/chat/completions" and first["model"] == "stand-in" and first["messages"][0]["role"] == "system"
    assert {"look", "act", "practise"} <= {tool["function"]["name"] for tool in first["tools"]}
    assert second["messages"][-1]["role"] == "tool" and json.loads(second["messages"][-1]["content"])["success"]


def test_a_claimed_success_is_not_believed(server, tmp_path):
    server.script = [calls({"action": "turn_on", "max_attempts": 1}), says("Done!"), says("Done!")]
    with connect(server, tap_scene(tmp_path, 'frictionloss="500"')) as robot:
        reply = robot.chat("turn on the faucet")
        assert reply.failed and "did not turn on" in reply.text and "Done" not in reply.text
        assert "The arm did not move" in robot.chat("try again").text


def test_a_server_error_hides_the_key_and_the_conversation_goes_on(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    server.script = [{"error": {"message": "Incorrect API key: sk-secret"}}, says("Hello.")]
    with connect(server, tap_scene(tmp_path)) as robot:
        with pytest.raises(AffordantError, match="401") as caught:
            robot.chat("hello")
        assert "sk-secret" not in str(caught.value)
        assert robot.chat("hello").text.startswith("Hello.")


def test_a_key_alone_does_not_choose_openai(server, monkeypatch):
    with pytest.raises(BadInput, match="OPENAI_API_KEY"):
        Assistant(model="openai:any")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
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
    request = server.requests[0][1]
    sent = [base64.b64decode(part["image_url"]["url"].split(",")[1]) for part in request["messages"][0]["content"][1:]]
    assert request["response_format"]["type"] == "json_schema"
    assert [max(Image.open(io.BytesIO(each)).size) for each in sent] == [1024, 1024] and b"private" not in sent[1]


def test_a_model_without_vision_leaves_the_picture_to_the_built_in_reader(server, tmp_path):
    server.script = [{"error": {"message": "this model takes no images"}}]
    with connect(server, tap_scene(tmp_path)) as robot:
        reply = robot.chat("", [robot.snapshot()])
    assert "takes no images" in reply.text and "already so" in reply.text
