"""`affordant mcp`: the tools for any MCP client, over standard input and output."""

import asyncio
import base64
import io
import json
import logging
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import count
from typing import Any
from uuid import uuid4

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from PIL import Image

from assistant.api import Assistant
from assistant.consent import PATIENCE, approval_in, in_words, outcome_in
from assistant.prompts import MCP_INSTRUCTIONS
from assistant.report import report
from assistant.toolbox import TOOLS, offered, refusal, without_persons_arguments
from tools.errors import Stopped
from tools.events import Event, Picture, Result, Status
from tools.skills.person import Approval

PICTURES_SENT = 4
STOP = types.Tool(
    name="stop",
    description="Halt the arm at once, and cancel the call that is running.",
    input_schema={"type": "object", "properties": {}},
)


@dataclass
class Question:
    """For the person. The client shows it to them; its model has no way to answer."""

    text: str
    choices: tuple[str, ...]
    answers: queue.SimpleQueue[str] = field(default_factory=queue.SimpleQueue)

    @property
    def form(self) -> dict[str, Any]:
        answer = {"type": "string", "title": "Your answer", "enum": list(self.choices)}
        return {"type": "object", "properties": {"answer": answer}, "required": ["answer"]}


@dataclass
class Job:
    """One call. It outlives its request if the client has to go and ask the person."""

    tool: str
    can_ask: bool = False
    news: asyncio.Queue[Event | Question | Result] = field(default_factory=asyncio.Queue)
    pictures: list[Picture] = field(default_factory=list)
    key: str = field(default_factory=lambda: uuid4().hex)
    asked: Question | None = None
    cancelled: bool = False


class Tools:
    def __init__(self, robot: Assistant) -> None:
        self._robot, self._ticks = robot, count(1)
        self._running: Job | None = None
        self._in_order = ThreadPoolExecutor(1)  # so that each call hears only its own events
        self._jobs: list[Job] = []

    async def list_tools(self, context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=name,
                description=TOOLS[name].__doc__,
                input_schema=TOOLS[name].offer(),
                annotations=types.ToolAnnotations(read_only_hint=not TOOLS[name].moves and name != "forget"),
            )
            for name in offered("mcp")
        ]
        return types.ListToolsResult(tools=[*tools, STOP])

    async def call_tool(self, context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> Any:
        if params.name == "stop":
            self.cancel_all()
            return types.CallToolResult(content=[types.TextContent(text="The arm is still.")])
        if params.name not in offered("mcp"):
            return _answer(
                Job("act"), refusal(f"Unknown tool {params.name[:40]!r}. Choose from: {', '.join(offered('mcp'))}.")
            )
        job = next((each for each in self._jobs if each.key == params.request_state and each.asked), None)
        if job:
            self._hear(job, (params.input_responses or {}).get("person"))
        elif params.request_state:
            return _answer(Job("act"), refusal("That question has expired. Make the call again."))
        else:
            self._cancel(*(each for each in self._jobs if each.asked))  # nobody is going to answer
            job = self._start(params.name, without_persons_arguments(params.arguments or {}), _can_ask(context))
        try:
            return await self._follow(context, job)
        except BaseException:  # cancelled, or the client has gone
            self._cancel(job)
            raise

    def cancel_all(self) -> None:
        self._cancel(*self._jobs)

    async def _follow(self, context: ServerRequestContext[Any], job: Job) -> Any:
        while not isinstance(news := await job.news.get(), dict):
            if isinstance(news, Picture):
                job.pictures = [*job.pictures, news][-PICTURES_SENT:]
            elif isinstance(news, Question):
                job.asked, form = news, news.form
                if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    asking = types.ElicitRequest(
                        params=types.ElicitRequestFormParams(message=news.text, requested_schema=form)
                    )
                    return types.InputRequiredResult(input_requests={"person": asking}, request_state=job.key)
                self._hear(job, await context.session.elicit_form(news.text, form, context.request_id))
            else:
                await context.session.report_progress(
                    next(self._ticks), None, news.text if isinstance(news, Status) else str(news)
                )
        return _answer(job, news)

    def _start(self, tool: str, args: dict[str, Any], can_ask: bool) -> Job:
        job, loop = Job(tool, can_ask), asyncio.get_running_loop()
        self._jobs.append(job)

        def tell(news: Event | Question | Result) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(job.news.put_nowait, news)

        def ask(text: str, *choices: str) -> str:
            if not can_ask or job.cancelled:
                return ""
            tell(question := Question(text, ("no", "yes", *choices)))
            try:
                return question.answers.get(timeout=PATIENCE)
            except queue.Empty:
                return ""

        def work() -> None:
            self._robot.on_event, self._running = tell, job
            try:
                result = (
                    refusal("This was cancelled, by a stop or a failed step.")
                    if job.cancelled
                    else self._call(job, args, ask)
                )
            except Exception as error:  # the client must hear that the call has ended, whatever went wrong
                logging.exception("A call failed")
                result = {"success": False, "error": f"The call failed: {error}"}
            self._running = None
            self._jobs.remove(job)
            if TOOLS[tool].moves and not (result["success"] or job.cancelled):
                self._cancel(*(each for each in self._jobs if TOOLS[each.tool].moves))
            tell(result)

        self._in_order.submit(work)
        return job

    def _call(self, job: Job, args: dict[str, Any], ask: Callable[..., str]) -> Result:
        def approve(asked: Approval) -> int:
            if not job.can_ask:
                raise Stopped("a real arm needs the person's approval, and this client can't ask them (no elicitation)")
            return approval_in(ask(in_words(asked), "up to 3 attempts", "up to 10 attempts"))

        self._robot.approve = approve
        self._robot.ask = lambda question: outcome_in(ask(question, "partly"))
        result = self._robot.call(job.tool, **args).result
        while result.get("needs_confirmation"):  # of forgetting, or of an unknown object's mask
            picture = self._robot.conversation.entries()[-2:][0]
            shown = Image.open(io.BytesIO(picture.jpeg)) if picture.jpeg and job.tool == "act" else None
            if ask(in_words(Approval(report(job.tool, result), shown))) != "yes":
                break
            result = self._robot.call(job.tool, **args, confirm=True).result
        taught = result.get("needs_verdict") and "question" not in result
        if taught and (worked := outcome_in(ask(report(job.tool, result)))) is not None:
            result |= {"verdict": self._robot.call("teach", action=result["action"], worked=worked).result["worked"]}
        return result

    def _hear(self, job: Job, answer: Any) -> None:
        question, job.asked = job.asked, None
        if question:
            accepted = getattr(answer, "action", None) == "accept"
            question.answers.put(str((answer.content or {}).get("answer", "")) if accepted else "")

    def _cancel(self, *jobs: Job) -> None:
        for job in jobs:
            job.cancelled = True
            self._hear(job, None)
        if self._running in jobs:
            self._robot.stop()


def _can_ask(context: ServerRequestContext[Any]) -> bool:
    return context.session.check_client_capability(types.ClientCapabilities(elicitation=types.ElicitationCapability()))


def _answer(job: Job, result: Result) -> types.CallToolResult:
    said = result.get("error") or report(job.tool, result)
    if "verdict" in result:
        said = report("teach", {"action": result["action"], "worked": result["verdict"]})
    elif result.get("needs_confirmation") or result.get("needs_verdict"):
        said += " Only the person can answer that, through this client's elicitation, and they have not said yes."
    content: list[Any] = [types.TextContent(text=json.dumps(result | {"report": said}))]
    for picture in job.pictures:
        picture.image.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=80)
        content += [
            types.TextContent(text=picture.caption),
            types.ImageContent(data=base64.b64encode(jpeg.getvalue()).decode(), mime_type="image/jpeg"),
        ]
    return types.CallToolResult(
        content=content, structured_content=result, is_error=bool(result.get("refused") or "error" in result)
    )


def serve(robot: Assistant) -> None:
    """Runs until the client closes its end."""
    tools = Tools(robot)
    server: Server[Any] = Server(
        "affordant",
        version=version("affordant"),
        instructions=MCP_INSTRUCTIONS,
        on_list_tools=tools.list_tools,
        on_call_tool=tools.call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    # A read of stdin can't be cancelled, so the loop has a thread of its own, and a signal need not wait for it.
    ended = Future[None]()

    def run_loop() -> None:
        try:
            ended.set_result(asyncio.run(run()))
        except BaseException as error:
            ended.set_exception(error)

    threading.Thread(target=run_loop, daemon=True).start()
    try:
        ended.result()
    finally:
        tools.cancel_all()
