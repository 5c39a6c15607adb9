"""Serves the page and its live view, on loopback only."""

import io
import socket
import threading
import webbrowser

import gradio as gr
import uvicorn
from fastapi import FastAPI, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware

from assistant.api import Assistant
from assistant.page import CSS, Page
from tools.errors import BadInput
from tools.motion.tables import MAX_BYTES

HOST, USUAL_PORT = "127.0.0.1", 7860


def serve(robot: Assistant, port: int | None, open_browser: bool, model: str | None) -> None:
    """Runs until Ctrl-C."""
    listener = _listen(port)
    robot.snapshot()  # a missing graphics library should be named here, not leave a blank page
    page, app = Page(robot, model), FastAPI(openapi_url=None)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])

    @app.get("/live.jpg")
    def live_view() -> Response:
        jpeg = io.BytesIO()
        robot.snapshot("audience").save(jpeg, "JPEG", quality=88)
        return Response(jpeg.getvalue(), media_type="image/jpeg", headers={"Cache-Control": "no-store"})

    # The system's fonts, so that the page fetches nothing from elsewhere.
    theme = gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])
    gr.mount_gradio_app(
        app,
        page.blocks,
        "/",
        theme=theme,
        css=CSS,
        footer_links=[],
        run_history=False,
        ssr_mode=False,
        max_file_size=MAX_BYTES,
    )
    url = f"http://{HOST}:{listener.getsockname()[1]}"
    print(f"Affordant is at {url} (Ctrl-C ends it)", flush=True)
    threading.Thread(target=page.warm_up, daemon=True).start()
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1)).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(0)
        raise BadInput(f"Can't listen on port {port} ({error}). Choose another with --port.") from error
