"""Turns away whatever does not come from the page itself, or lacks the password."""

import base64
import re
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_FETCHES = re.compile(r"/(proxy=|file[=/]\s*(\w+:)?[/\\]{2})")  # Gradio's routes to other servers


class Guard:
    """With no password, the host must be loopback too, or a name that resolves to it would get in."""

    def __init__(self, app: ASGIApp, password: str | None) -> None:
        self._app, self._password = app, password

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def unframed(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = "frame-ancestors 'none'"
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope, Headers(scope=scope))
        await (refusal or self._app)(scope, receive, unframed)

    def _refusal(self, scope: Scope, headers: Headers) -> PlainTextResponse | None:
        host = headers.get("host", "")
        if not self._password and re.sub(r":\d+$", "", host).strip("[]") not in LOOPBACK:
            return PlainTextResponse("Unknown host.", 400)
        link_followed = (
            headers.get("sec-fetch-dest") == "document" and scope.get("method") == "GET" and scope["path"] == "/"
        )
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not link_followed
        if foreign or urlsplit(headers.get("origin", f"//{host}")).netloc != host or _FETCHES.search(scope["path"]):
            return PlainTextResponse("Only the page itself may ask for this.", 403)
        if self._password and not secrets.compare_digest(_password_in(headers), self._password.encode()):
            return PlainTextResponse(
                "Give any name, and the password.",
                401,
                {"WWW-Authenticate": 'Basic realm="Affordant", charset="UTF-8"'},
            )
        return None


def _password_in(headers: Headers) -> bytes:
    try:
        return base64.b64decode(headers.get("authorization", "").removeprefix("Basic ")).partition(b":")[2]
    except ValueError:
        return b""
