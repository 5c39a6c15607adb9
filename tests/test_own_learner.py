"""A user's learner in the one attempt loop."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from assistant import Assistant, BadInput, Pinch
from tests.worlds import openness, tap_scene

EXAMPLE = Path(__file__).parents[1] / "examples" / "own_learner.py"


def test_the_example_compares_its_learner_with_ours(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["own_learner.py", "--faucets", "1", "--first-seed", "0", "--max-attempts", "4"])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    mine, ours = (line.split() for line in capsys.readouterr().out.splitlines()[1:])
    assert mine[0] == "mine" and 1 <= float(mine[2]) <= 4
    assert ours[:2] == ["auto", "1/1"]


def test_a_learner_is_told_what_was_measured_and_its_mistakes_are_named(tmp_path):
    told = []

    def asking(contact):
        return lambda piece: SimpleNamespace(ask=lambda: contact(piece), tell=lambda _, outcome: told.append(outcome))

    with Assistant(tap_scene(tmp_path)) as robot:

        def act(learner):
            robot.add_method("mine", learner)
            return robot.call("act", object="faucet", action="turn_on", method="mine").result

        with pytest.raises(BadInput, match="built in"):
            robot.add_method("cem", asking(Pinch))
        assert "must return Pinch" in act(asking(lambda piece: piece.points[0]))["reason"]
        too_thick = act(asking(lambda piece: Pinch(replace(piece.tips[0], section=100 * piece.tips[0].section))))
        assert too_thick["attempts"] == 0 and "can't reach" in too_thick["reason"] and not any(told)
        assert act(asking(lambda piece: Pinch(piece.tips[0])))["success"]
        assert told[-1].score == pytest.approx(min(openness(robot, "lever"), 1), abs=0.02)
        assert robot.remembered()["attempts"] == []
