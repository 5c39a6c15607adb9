"""Serves the page, its live view and its pictures."""

import io
import os
import socket
import tempfile
import threading
import time
import webbrowser
from pathlib import Path
from types import FrameType

import gradio as gr
import uvicorn
from fastapi import FastAPI, Response

from assistant.api import Assistant
from assistant.page.driver import Driver
from assistant.page.guard import LOOPBACK, Guard
from assistant.page.layout import lay_out
from tools.errors import AffordantError, BadInput
from tools.motion.tables import MAX_BYTES

USUAL_PORT = 7860
OPENING = 4.0  # s that the models wait for a browser to open the page
IDLE_FRAME = 0.3  # s between frames of the live view while no request runs


def serve(robot: Assistant, host: str, port: int | None, open_browser: bool, base_url: str | None) -> None:
    """Runs until Ctrl-C."""
    password = os.environ.get("AFFORDANT_PASSWORD")
    if host not in LOOPBACK and not password:
        raise BadInput(f"Anyone who can reach {host} could move the arm. Set AFFORDANT_PASSWORD to listen there.")
    listener = _listen(host, port)
    try:
        robot.resume(next((each["id"] for each in robot.history.conversations()), None))
    except AffordantError as error:
        robot.conversation.say("assistant", str(error))
    # Gradio serves its whole cache, which is otherwise shared with every other Gradio program.
    with tempfile.TemporaryDirectory(prefix="affordant-") as cache:
        os.environ["GRADIO_TEMP_DIR"] = cache
        opened = threading.Event()
        app = Guard(_app(Driver(robot), base_url, Path(cache), opened), password)
        address = {"0.0.0.0": "127.0.0.1", "::": "[::1]", "::1": "[::1]"}.get(host, host)
        url = f"http://{address}:{listener.getsockname()[1]}"
        print(f"Affordant is at {url} (Ctrl-C ends it)", flush=True)
        threading.Thread(target=_warm_up, args=(robot, opened), daemon=True).start()
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

        class Server(uvicorn.Server):
            def handle_exit(self, sig: int, frame: FrameType | None) -> None:
                robot.stop()  # before the wait for open connections
                super().handle_exit(sig, frame)

        Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1, ws="none")).run([listener])


def _app(driver: Driver, base_url: str | None, cache: Path, opened: threading.Event) -> FastAPI:
    app, robot = FastAPI(openapi_url=None), driver.robot

    @app.get("/live.jpg")
    def live_view() -> Response:
        opened.set()
        before, until = robot.rig.qpos(), time.monotonic() + IDLE_FRAME
        while robot.rig.qpos() is before and time.monotonic() < until:
            time.sleep(0.005)
        if robot.rig.limits:  # encoding takes time from the thread that steers a real arm
            time.sleep(0.1)
        try:
            robot.snapshot("audience").save(jpeg := io.BytesIO(), "JPEG", quality=88)
        except AffordantError as error:
            return Response(str(error), 503, media_type="text/plain")
        return Response(jpeg.getvalue(), media_type="image/jpeg", headers={"Cache-Control": "no-store"})

    @app.get("/pictures/{key}.jpg")
    def picture(key: str) -> Response:
        jpeg = next((entry.jpeg for entry in robot.conversation.entries() if entry.key == key), None)
        return Response(jpeg, 200 if jpeg else 404, media_type="image/jpeg")

    # The system's fonts, so that the page fetches nothing from elsewhere.
    theme = gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])
    return gr.mount_gradio_app(
        app,
        lay_out(driver, base_url, cache),
        "/",
        theme=theme,
        css_paths=Path(__file__).with_name("style.css"),
        footer_links=[],
        run_history=False,
        ssr_mode=False,
        enable_monitoring=False,
        max_file_size=MAX_BYTES,
    )


def _warm_up(robot: Assistant, opened: threading.Event) -> None:
    opened.wait(OPENING)  # importing torch would hold up the page's own files
    try:
        robot.warm_up()
    except AffordantError as error:
        robot.conversation.say("assistant", str(error))


def _listen(host: str, port: int | None) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(host, 0)
        raise BadInput(f"Can't listen on {host}, port {port} ({error}). Choose another with --port.") from error
