"""A scripted chat model on loopback that speaks the chat completions protocol, and misbehaves on request."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Answer = dict[str, Any]  # a message; or `status` and `error`. With `cut` the stream breaks off, with `delay` it waits


def says(text: str) -> Answer:
    return {"role": "assistant", "content": text}


def calls(*arguments: dict[str, Any] | str, tool: str = "act") -> Answer:
    functions = [{"name": tool, "arguments": each if isinstance(each, str) else json.dumps(each)} for each in arguments]
    listed = [{"id": f"call_{i}", "type": "function", "function": each} for i, each in enumerate(functions)]
    return {"role": "assistant", "content": None, "tool_calls": listed}


class StandIn(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script: list[Answer] = []  # its last answer is given for ever
        self.requests: list[dict[str, Any]] = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        request, script = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.script
        self.server.requests.append(request | {"authorization": self.headers["Authorization"]})
        answer = script.pop(0) if len(script) > 1 else script[0]
        time.sleep(answer.get("delay", 0))
        streams = request.get("stream") and "error" not in answer
        with suppress(OSError):  # the client may have given up
            self.send_response(answer.get("status", 200))
            self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            if streams:
                for delta, ending in _deltas(answer):
                    chunk = {"id": "1", "choices": [{"index": 0, "delta": delta, "finish_reason": ending}]}
                    self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
            else:
                whole = {"id": "1", "choices": [{"index": 0, "message": answer, "finish_reason": "stop"}]}
                self.wfile.write(
                    json.dumps({"error": {"message": answer["error"]}} if "error" in answer else whole).encode()
                )

    def log_message(self, *args: Any) -> None:
        """Quiet."""


def _deltas(answer: Answer) -> list[tuple[dict[str, Any], str | None]]:
    text, deltas = answer["content"] or "", list[dict[str, Any]]([{"role": "assistant"}])
    deltas += [{"content": text[i : i + 8]} for i in range(0, len(text), 8)]
    for i, call in enumerate(answer.get("tool_calls", ())):
        name, arguments = call["function"].values()
        deltas.append({"tool_calls": [call | {"index": i, "function": {"name": name, "arguments": arguments[:-1]}}]})
        deltas.append({"tool_calls": [{"index": i, "function": {"arguments": arguments[-1:]}}]})
    ending = "tool_calls" if "tool_calls" in answer else "stop"
    return [(each, None) for each in deltas[:-1]] + ([] if answer.get("cut") else [(deltas[-1], None), ({}, ending)])


@contextmanager
def stand_in() -> Iterator[StandIn]:
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
