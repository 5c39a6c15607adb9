"""A request that comes with a goal picture: read it, carry out its calls, and look again."""

from collections.abc import Sequence
from typing import Any

from PIL import Image

from assistant.agent import Runner
from assistant.prompts import LANGUAGE
from assistant.report import report
from assistant.toolbox import Call
from assistant.understanding import Situation, about_a_picture

REPLIES = LANGUAGE["replies"]


def pursue_goal(
    text: str, pictures: Sequence[Image.Image], run: Runner, situation: Situation
) -> tuple[str, list[Call]]:
    """With two pictures, the first is the "before". The words may narrow the goal, or forbid moving at all."""
    wish = about_a_picture(text, situation)
    asked = {"goal": pictures[-1], "words": text} | ({"before": pictures[0]} if len(pictures) > 1 else {})
    calls = [run("infer_goal", asked)]

    def wanted(call: Call) -> list[dict[str, Any]]:
        steps = call.result.get("calls", [])
        return [
            step
            for step in steps
            if step["object"] not in wish.spared and (not wish.only or step["object"] in wish.only)
        ]

    said, steps = [report("infer_goal", calls[0].result)], wanted(calls[0])
    if not (wish.moves and steps):
        return " ".join([*said, REPLIES["held_back"] if calls[0].result.get("calls") else ""]).strip(), calls
    for step in steps:
        calls.append(run("act", step))
        said.append(report("act", calls[-1].result))
        if not calls[-1].result.get("success", True):  # one that is only planned has no outcome
            break
    if calls[-1].result.get("success"):
        calls.append(check := run("infer_goal", asked))
        left = ", the ".join(step["object"] for step in wanted(check))
        verdict = "not_checked" if not check.result["success"] else "still_differs" if left else "matches"
        said.append(REPLIES[verdict].format(left))
    return " ".join(said), calls
