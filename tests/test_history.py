import json
import os
import signal
import sqlite3
import threading

import cv2
import pytest

from assistant import Assistant, BadInput, Status
from assistant.bench.mishaps import with_mishap, with_stop
from assistant.cli import main
from assistant.conversation import ENTRIES_KEPT, TURNS_KEPT
from tests.worlds import openness, tap_scene


def test_a_conversation_survives_a_restart_exports_and_is_deleted_whole(tmp_path, capsys):
    scene = tap_scene(tmp_path)
    with Assistant(scene, seed=3) as robot:
        robot.chat("turn on the faucet, dear")
        shown = [(each.kind, each.text, each.jpeg) for each in robot.conversation.entries()]
    with Assistant(scene) as robot:
        assert "It took 1 attempt" in robot.chat("how many attempts did that take?").text
        robot.resume(key := robot.history.conversations()[-1]["id"])
        assert [(each.kind, each.text, each.jpeg) for each in robot.conversation.entries()] == shown
        assert robot.plan("now turn it off")[0].args == {"object": "faucet", "action": "turn_off"}

    assert main(["history", "--export", "1", str(tmp_path / "a.json")]) == 0
    record = json.loads((tmp_path / "a.json").read_text())
    assert (record["request"], record["seed"], len(record["attempts"])) == ("turn on the faucet, dear", 3, 1)
    assert record["outcome"]["success"] and record["mask"].startswith("data:image/png")
    assert main(["history", "--delete", key]) == 0 and main(["history", "--export", "1", "b.json"]) == 2
    assert b"dear" not in (robot.home / "history.sqlite3").read_bytes()


@pytest.mark.parametrize("scene_is_gone", [False, True])
def test_an_action_exports_as_a_video(tmp_path, scene_is_gone):
    with Assistant(scene := tap_scene(tmp_path)) as robot:
        robot.call("rest")
    if scene_is_gone:
        scene.unlink()
    video = cv2.VideoCapture(str(robot.history.export(1, tmp_path / "a.mp4")))
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) > 25 and video.read()[1].std() > 10
    with pytest.raises(BadInput, match="webm"):
        robot.history.export(1, tmp_path / "a.avi")


def test_a_newer_history_is_left_alone_and_the_outcome_is_still_told(tmp_path):
    with Assistant(tap_scene(tmp_path)) as robot:
        robot.chat("hello")
        sqlite3.connect(file := robot.home / "history.sqlite3", isolation_level=None).execute("PRAGMA user_version = 9")
        before, text = file.read_bytes(), robot.chat("go home").text
    assert "The arm is at home" in text and "not saved" in text and file.read_bytes() == before


def test_only_the_end_of_a_long_conversation_is_in_memory(tmp_path):
    with Assistant(tap_scene(tmp_path)) as robot:
        for _ in range(ENTRIES_KEPT // 2 + 5):
            robot.chat("thanks")
        assert (len(robot.conversation.entries()), len(robot.conversation.turns)) == (ENTRIES_KEPT, TURNS_KEPT)
        assert len(robot.history.end_of(robot.conversation.key, 1000, 0)[0]) == ENTRIES_KEPT + 10


def test_ctrl_c_halts_the_arm(tmp_path):
    def interrupt(event):
        if event == Status("Attempt 1"):
            os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a run started in the background ignores it
    with Assistant(tap_scene(tmp_path), on_event=interrupt, pace=2) as robot:
        with pytest.raises(KeyboardInterrupt):
            robot.chat("turn on the faucet")
        assert (
            openness(robot, "lever") < 0.1 and robot.history.records()[0]["outcome"]["reason"] == "I was told to stop"
        )


def test_typing_stop_cancels_what_was_queued(tmp_path):
    started, replies = threading.Event(), []
    with Assistant(
        tap_scene(tmp_path), on_event=lambda event: event == Status("Attempt 1") and started.set(), pace=1
    ) as robot:
        callers = [threading.Thread(target=lambda: replies.append(robot.chat("turn on the faucet"))) for _ in range(2)]
        for caller in callers:
            caller.start()
        started.wait()
        robot.chat("whoa, what are you doing?")
        for caller in callers:
            caller.join()
        assert ["told to stop" in reply.text for reply in replies] == [True, True] and openness(robot, "lever") < 0.1


@pytest.mark.parametrize("seed", range(2))
def test_a_stop_halts_the_arm_in_a_tenth_of_a_robot_second(seed):
    halted = with_stop(seed)
    assert halted.seconds < 0.1001 and halted.moved_after < 0.002


@pytest.mark.parametrize("seed", range(2))
def test_a_mishap_is_never_told_as_a_success(seed):
    told = with_mishap(seed)
    assert told.true or not told.claimed
