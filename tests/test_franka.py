"""The real client, franky-control, against franky-sim."""

import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

from assistant import Assistant, Status
from assistant.cli import main
from assistant.contract import RobotContract
from tests.worlds import cell_file, tap_scene
from tools.robot import panda

pytestmark = [pytest.mark.franka, pytest.mark.skipif(sys.platform != "linux", reason="franky-control needs Linux")]
AHEAD = np.array([0.3, -0.9, 0, -2.0, 0, 1.2, 0.785])


class Server:
    def __init__(self, q):
        command = [sys.executable, str(Path(__file__).with_name("franka_server.py")), *map(str, q)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()

    def order(self, word):
        print(word, file=self.process.stdin, flush=True)

    def joints(self):
        """Their angles, and the speed of the fastest."""
        self.order("report")
        *q, speed = map(float, self.process.stdout.readline().split())
        return np.array(q), speed

    def close(self):
        self.process.kill()
        self.process.communicate()


@contextmanager
def cell(folder, q=AHEAD, **options):
    with closing(Server(q)) as server:
        path = cell_file(folder, tap_scene(folder), server.address, "speed = 0.5")
        with Assistant(robot=path, **options) as robot:
            yield robot, server


class TestFranka(RobotContract):
    @pytest.fixture(scope="class")
    @staticmethod
    def robot():
        from tools.robot.franka import Franka

        with closing(Server(AHEAD)) as server, closing(Franka(server.address, 70, realtime=False)) as franka:
            yield franka


def test_a_chat_request_runs_from_approval_to_motion_to_reply(tmp_path):
    asked = []

    def approve(approval):
        asked.append((approval, server.joints()[0]))
        return len(asked) == 2

    with cell(tmp_path, panda.HOME, approve=approve) as (robot, server):
        assert "you did not approve" in robot.chat("turn on the faucet").text
        reply = robot.chat("turn on the faucet")
    (first, _), (_, before), (_, after) = asked
    assert first.picture and np.linalg.norm(np.subtract(first.contact, (0.58, 0.09, 0.18))) < 0.03
    assert np.abs(before - panda.HOME).max() < 0.005 < 0.5 < np.abs(after - panda.HOME).max()
    # That simulator has no tap for the fingers to find.
    assert reply.failed and "did not turn on the faucet after 1 attempt: you did not approve" in reply.text


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        ("stop", "I was told to stop"),
        ("push", "over the limit of 70 N"),
        ("reflex", "reflex stopped it (cartesian_reflex)"),
        ("button", "stop button is pressed"),
        ("cable", "connection to the arm was lost"),
    ],
)
def test_a_mishap_in_mid_motion_halts_the_arm_and_is_told(tmp_path, mishap, reason):
    with cell(tmp_path, approve=lambda _: True) as (robot, server):
        step, steps = robot.rig.robot.step, iter(range(10_000))

        def meddle(*target):
            if next(steps) == 15:
                {"stop": robot.stop, "cable": server.process.kill}.get(mishap, lambda: server.order(mishap))()
            return step(*target)

        robot.rig.robot.step = meddle
        reply = robot.chat("go home")
        assert reply.failed and reason in reply.text
        if mishap != "cable":
            server.order("calm")
            time.sleep(0.5)
            q, speed = server.joints()
            assert speed < 0.01 and np.abs(q - panda.HOME).max() > 0.1 and np.abs(q - AHEAD).max() > 0.005
            assert robot.chat("go home").text == "The arm is at home."


def test_a_motion_is_taught_by_guiding_the_arm(tmp_path):
    def guide(event):
        if isinstance(event, Status) and event.text.startswith("Guide the hand"):
            server.order("guide")

    with cell(tmp_path, ask=lambda question: 1, on_event=guide) as (robot, server):
        result = robot.call("teach", action="sweep", by_hand=True).result
    assert result["success"] and 0.8 < result["seconds"] < 4 and result["error_mm"] < 3


def test_doctor_checks_everything_and_moves_nothing(tmp_path, capsys):
    with closing(Server(AHEAD)) as server:
        path = cell_file(tmp_path, tap_scene(tmp_path), server.address)
        server.order("button")
        assert main(["doctor", "--robot", str(path), "--json"]) == 1
        assert np.abs(server.joints()[0] - AHEAD).max() < 0.005
    rows = {row["name"]: row for row in json.loads(capsys.readouterr().out)}
    assert "stop button" in rows.pop("arm")["detail"] and len(rows) == 5 and all(row["ok"] for row in rows.values())
