"""Each feature, from the request to its answer, through each way of asking."""

import asyncio
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import psutil
from mcp import Client, StdioServerParameters

from assistant.api import Assistant
from assistant.bench.browser import AFFORDANT, PAGE, blank_page, say, serving
from assistant.bench.meters import timed, watching
from assistant.bench.speed.inputs import Inputs
from assistant.history import History
from assistant.own_pictures import propose

START, GOAL, TEACH, VIDEO, PROPOSE = "start and look", "reach a goal picture", "teach", "export a video", "propose"
# The words, and the call that they stand for. They come after the goal picture, which shows the faucet off.
REQUESTS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "turn on": ("turn on the faucet", "act", {"object": "faucet", "action": "turn_on"}),
    "pour": ("pour the jug into the bowl", "act", {"object": "jug", "action": "pour", "target": "bowl"}),
    "recall": ("what do you remember?", "recall", {}),
}
LOOK = "what can you see?"


@dataclass
class Costs:
    seconds: dict[str, float] = field(default_factory=dict)  # by feature
    failed: list[str] = field(default_factory=list)
    megabytes: float = 0.0

    def note(self, feature: str, seconds: float, worked: object) -> None:
        self.seconds[feature] = seconds
        self.failed += [] if worked else [feature]

    def time(self, feature: str, work: Callable[[], object]) -> None:
        self.note(feature, *timed(work))


def through_python(inputs: Inputs) -> Costs:
    """For a process of its own, so that the memory is only this."""
    costs, began = Costs(), time.perf_counter()
    with watching() as readings, Assistant(seed=inputs.seed, home=inputs.home) as robot:

        def chat(text: str, *pictures: Any) -> bool:
            return bool((reply := robot.chat(text, pictures)).calls) and not reply.failed

        worked = chat(LOOK)
        costs.note(START, time.perf_counter() - began, worked)
        costs.time(GOAL, partial(chat, "", inputs.goal))
        for feature, (words, _, _) in REQUESTS.items():
            costs.time(feature, partial(chat, words))
        costs.time(TEACH, lambda: robot.call("teach", action="wave", file=inputs.demonstration).result["success"])
        costs.time(VIDEO, partial(robot.history.export, robot.history.records()[0]["id"], inputs.home / "a.webm"))
        costs.time(
            PROPOSE, partial(propose, "mug", "pick_up", inputs.colour, inputs.depth, inputs.camera, home=inputs.home)
        )
    costs.megabytes = max(readings)
    return costs


def through_command(inputs: Inputs) -> Costs:
    """Each is a new process, whose start counts."""
    costs = Costs()

    def run(*arguments: object) -> bool:
        command = [*AFFORDANT, *map(str, arguments), *_options(inputs)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        with watching(process.pid) as readings:
            process.wait()
        costs.megabytes = max(costs.megabytes, *readings)
        return not process.returncode

    costs.time(START, partial(run, "ask", LOOK))
    costs.time(GOAL, partial(run, "ask", "--image", inputs.goal))
    for feature, (words, _, _) in REQUESTS.items():
        costs.time(feature, partial(run, "ask", words))
    costs.time(TEACH, partial(run, "teach", "wave", inputs.demonstration))
    latest = History(inputs.home).records()[0]["id"]
    costs.time(VIDEO, partial(run, "history", "--export", latest, inputs.home / "a.webm"))
    frame = (inputs.colour, "--depth", inputs.depth, "--camera", inputs.camera)
    costs.time(PROPOSE, partial(run, "propose", "mug", "pick_up", *frame))
    return costs


def through_mcp(inputs: Inputs) -> Costs:
    costs = Costs()

    async def use() -> None:
        others, began = set(psutil.Process().children()), time.perf_counter()
        arguments = [*AFFORDANT[1:], "mcp", *_options(inputs)]
        async with Client(StdioServerParameters(command=AFFORDANT[0], args=arguments, env=dict(os.environ))) as client:

            async def call(feature: str, tool: str, args: dict[str, Any]) -> None:
                nonlocal began
                result = (await client.call_tool(tool, args)).structured_content
                for step in result.get("calls", ()):  # of a goal picture, which the client has to carry out
                    result = (await client.call_tool("act", step)).structured_content
                costs.note(feature, time.perf_counter() - began, result["success"])
                began = time.perf_counter()

            with watching((set(psutil.Process().children()) - others).pop().pid) as readings:
                await call(START, "look", {})
                await call(GOAL, "infer_goal", {"goal": str(inputs.goal)})
                for feature, (_, tool, args) in REQUESTS.items():
                    await call(feature, tool, args)
                await call(TEACH, "teach", {"action": "wave", "file": str(inputs.demonstration)})
            costs.megabytes = max(readings)

    asyncio.run(use())
    return costs


def through_page(inputs: Inputs) -> Costs:
    """The arm moves at its watchable pace, and the browser shares the cores."""
    costs, history = Costs(), History(inputs.home)

    def answered(request: Callable[[], object]) -> bool:
        status, before = page.locator("#status"), history.records(most=1)
        status.get_by_text("is ready").wait_for()
        finished = status.get_attribute("data-finished")
        request()
        page.locator(f'#status:not([data-finished="{finished}"])').wait_for()
        return (last := history.records(most=1)) == before or last[0]["outcome"]["success"]

    def upload() -> None:
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload a goal picture").click()
        chooser.value.set_files(inputs.goal)

    def teach() -> None:
        page.get_by_text("Teach an action or a name").click()
        page.get_by_label("Name of the action").fill("wave")
        page.locator("input[type=file]").last.set_input_files(inputs.demonstration)
        page.get_by_label(inputs.demonstration.name).first.wait_for()
        page.get_by_role("button", name="Save the action").click()

    def export() -> bool:
        page.get_by_text("History", exact=True).click()
        page.wait_for_function("document.querySelector('input[aria-label=Action]')?.value")
        page.get_by_role("button", name="Export as video").click()
        page.locator("a[download$='.webm']").wait_for()
        return True

    with blank_page() as page:
        began = time.perf_counter()
        with serving([*PAGE, *_options(inputs)], page) as server, watching(server.pid) as readings:
            worked = answered(partial(say, page, LOOK))
            costs.note(START, time.perf_counter() - began, worked)
            costs.time(GOAL, partial(answered, upload))
            for feature, (words, _, _) in REQUESTS.items():
                costs.time(feature, partial(answered, partial(say, page, words)))
            costs.time(TEACH, partial(answered, teach))
            costs.time(VIDEO, export)
    costs.megabytes = max(readings)
    return costs


def _options(inputs: Inputs) -> list[str]:
    return ["--seed", str(inputs.seed), "--home", str(inputs.home)]
