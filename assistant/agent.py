"""The conversation: a LangChain agent over the tools, and its history."""

import json
from collections import deque
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, dynamic_prompt
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool

from assistant.built_in_model import BuiltInModel
from assistant.chat_models import ModelError
from assistant.prompts import SYSTEM_PROMPT
from assistant.report import report
from assistant.toolbox import TOOLS, Call
from assistant.understanding import Situation

MODEL_CALLS = 12  # for one request
TURNS_KEPT = 30

Runner = Callable[[str, dict[str, Any]], Call]


class Agent:
    def __init__(self, model: BaseChatModel) -> None:
        self._model, self._speaks_freely = model, not isinstance(model, BuiltInModel)
        self._turns: deque[list[AnyMessage]] = deque(maxlen=TURNS_KEPT)
        middleware: list[Any] = [
            dynamic_prompt(lambda _: self._prompt),
            ModelCallLimitMiddleware(run_limit=MODEL_CALLS),
        ]
        self._graph: Any = create_agent(
            model,
            [self._tool(name) for name, tool in TOOLS.items() if tool.for_models],
            middleware=middleware,
        )

    def respond(self, text: str, run: Runner, situation: Situation, remember: bool = True) -> tuple[str, list[Call]]:
        """The reply, and the calls that were made through `run`."""
        history: list[AnyMessage] = [message for turn in self._turns for message in turn]
        messages = [*history, HumanMessage(text)]
        self._run, self._calls = run, list[Call]()
        self._prompt = SYSTEM_PROMPT.format(
            holding=situation.holding or "nothing", taught=", ".join(situation.taught) or "none"
        )
        if isinstance(self._model, BuiltInModel):
            self._model.situation = situation
        trouble = ""
        try:
            # One worker, so that the calls of one message run in their order and never at once.
            for state in self._graph.stream({"messages": messages}, {"max_concurrency": 1}, stream_mode="values"):
                messages = state["messages"]
        except Exception as error:
            if not (self._speaks_freely and _from_server(error)):
                raise
            if not any(call.moves for call in self._calls):
                raise ModelError(error) from None
            trouble = f" {ModelError(error)}"  # the arm has moved, so the person must still hear how that went
        prose = messages.pop().text if isinstance(messages[-1], AIMessage) else ""
        reply = self._vouch_for(prose) + trouble
        if remember:
            self._turns.append([*messages[len(history) :], AIMessage(reply)])
        return reply, self._calls

    def note(self, text: str, reply: str, calls: list[Call]) -> None:
        """A turn that was answered without the model, of which it should still know."""
        turn: list[AnyMessage] = [HumanMessage(text)]
        for call in (call for call in calls if call.moves):
            key = f"call_{uuid4().hex}"
            turn.append(AIMessage("", tool_calls=[{"name": call.tool, "args": call.args, "id": key}]))
            turn.append(ToolMessage(json.dumps(call.result), name=call.tool, tool_call_id=key))
        self._turns.append([*turn, AIMessage(reply)])

    def forget(self) -> None:
        self._turns.clear()

    def _vouch_for(self, prose: str) -> str:
        """A model's own words are never the account of what the arm did."""
        if any(call.moves or call.tool == "forget" for call in self._calls):
            return " ".join(report(call.tool, call.result) for call in self._calls)
        return f"{prose} (The arm did not move.)".strip() if self._speaks_freely else prose

    def _tool(self, name: str) -> StructuredTool:
        def call(**args: Any) -> str:
            self._calls.append(self._run(name, args))
            return json.dumps(self._calls[-1].result)

        # Given as JSON schema, the arguments arrive as the model sent them, and `run_tool` alone judges them.
        schema = TOOLS[name]
        return StructuredTool(
            name=name, description=schema.__doc__ or "", args_schema=schema.model_json_schema(), func=call
        )


def _from_server(error: Exception) -> bool:
    import openai

    return isinstance(error, openai.OpenAIError)
