"""A chat model behind the OpenAI-compatible API. Nothing goes over a network unless the user names one."""

import json
import os
import queue
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from uuid import uuid4

from pydantic import SecretStr

from tools.errors import AffordantError, BadInput, Stopped, UnknownName

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage, BaseMessage

TIMEOUT = 120.0  # s of silence
LONGEST = 20_000  # chunks of one answer
MALFORMED = "malformed arguments"  # in the place of a call's arguments
_KEY = re.compile(r"\bsk-[\w*-]{8,}")
_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|maximum context|too long|too many tokens|reduce the length", re.I
)

_keys: set[str] = set()


def without_keys(text: str) -> str:
    for key in filter(None, (*_keys, os.environ.get("OPENAI_API_KEY", "").strip())):
        text = text.replace(key, "[key]") if len(key) > 7 else text  # a short one is a local server's dummy
    return _KEY.sub("[key]", text)


class ModelError(AffordantError):
    """The chat model or its server failed. The conversation can go on."""


class TooLong(ModelError):
    def __init__(self) -> None:
        super().__init__("The request alone overflows the model's context window. Give it 4,096 tokens or more.")


class RemoteModel:
    def __init__(self, model: str, base_url: str | None, key: str | None = None) -> None:
        """With no `key` at all, it takes OPENAI_API_KEY."""
        provider, _, name = model.partition(":")
        if provider != "openai" or not name:
            raise UnknownName("model", without_keys(model), ["built-in", "openai:NAME"])
        key = (os.environ.get("OPENAI_API_KEY", "") if key is None else key).strip()
        _keys.add(key)
        if not (key.isascii() and key.isprintable()):
            raise BadInput("The API key has characters that no key has. Copy it again.")
        if not key and not base_url:
            raise BadInput(f"The model {model} needs OPENAI_API_KEY to be set, or the base URL of a compatible server.")
        try:
            address = urlsplit(base_url or "https://api.openai.com")
            valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
            self._timeout = float(os.environ.get("AFFORDANT_MODEL_TIMEOUT", TIMEOUT))
        except ValueError as error:
            raise BadInput(
                f"The base URL or AFFORDANT_MODEL_TIMEOUT is malformed: {without_keys(str(error))}."
            ) from None
        if not valid:
            raise BadInput("The base URL must start with http:// or https://, as in http://localhost:11434/v1.")
        _keys.add(address.password or "")

        from langchain_openai import ChatOpenAI

        self.name, self._host = model, address.netloc.rpartition("@")[2]
        self.chat = ChatOpenAI(
            model=name,
            base_url=base_url,
            api_key=SecretStr(key or "unused"),
            timeout=self._timeout,
            max_retries=1,
            use_responses_api=False if base_url else None,  # compatible servers all speak chat completions
        )

    def answer(
        self,
        messages: Sequence["BaseMessage"],
        tools: Sequence[Any],
        on_text: Callable[[str], None],
        stopped: Callable[[], bool],
    ) -> "AIMessage":
        """Only an answer that came whole: LangChain would complete the arguments of a call that was cut short."""
        from langchain_core.messages import AIMessage, AIMessageChunk

        whole = AIMessageChunk(content="")
        for count, chunk in enumerate(self._stream(messages, tools, stopped)):
            whole += chunk
            if chunk.text:
                on_text(without_keys(whole.text))
            if count > LONGEST:
                raise ModelError("The chat model would not stop writing, so I cut it off.")
        ending = whole.response_metadata.get("finish_reason") or whole.response_metadata.get("status")
        if ending in (None, "length", "incomplete", "content_filter"):
            raise ModelError(f"The chat model's answer was cut short ({ending or 'the stream ended'}).")
        calls = [
            {"name": each["name"] or "", "args": _arguments(each["args"]), "id": each["id"] or f"call_{uuid4().hex}"}
            for each in whole.tool_call_chunks
        ]
        return AIMessage(without_keys(whole.text), tool_calls=calls)

    def explain(self, error: Exception) -> ModelError:
        status, said = getattr(error, "status_code", None), without_keys(" ".join(str(error).split()))[:300]
        kind = type(error).__name__ + type(error.__cause__).__name__
        if status in (401, 403):  # its own words often quote part of the key
            return ModelError(f"The server at {self._host} refused the API key ({status}). Check OPENAI_API_KEY.")
        if status == 429:
            return ModelError(f"The chat model's rate limit or quota is used up (429). Wait, then ask again. {said}")
        if "Timeout" in kind:
            return ModelError(f"The chat model timed out: nothing came for {self._timeout:g} s.")
        if "Protocol" in kind or "ReadError" in kind:
            return ModelError("The chat model's answer was cut short (the connection broke).")
        if "Connect" in kind:
            return ModelError(f"Can't reach the chat model's server at {self._host}. Is it running?")
        if _TOO_LONG.search(said):
            return TooLong()
        if status and re.search(r"\btool", said, re.I):
            return ModelError(
                f"This model or server can't call tools, so it can't move the arm. Choose another. {said}"
            )
        return ModelError(f"The chat model failed: {said}")

    def _stream(
        self, messages: Sequence["BaseMessage"], tools: Sequence[Any], stopped: Callable[[], bool]
    ) -> Iterator[Any]:
        """Read in a thread of its own, so that a stop need not wait for a silent server."""
        chunks, wanted = queue.SimpleQueue[Any](), threading.Event()

        def read() -> None:
            try:
                for chunk in self.chat.bind_tools(tools).stream(messages):
                    chunks.put(chunk)
                    if not wanted.is_set():
                        return
                chunks.put(None)
            except Exception as error:  # the client, its transport and LangChain each have their own kinds
                chunks.put(self.explain(error))

        wanted.set()
        threading.Thread(target=read, daemon=True).start()
        try:
            while not stopped():
                try:
                    chunk = chunks.get(timeout=0.05)
                except queue.Empty:
                    continue
                if chunk is None:
                    return
                if isinstance(chunk, ModelError):
                    raise chunk
                yield chunk
            raise Stopped
        finally:
            wanted.clear()


def remote_model(model: str | None, base_url: str | None, key: str | None = None) -> RemoteModel | None:
    """None for the built-in one."""
    if model and model != "built-in":
        return RemoteModel(model, base_url, key)
    if base_url:
        raise BadInput('A base URL needs a model too, such as "openai:llama3.2".')
    return None


def _arguments(text: str | None) -> dict[str, Any]:
    try:
        args = json.loads(without_keys(text or "{}"))
    except (ValueError, RecursionError):
        args = None
    return args if isinstance(args, dict) else {MALFORMED: without_keys(str(text))[:200]}
