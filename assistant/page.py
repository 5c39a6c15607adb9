"""The chat page. It only passes on requests and shows events."""

import html
import logging
import threading
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import gradio as gr
from PIL import Image, ImageOps

from assistant.api import MAX_REQUEST, Assistant
from assistant.prompts import LANGUAGE
from assistant.report import report
from assistant.teach_panel import teach_panel
from assistant.transcript import IDLE, Entry, Transcript
from assistant.wording import means_stop
from tools.errors import AffordantError
from tools.perception.photos import Photo, read_photo

CSS = """
#live { width: 100%; aspect-ratio: 4 / 3; border-radius: 8px; background: #8884; margin: 0; }
#chat .message { white-space: pre-wrap; }
#chat img { max-height: 210px; margin: 0; }
#chat .icon-button-wrapper, #chat .message-buttons { display: none; }
@media (min-width: 800px) { #arm { position: sticky; top: 0; align-self: flex-start; } }
.gradio-container { overflow: visible !important; }
#goals .grid-wrap { min-height: 0; padding-top: 30px; }
#goals .thumbnail-item { aspect-ratio: 8 / 5; }
#status { min-height: 1.6em; font-weight: 600; }
"""
# Each frame is asked for when the last has arrived, so a slow machine drops frames instead of falling behind.
LIVE_VIEW = """
const live = element.querySelector('#live');
const next = (delay) => setTimeout(() => document.hidden ? next(500) : live.src = 'live.jpg?' + Date.now(), delay);
live.onload = () => next(100);
live.onerror = () => next(2000);
next(0);
"""

View = tuple[list[gr.ChatMessage], str]


class Page:
    def __init__(self, robot: Assistant, model: str | None) -> None:
        self._robot, self._transcript = robot, Transcript()
        self._working = threading.Lock()
        self._images: WeakKeyDictionary[Entry, gr.Image] = WeakKeyDictionary()
        robot.on_event = self._transcript.show
        built_in = model in (None, "built-in")
        self.blocks = self._lay_out(LANGUAGE["replies"]["identity"] if built_in else f"Chat model: {model}")

    def warm_up(self) -> None:
        try:
            self._robot.warm_up()
        except AffordantError as error:
            self._transcript.add("assistant", str(error))
        if not self._working.locked():
            self._transcript.set_status(IDLE)

    def _lay_out(self, about_model: str) -> gr.Blocks:
        with gr.Blocks(
            title="Affordant", analytics_enabled=False, fill_width=True, delete_cache=(3600, 86400)
        ) as blocks:
            gr.Markdown("## Affordant\nAsk the arm to operate something that it has never met.")
            with gr.Row():
                with gr.Column(min_width=340, elem_id="arm"):
                    gr.HTML('<img id="live" alt="Live view of the arm">', js_on_load=LIVE_VIEW, padding=False)
                    status = gr.HTML(padding=False)
                    with gr.Row():
                        stop, reset = gr.Button("Stop", variant="stop"), gr.Button("Reset")
                with gr.Column(min_width=340) as talk:
                    chat = gr.Chatbot(
                        elem_id="chat",
                        show_label=False,
                        height="66vh",
                        render_markdown=False,
                        buttons=[],
                        placeholder=html.escape(about_model, quote=False),
                    )
                    request = gr.Textbox(
                        label="Request",
                        show_label=False,
                        placeholder="turn on the faucet",
                        max_length=MAX_REQUEST,
                        autofocus=True,
                        submit_btn=True,
                    )
                    upload = gr.UploadButton(
                        "Upload a goal picture (or a before and a goal)", size="sm", file_count="multiple"
                    )
                    goals = gr.Gallery(
                        label="Or click a goal picture",
                        columns=3,
                        fit_columns=False,
                        allow_preview=False,
                        buttons=[],
                        format="jpeg",
                        elem_id="goals",
                        interactive=False,
                    )
                    with gr.Row():
                        examples = [gr.Button(text, size="sm", min_width=150) for text in LANGUAGE["examples"]]

            quiet: dict[str, Any] = {"show_progress": "hidden", "concurrency_limit": None, "api_visibility": "private"}
            shown, typed = [chat, status], gr.State("")
            request.submit(lambda text: (text, ""), request, [typed, request], queue=False, **quiet).then(
                self._send, typed, shown, trigger_mode="multiple", **quiet
            )
            for button in examples:
                button.click(self._send, button, shown, trigger_mode="multiple", **quiet)
            upload.upload(self._send_pictures, [request, upload], shown, **quiet)
            upload.upload(lambda: "", None, request, **quiet)
            goals.select(self._send_example, None, shown, **quiet)
            blocks.load(lambda: [(picture, name) for name, picture in self._goals.items()], None, goals, **quiet)
            with talk:
                teach_panel(self._robot, self._call, shown, quiet)
            stop.click(self._robot.stop, queue=False, **quiet)
            reset.click(self._reset, None, shown, **quiet)
            blocks.load(self._follow, None, shown, **quiet)
        return blocks

    def _send(self, text: str) -> Iterator[View]:
        if means_stop(text) and self._working.locked():
            self._robot.stop()
        elif text.strip():
            self._start(lambda: self._robot.chat(text).text, text)
        yield from self._follow()

    @cached_property
    def _goals(self) -> dict[str, Image.Image]:
        return self._robot.example_goals()

    def _send_example(self, event: gr.SelectData) -> Iterator[View]:
        yield from self._send_pictures("", [list(self._goals.values())[event.index]])

    def _send_pictures(self, text: str, photos: list[Photo]) -> Iterator[View]:
        def answer() -> str:
            pictures = list(map(read_photo, photos[:3]))
            for picture in pictures:
                self._transcript.add("user", ImageOps.contain(picture, (640, 640)))
            return self._robot.chat(text, pictures).text

        self._start(answer, text.strip())
        yield from self._follow()

    def _call(self, tool: str, args: dict[str, Any]) -> Iterator[View]:
        def call() -> str | None:
            result = self._robot.call(tool, **args).result
            just_a_step = tool == "guide" and result["success"] and "click" not in args
            return None if just_a_step else report(tool, result)

        self._start(call)
        yield from self._follow()

    def _start(self, work: Callable[[], str | None], request: str | None = None) -> None:
        if not self._working.acquire(blocking=False):
            gr.Warning("The arm is busy. Wait for it, or press Stop.")
            return
        if request:
            self._transcript.add("user", request)
        self._transcript.set_status("Working")
        threading.Thread(target=self._answer, args=(work,), daemon=True).start()

    def _answer(self, work: Callable[[], str | None]) -> None:
        try:
            reply = work()
        except AffordantError as error:
            reply = str(error)
        except Exception as error:  # the person must hear that the request has ended, whatever went wrong
            logging.exception("A request failed")
            reply = f"Something went wrong ({type(error).__name__}), and I have stopped. The terminal has the details."
        if reply:
            self._transcript.add("assistant", reply)
        self._transcript.set_status(IDLE)
        self._working.release()

    def _reset(self) -> View:
        self._robot.stop()
        with self._working:
            self._robot.reset()
            self._transcript.clear()
        return self._view()

    def _follow(self) -> Iterator[View]:
        while True:
            version = self._transcript.version
            idle = not self._working.locked() and self._transcript.status == IDLE
            yield self._view()
            if idle:
                return
            time.sleep(0.1)  # practice has more news than anyone can read
            self._transcript.wait_past(version, timeout=1)

    def _view(self) -> View:
        messages = [gr.ChatMessage(self._content(entry), entry.role) for entry in self._transcript.entries()]  # type: ignore[arg-type]
        return messages, f'<div id="status" role="status">{html.escape(self._transcript.status)}</div>'

    def _content(self, entry: Entry) -> str | gr.Image:
        if isinstance(entry.content, str):
            return html.escape(entry.content, quote=False)  # without markdown, Gradio takes it for HTML
        if entry not in self._images:  # encoded once, not at every update
            self._images[entry] = gr.Image(entry.content, render=False)
        return self._images[entry]
