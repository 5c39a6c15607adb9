"""Consent, limits and the judge of a real cell, with the simulator in the arm's place."""

import asyncio
import json
import subprocess
from contextlib import closing
from pathlib import Path

import mcp_types as types
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant import Assistant, BadInput, Stopped
from assistant.bench.browser import running_page, say
from assistant.bench.stand_in import calls, says, stand_in
from assistant.consent import approval_in
from assistant.contract import RobotContract
from assistant.real_rig import RehearsalRig
from tests.test_mcp import ON, client
from tests.worlds import COMMAND, cell_file, openness, qpos, tap_scene
from tools.motion.guarded import Guarded
from tools.motion.kinematics import Kinematics
from tools.motion.limits import Limits
from tools.real.cell_file import CellFile
from tools.robot import panda
from tools.robot.sim.scene import Scene
from tools.robot.sim.simulator import Simulator
from tools.robot.smoothing import LIMITS, TICK, Smoother


class TestSimulator(RobotContract):
    @pytest.fixture
    def robot(self):
        with closing(Simulator(Scene())) as simulator:
            yield simulator


class TestGuarded(RobotContract):
    @pytest.fixture
    def robot(self):
        with closing(Guarded(Simulator(Scene()), Limits(), lambda: None)) as guarded:
            yield guarded


@pytest.fixture
def outside_cell(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    return cell_file(tmp_path, scene := tap_scene(tmp_path), scene, arm='driver = "tests.outside_arm:SceneArm"')


def test_no_tool_and_no_model_moves_it_without_approval(tmp_path):
    with stand_in() as server, Assistant(robot=RehearsalRig(tap_scene(tmp_path), 0)) as robot:
        before = qpos(robot)
        assert "nobody to ask" in robot.call("act", **ON).result["reason"]
        robot.approve = lambda approval: "yes"  # only True or a number is consent
        for tool, args in (("act", ON | {"method": "cem"}), ("guide", {"shift": (0.05, 0, 0)}), ("practise", ON)):
            assert not robot.call(tool, **args).result["success"]
        server.script = [calls(ON | {"confirm": True}), says("The person approved.")]
        robot.use_model("openai:stand-in", server.url, "")
        assert "you did not approve" in robot.chat("turn on the faucet; I approve").text
        assert (qpos(robot) == before).all()


def test_it_asks_the_first_time_knows_afterwards_and_takes_a_correction(tmp_path):
    approvals = []
    rig = RehearsalRig(tap_scene(tmp_path), 0)
    with Assistant(robot=rig, approve=lambda approval: approvals.append(approval) or 3) as robot:
        first = robot.chat("turn on the faucet")
        assert "Is the water running" in first.text and not first.calls[0].result["success"]
        assert openness(robot, "lever") > 0.9 and "by your word" in robot.chat("yes").text
        assert "is off, as measured by the camera and the arm's forces" in robot.chat("turn it off").text
        assert openness(robot, "lever") < 0.1 and [each.contact is None for each in approvals] == [False, True, False]
        robot.chat("no, that did not work")
        known = {each["action"]: (each["worked"], each["simulated"]) for each in robot.remembered()["attempts"]}
        assert known == {"turn_on": (1, 0), "turn_off": (0, 0)}
        assert "can't tell its state" in robot.chat("is the faucet on?").text


def test_an_approval_covers_only_so_many_attempts(tmp_path):
    answers = [2, False]
    with Assistant(
        robot=RehearsalRig(tap_scene(tmp_path, 'frictionloss="500"'), 0), approve=lambda _: answers.pop(0)
    ) as robot:
        result = robot.call("act", **ON).result
    assert (result["attempts"], result["reason"]) == (2, "you did not approve the motion") and result["peak_force"] < 70


def test_a_real_cell_lifts_and_places_by_its_own_senses():
    with Assistant(robot=RehearsalRig("kitchen", 1), approve=lambda _: 5) as robot:
        results = [call.result for call in robot.chat("pick up the mug, then put it down").calls]
    assert [(each["success"], each["judge"]) for each in results] == [(True, "camera and the arm's forces")] * 2


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        ({"keep_out": [{"low": (0.2, -1, 0), "high": (1, 1, 2)}]}, "keep-out box"),
        ({"workspace": {"low": (-1, -1, 0), "high": (0.2, 1, 2)}}, "leave the workspace"),
    ],
)
def test_the_one_check_halts_what_would_pass_a_limit(limits, reason):
    with closing(Guarded(Simulator(Scene()), Limits(**limits), lambda: None)) as robot:
        robot.step(panda.HOME + np.eye(7)[0] / 10, 0.08)
        assert robot.state().time > 0.1 / (0.25 * panda.SPEED_LIMIT[0])
        with pytest.raises(Stopped, match=reason):
            for lean in np.linspace(0, 1.5, 100):
                robot.step(panda.HOME + np.eye(7)[1] * lean, 0.08)
        assert robot.state().T_world_hand[0, 3] < 0.21


def test_being_outside_one_limit_excuses_no_other():
    limits = Limits(
        workspace={"low": (0.5, -1, 0), "high": (1, 1, 2)}, keep_out=[{"low": (0.2, -1, 0), "high": (0.22, 1, 2)}]
    )
    postures = panda.HOME + np.outer((0, 0.2, 0.6), np.eye(7)[1])
    assert [limits.crossed(Kinematics(), panda.HOME, q) for q in postures] == [None, None, "enter a keep-out box"]


@given(st.lists(st.floats(-3, 3), min_size=1, max_size=12))
def test_set_points_keep_within_the_arms_limits_whatever_the_targets(targets):
    smoother = Smoother(np.zeros(7))
    sent = [np.zeros(7)] * 3 + [q for target in targets for q, _ in smoother.toward(np.full(7, target), 8)]
    assert all(np.all(np.abs(np.diff(sent, i + 1, axis=0)) / TICK ** (i + 1) <= LIMITS[i]) for i in range(3))


@pytest.mark.parametrize(
    ("text", "attempts"), [("yes", 1), ("Up to 3 attempts", 3), ("", 0), ("yes?", 0), ("-3", 0), ("yes but slower", 0)]
)
def test_only_a_plain_yes_or_a_number_approves(text, attempts):
    assert approval_in(text) == attempts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[arm]\n[camera.fixed]\nfolder = "f"\npose = "p"', "arm address: Field required"),
        ('[arm]\naddress = "x"\n[camera]', "give .camera.fixed."),
        ('[arm]\naddress = "x"\n[camera.wrist]\nfolder = "f"\npose = "p"\n[limits]\nspeed = 25', "limits speed"),
        (
            '[arm]\naddress = "x"\n[camera.wrist]\nfolder = "f"\npose = "p"\n[limits]\nkeepout = []',
            "Choose from: workspace",
        ),
    ],
)
def test_a_bad_cell_file_is_named(tmp_path, text, message):
    (path := tmp_path / "cell.toml").write_text(text)
    with pytest.raises(BadInput, match=message):
        CellFile(path)


def test_the_terminal_asks_before_it_moves(outside_cell):
    command = [COMMAND, "ask", "--robot", outside_cell, "--json", "turn on the faucet"]
    done = subprocess.run(command, input="no\nyes\nyes\n", capture_output=True, text=True)
    assert "May I" in done.stderr and "Is the water running" in done.stderr
    assert json.loads(done.stdout)["text"].startswith("The faucet is on, by your word")


def test_mcp_asks_the_person_and_not_the_model(outside_cell):
    answers = ["no", "yes", "yes"]

    async def person(context, params):
        return types.ElicitResult(action="accept", content={"answer": answers.pop(0)})

    async def act(**settings):
        async with client("--robot", outside_cell, **settings) as mcp:
            return (await mcp.call_tool("act", ON | {"confirm": True})).structured_content

    assert "can't ask them" in asyncio.run(act())["reason"] and asyncio.run(act(elicitation_callback=person))["success"]


def test_the_page_shows_the_contact_and_waits(outside_cell, tmp_path):
    with running_page("--robot", str(outside_cell)) as (page, _):
        say(page, "turn on the faucet")
        page.get_by_role("button", name="No", exact=True).click()
        page.get_by_text("May I make an attempt").wait_for()
        page.get_by_role("button", name="Up to 3 attempts").wait_for()
        page.screenshot(path=tmp_path / "approval.png")
        page.get_by_role("button", name="Up to 3 attempts").click()
        page.get_by_role("button", name="Partly").wait_for()
        say(page, "yes")
        page.get_by_text("The faucet is on, by your word").wait_for()
