"""A request, its reply, and what a chat model is later told of them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from assistant.gate import Runner
from assistant.history import Turn
from assistant.language.plan import Situation
from assistant.language.understanding import Reading
from assistant.toolbox import Call, offered


@dataclass(frozen=True)
class Reply:
    text: str
    calls: list[Call]
    error: str | None = None  # what went wrong with the chat model or this machine; the text says it too

    @property
    def failed(self) -> bool:
        moving = [call for call in self.calls if call.moves]
        return bool(
            self.error or (moving and not (moving[-1].result["success"] or "needs_verdict" in moving[-1].result))
        )


@dataclass
class Request:
    text: str
    turns: Sequence[Turn]  # those before it
    situation: Situation
    run: Runner
    before: Reading | None = None
    stopped: Callable[[], bool] = lambda: False
    on_text: Callable[[str], None] = lambda text: None
    reading: Reading = field(default_factory=Reading)  # what the built-in model made of it


def as_turn(text: str, reply: Reply) -> Turn:
    """What a model is later told of a request: the calls that really ran, and the reply that the person read."""
    turn: Turn = [{"role": "user", "content": text}]
    for call in (call for call in reply.calls if call.tool in offered("chat") and not call.result.get("refused")):
        key, function = f"call_{uuid4().hex[:24]}", {"name": call.tool, "arguments": json.dumps(call.args)}
        turn.append(
            {"role": "assistant", "content": "", "tool_calls": [{"id": key, "type": "function", "function": function}]}
        )
        turn.append({"role": "tool", "name": call.tool, "content": json.dumps(call.result), "tool_call_id": key})
    return [*turn, {"role": "assistant", "content": reply.text}]


def acts_in(turn: Turn) -> list[dict[str, Any]]:
    functions = [call["function"] for message in turn for call in message.get("tool_calls", ())]
    return [json.loads(function["arguments"]) for function in functions if function["name"] == "act"]
