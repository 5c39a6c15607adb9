"""Each fault is caused for real. It must end in a true message, with nothing stored lost and no process left."""

import asyncio
import ctypes
import json
import os
import re
import resource
import signal
import socket
import subprocess
import sys
import threading
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import psutil
import pytest
import safetensors.numpy
from huggingface_hub import constants, file_download

from assistant import Assistant, Attempted, BadInput, Status
from assistant.cli import main
from assistant.conversation import CUT_SHORT
from assistant.history import History
from tests.test_mcp import ON, client
from tests.test_memory import count, experience
from tests.worlds import COMMAND, openness, tap_scene
from tools.affordance.memory import Memory
from tools.errors import SetupError
from tools.perception.descriptor import MODEL
from tools.perception.pretrained import model_folder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are caused by Linux's means")

WEIGHTS = safetensors.numpy.save({"weights": np.arange(50_000.0)})


@pytest.fixture(autouse=True)
def ctrl_c_is_given_back():
    handler = signal.getsignal(signal.SIGINT)  # `ask` takes it
    yield
    signal.signal(signal.SIGINT, handler)


@pytest.fixture
def home(tmp_path):
    """With something to lose."""
    home = tmp_path / "home"
    Memory(home).add("drawer", "open", "simulator", [experience(seed) for seed in range(3)])
    with Assistant(tap_scene(tmp_path)) as robot:
        robot.chat("thanks")
    return home


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def recording(folder, height=0.1, seconds=2):
    t = np.linspace(0, 2, 40)
    rows = np.c_[t * seconds / 2, 0.05 * t, 0 * t, height * np.sin(t)]
    np.savetxt(path := folder / "wave.txt", rows, header="t x y z")
    return str(path)


def renderers(simulator):
    return [psutil.Process(process.pid) for process in filter(None, [simulator._renderer._process])]


def assert_ended(processes):
    assert processes
    alive = psutil.wait_procs(processes, timeout=0.2)[1]
    for _ in range(100):  # an orphan stays a zombie where process 1 reaps none
        with suppress(psutil.NoSuchProcess):
            if all(each.status() == psutil.STATUS_ZOMBIE for each in alive):
                return
        alive = psutil.wait_procs(alive, timeout=0.2)[1]
    pytest.fail(f"left behind: {alive}")


@contextmanager
def started(*args, **environment):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([COMMAND, *map(str, args)], text=True, env=os.environ | environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def disk_full_at(size):
    """Every write past that many bytes of a file fails, for root too."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.MonkeyPatch.context() as patch:  # caches that other programs share must not be cut short
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        patch.setenv("MESA_SHADER_CACHE_DISABLE", "true")
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(folder):
    """For root too, as this thread and those that it starts give up CAP_DAC_OVERRIDE."""
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    libc, header, sets = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective, sets[0] = sets[0], sets[0] & ~0b10
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)
        for path, mode in modes.items():
            path.chmod(mode)


class Hub(BaseHTTPRequestHandler):
    """Has every file of every model. While `server.cut`, it hangs up half way through one."""

    def do_HEAD(self):
        self.server.requests += 1
        body = WEIGHTS if self.path.endswith(".safetensors") else b"{}"
        self.send_response(200)
        for header in {"X-Repo-Commit": "c" * 40, "ETag": f'"{len(body)}"', "Content-Length": len(body)}.items():
            self.send_header(*header)
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        self.wfile.write(body[: len(body) // 2] if self.server.cut and body is WEIGHTS else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.cut, server.requests, server.url = True, 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def only_hub(hub, tmp_path, monkeypatch):
    """For this process, with an empty cache."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(file_download.time, "sleep", lambda seconds: None)  # between its retries
    return hub


def test_a_killed_renderer_is_replaced_and_the_action_goes_on(tmp_path):
    killed = []

    def kill(event):
        if event == Status("Looking for the faucet") and not killed:
            killed.extend(renderers(robot.rig.robot))
            killed[0].kill()

    with Assistant(tap_scene(tmp_path), on_event=kill) as robot:
        assert robot.call("act", **ON).result["success"] and openness(robot, "lever") > 0.9
        robot.snapshot("audience")
        both = {*killed, *renderers(robot.rig.robot)}
    assert len(both) == 2
    assert_ended(both)


def test_a_renderer_that_keeps_dying_ends_the_action_and_is_told(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os\nos.write(2, b'libEGL warning')\nos.kill(os.getpid(), 9)")
    with Assistant(tap_scene(tmp_path)) as robot:
        with monkeypatch.context() as patch:
            patch.setenv("PYTHONPATH", str(tmp_path))
            reply = robot.chat("turn on the faucet")
        assert reply.failed and "rendering process ended twice running (Killed)" in reply.text
        assert "libEGL" not in reply.text and not robot.history.records()[0]["outcome"]["success"]
        assert robot.snapshot().size == (1280, 800)


def test_offline_it_acts_and_a_kill_then_keeps_every_attempt_and_is_told_on_return(tmp_path, home, hub):
    model_folder(MODEL, print)
    stuck = tap_scene(tmp_path, 'frictionloss="500"')
    with started("--scene", stuck, "ask", "turn on the faucet", HF_ENDPOINT=hub.url) as command:
        assert any(line.startswith("Attempt 1:") for line in command.stderr)
        children = psutil.Process(command.pid).children(recursive=True)
        command.kill()
    assert_ended(children)
    assert count(home) >= 3 + 1 and hub.requests == 0
    with Assistant(stuck) as robot:
        killed, earlier = robot.history.conversations()
        robot.resume(killed["id"])
        assert [entry.text for entry in robot.conversation.entries()] == ["turn on the faucet", CUT_SHORT]
        robot.resume(earlier["id"])
        assert robot.conversation.entries()[-1].text != CUT_SHORT


def test_sigterm_halts_an_action_over_mcp_and_saves_its_record(tmp_path, home):
    assert main(["teach", "wave", recording(tmp_path, seconds=30)]) == 0

    async def use():
        others = psutil.Process().children()
        async with client("--scene", tap_scene(tmp_path)) as mcp:
            (server,) = (each for each in psutil.Process().children() if each not in others)
            acting = asyncio.create_task(mcp.call_tool("act", {"action": "wave"}))
            while not (server.children() or acting.done()):  # the action begins with a look, which starts the renderer
                await asyncio.sleep(0.02)
            family = [server, *server.children(recursive=True)]
            server.terminate()
            await asyncio.to_thread(assert_ended, family)  # though the client has not closed its end
            await asyncio.gather(acting, return_exceptions=True)

    asyncio.run(use())
    assert History(home).records()[0]["outcome"]["reason"] == "I was told to stop"


def test_a_full_disk_is_told_beside_the_outcome_and_the_history_catches_up(tmp_path, home):
    with Assistant(tap_scene(tmp_path)) as robot:
        robot.call("look")  # whatever is cached elsewhere is written by now
        robot.resume(None)
        before = contents(home)
        with disk_full_at(2000):
            text = robot.chat("turn on the faucet").text
            with pytest.raises(BadInput, match=r"world\.mjb.*Free some space"):
                robot.save_world(tmp_path / "world")
        assert re.fullmatch("The faucet is on.* could not remember.*Free some space.* not saved in the history.*", text)
        assert contents(home) == before and not contents(tmp_path / "world")
        robot.chat("thanks")
        assert robot.history.records()[0]["outcome"]["success"]


def test_a_full_disk_leaves_taught_actions_and_earlier_outputs_as_they_were(tmp_path, home, capsys):
    replay = str(tmp_path / "replay.csv")
    assert main(["teach", "wave", recording(tmp_path), "--replay", replay]) == 0
    with Assistant(tap_scene(tmp_path)) as robot:
        robot.call("rest")
        for name in ("rest.json", "rest.mp4"):
            (tmp_path / name).write_text("earlier")
        again = ["teach", "wave", recording(tmp_path, 0.2)]
    before = contents(tmp_path)
    for args in (again, [*again, "--replay", replay], ["history", "--export", "1", str(tmp_path / "rest.json")]):
        with disk_full_at(100):
            assert main(args) == 2
        assert re.fullmatch(r"affordant: Can't write .* Free some space.*\n", capsys.readouterr().err)
    with disk_full_at(20_000):
        assert main(["history", "--export", "1", str(tmp_path / "rest.mp4")]) == 2
        assert "cut short" in capsys.readouterr().err
        assert contents(tmp_path) == before | {home / "actions" / "replaced": False}
        assert main(again) == 0  # there is room for the action, but not for its plot
    told = capsys.readouterr()
    assert "I have learned" in told.out and "plot" not in told.out and "wave.png" in told.err


def test_a_write_that_fails_after_the_arm_has_moved_does_not_say_that_it_has_not(tmp_path):
    file = recording(tmp_path)
    with Assistant(tap_scene(tmp_path)) as robot:
        robot.call("look")
        with disk_full_at(100):
            robot.call("teach", action="wave", file=file)
            assert robot.conversation.entries()[-1].text.endswith("I have not moved.")
        with disk_full_at(100):
            result = robot.call("teach", action="wave", file=file, object="faucet").result
        assert result["moved"] and robot.conversation.entries()[-1].text.endswith("choose another folder.")


def test_a_disk_with_no_room_even_for_output_or_a_temporary_file_is_told_in_one_line(
    tmp_path, home, monkeypatch, capsys
):
    with open("/dev/full", "w") as full:
        done = subprocess.run([COMMAND, "history"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and re.fullmatch(r"affordant: .*No space left on device\n", done.stderr)
    scene = str(tap_scene(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)  # as at a program's start
    with disk_full_at(0):
        assert main(["--scene", scene, "ask", "turn on the faucet"]) == 1
    assert re.fullmatch(r"affordant: .*Free some space, or set TMPDIR\.\n", capsys.readouterr().err)


def test_a_read_only_home_is_told_beside_the_outcome_and_can_still_be_read(tmp_path, home, capsys):
    before = contents(home)
    with read_only(home):
        assert main(["--scene", str(tap_scene(tmp_path)), "ask", "turn on the faucet"]) == 0
        assert re.match("The faucet is on.* could not remember.*Make it writable.* not saved", capsys.readouterr().out)
        for args in (["teach", "wave", recording(tmp_path)], ["history", "--delete", "all"]):
            assert main(args) == 2 and re.fullmatch(r"affordant: .*Make it writable.*\n", capsys.readouterr().err)
        assert main(["history"]) == 0 and "thanks" in capsys.readouterr().out
    assert contents(home) == before


def test_a_cut_download_is_told_and_never_taken_for_the_model(tmp_path, only_hub):
    with pytest.raises(SetupError, match=r"^Can't download the model some/model[^\n]*$"):
        model_folder("some/model", print)
    assert not list(tmp_path.rglob("*.safetensors"))
    only_hub.cut = False
    weights = Path(model_folder("some/model", print), "model.safetensors")
    assert weights.read_bytes() == WEIGHTS
    weights.write_bytes(WEIGHTS[:9000])  # as when the cache's copy to another machine is cut
    with pytest.raises(SetupError, match=f"is damaged. Delete {tmp_path}/models--some--model "):
        model_folder("some/model", print)


def test_the_command_tells_a_cut_download_in_one_line(tmp_path, only_hub, monkeypatch, capsys):
    monkeypatch.setattr("tools.perception.eyes._loaded", [])
    assert main(["--scene", str(tap_scene(tmp_path)), "ask", "turn on the faucet"]) == 1
    told = capsys.readouterr()
    assert not told.out and told.err.splitlines()[-1].startswith(f"affordant: Can't download the model {MODEL}")


@pytest.mark.parametrize("second_step", [False, True])
def test_what_the_arm_did_is_told_though_the_machine_then_fails(tmp_path, second_step):
    attempts = []

    def fail(event):
        if attempts and event == Status("Looking for the faucet" if second_step else "Attempt 2"):
            raise SetupError("Can't download a model.")
        if isinstance(event, Attempted) and (event.success or not second_step):
            attempts.append(event)

    with Assistant(tap_scene(tmp_path, f'frictionloss="{0.3 if second_step else 500}"'), on_event=fail) as robot:
        reply = robot.chat("turn on the faucet and then turn it off")
    assert reply.failed and "Can't download a model" in reply.text
    assert reply.text.startswith("The faucet is on" if second_step else "I did not turn on the faucet after 2 attempts")


def test_a_taken_port_is_named_or_passed_over_and_sigterm_leaves_nothing(tmp_path, capsys):
    scene = str(tap_scene(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["--scene", scene, "--no-browser", "--port", port]) == 2
    assert re.fullmatch(rf"affordant: Can't listen on 127.0.0.1, port {port} .*--port\.\n", capsys.readouterr().err)
    (temporary := tmp_path / "tmp").mkdir()
    with ExitStack() as stack:
        with suppress(OSError):  # then it is taken already
            stack.enter_context(socket.create_server(("127.0.0.1", 7860)))
        page = stack.enter_context(started("--scene", scene, "--no-browser", TMPDIR=str(temporary)))
        url = re.search(r"http://\S+", page.stdout.readline())[0]
        assert not url.endswith(":7860") and urllib.request.urlopen(f"{url}/live.jpg").status == 200
        children = psutil.Process(page.pid).children(recursive=True)
        page.terminate()
        assert page.wait() == 128 + signal.SIGTERM and page.stderr.read().endswith("affordant: Ended by SIGTERM.\n")
    assert_ended(children)
    assert not list(temporary.glob("affordant-*"))


def test_physics_that_diverges_at_a_touch_is_told_and_leaves_no_log(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert main(["--scene", str(tap_scene(tmp_path, 'stiffness="1e9"')), "ask", "turn on the faucet", "--json"]) == 1
    told = capfd.readouterr()
    result = json.loads(told.out)["calls"][0]["result"]
    assert not result["success"] and result["attempts"] == 1 and "unstable" in result["reason"]
    assert "WARNING" not in told.err and not list(tmp_path.glob("*.TXT"))


def test_physics_that_diverges_at_rest_is_refused(tmp_path):
    with pytest.raises(BadInput, match="unstable before anything moves"):
        Assistant(tap_scene(tmp_path, 'stiffness="1e12" springref="30"'))
