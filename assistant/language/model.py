"""The chat model that needs no key."""

import json
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from pydantic import SkipValidation

from assistant.language.understanding import Reading


class BuiltInModel(BaseChatModel):
    """Calls the tools of the request's `reading`, one at a time, and stops at the first that fails."""

    reading: SkipValidation[Reading | None] = None

    @property
    def _llm_type(self) -> str:
        return "affordant-built-in"

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable:
        return self

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        reading, message = self.reading or Reading(), AIMessage("")
        asked = max(i for i, each in enumerate(messages) if isinstance(each, HumanMessage))
        done = [json.loads(each.text) for each in messages[asked:] if isinstance(each, ToolMessage)]
        if len(done) < len(reading.steps) and all(result.get("success", True) for result in done):
            tool, args = reading.steps[len(done)]
            message = AIMessage("", tool_calls=[{"name": tool, "args": args, "id": f"call_{uuid4().hex}"}])
        return ChatResult(generations=[ChatGeneration(message=message)])
