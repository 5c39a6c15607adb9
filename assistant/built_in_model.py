"""The chat model that needs no key and no network."""

import json
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool

from assistant.report import report
from assistant.understanding import Situation, understand


class BuiltInModel(BaseChatModel):
    """Calls the tools that a request asks for, one at a time, and stops at the first that fails.

    Like any chat model it keeps no state: all that it knows is in the messages, and in the `situation` that another
    model is told of in its prompt.
    """

    situation: Situation = Situation()

    @property
    def _llm_type(self) -> str:
        return "affordant-built-in"

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable:
        return self.bind(tools=[convert_to_openai_tool(tool)["function"]["name"] for tool in tools])

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return ChatResult(
            generations=[ChatGeneration(message=_respond(messages, kwargs.get("tools", []), self.situation))]
        )


def _respond(messages: list[BaseMessage], tools: list[str], situation: Situation) -> AIMessage:
    asked = max(i for i, message in enumerate(messages) if isinstance(message, HumanMessage))
    earlier = [call for message in messages[:asked] if isinstance(message, AIMessage) for call in message.tool_calls]
    topic = next((call["args"]["object"] for call in reversed(earlier) if call["args"].get("object")), None)
    reading = understand(messages[asked].text, topic, situation)
    steps = [step for step in reading.steps if step[0] in tools]
    done = [
        (str(message.name), json.loads(message.text))
        for message in messages[asked:]
        if isinstance(message, ToolMessage)
    ]

    if len(done) < len(steps) and all(result.get("success", True) for _, result in done):
        tool, args = steps[len(done)]
        return AIMessage("", tool_calls=[{"name": tool, "args": args, "id": f"call_{uuid4().hex}"}])
    return AIMessage(" ".join(report(tool, result) for tool, result in done) or reading.reply)
