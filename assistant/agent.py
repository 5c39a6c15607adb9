"""One request through a LangChain agent over the tools."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage, convert_to_messages
from langchain_core.tools import StructuredTool

from assistant.gate import Gate
from assistant.history import Turn
from assistant.language.model import BuiltInModel
from assistant.language.plan import Step
from assistant.language.understanding import REPLIES, understand
from assistant.prompts import SYSTEM_PROMPT
from assistant.remote_model import ModelError, RemoteModel, TooLong
from assistant.report import account, report
from assistant.toolbox import TOOLS, offered
from assistant.turns import Reply, Request
from assistant.vouching import draft, vouched
from tools.errors import SetupError, Stopped

MODEL_CALLS = 12  # for one request
_GOES_ON = re.compile(r"[,;:]|[.?!]\s*\w|\b(and|if|then|so|please|could|would)\b", re.I)  # perhaps to a request


class Agent(AgentMiddleware):
    """Its own middleware: every answer of the model, and every call, passes through it."""

    def __init__(self, remote: RemoteModel | None) -> None:
        self._remote, self._built_in = remote, BuiltInModel()
        tools = [langchain_tool(name, lambda **_: "") for name in offered("chat")]
        self._graph: Any = create_agent(remote.chat if remote else self._built_in, tools, middleware=[self])

    def respond(self, request: Request) -> Reply:
        reading = request.reading = understand(request.text, request.situation, request.before, not self._remote)
        asked = [Step(*step) for step in reading.steps]
        forbidden = [
            ban for ban in reading.forbidden if not any(ban.args.items() <= step.args.items() for step in asked)
        ]
        only_asked = bool(asked) and not any(step.moves for step in asked) and not _GOES_ON.search(request.text)
        gate = self._gate = Gate(request.run, not self._remote, forbidden, only_asked)
        self._request, self._built_in.reading, self._answers, self._turns = request, reading, 0, list(request.turns)
        prose, error = "", None
        try:
            # One worker, so that the calls of one message run in their order and never at once.
            prose = self._graph.invoke({"messages": [HumanMessage(request.text)]}, {"max_concurrency": 1})["messages"][
                -1
            ].text
        except ModelError as failure:
            error = str(failure)
        except SetupError as failure:
            if not gate.calls:
                raise
            error = str(failure)
        except Stopped:
            return Reply(account(gate.calls) or "I was told to stop. The arm is still.", gate.calls)
        if error:  # the arm may have moved, so the person must still hear how that went
            said = f"{account(gate.calls) or 'I have not moved.'} {error}"
        elif self._remote:
            said = vouched(prose, gate.calls, _last_measured(request.turns), any(step.moves for step in asked))
        else:
            said = account(gate.calls) or reading.reply
            said += "".join(f" {REPLIES['left_out'].format(words[:80])}" for words in reading.left_out if gate.calls)
        undone = [step for step in (gate.skipped if self._remote else asked[len(gate.calls) :]) if step.moves]
        said += f" {REPLIES['not_reached'].format(', or '.join(map(str, undone)))}" if undone else ""
        return Reply(said, gate.calls, error)

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        self._gate.next_message()
        self._answers += 1
        if not self._remote:
            return handler(request)
        if self._gate.looping or self._answers > MODEL_CALLS:
            raise ModelError("The chat model kept repeating its calls, so I ended the request there.")
        asked, situation = self._request, self._request.situation
        prompt = SYSTEM_PROMPT.format(holding=json.dumps(situation.holding), taught=json.dumps(situation.taught))
        while True:
            earlier = convert_to_messages([message for turn in self._turns for message in turn])
            messages = [SystemMessage(prompt), *earlier, *request.messages]
            try:
                return self._remote.answer(
                    messages,
                    request.tools,
                    lambda text: asked.on_text("" if asked.reading.steps else draft(text)),
                    asked.stopped,
                )
            except TooLong:
                if not self._turns:
                    raise
                self._turns = self._turns[(len(self._turns) + 1) // 2 :]

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        call = request.tool_call
        return ToolMessage(
            json.dumps(self._gate(call["name"], call["args"]).result), name=call["name"], tool_call_id=call["id"]
        )


def langchain_tool(name: str, function: Callable[..., Any]) -> StructuredTool:
    # Given as JSON schema, the arguments arrive as the model sent them, and `run_tool` alone judges them.
    return StructuredTool(
        name=name, description=TOOLS[name].__doc__ or "", args_schema=TOOLS[name].offer(), func=function
    )


def _last_measured(turns: Sequence[Turn]) -> str:
    results = [json.loads(each["content"]) for turn in turns for each in turn if each.get("name") == "act"]
    return f"What I last measured: {report('act', results[-1])}" if results else "I have measured nothing yet."
