"""The arm beside the chat."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from assistant.api import MAX_REQUEST
from assistant.page.driver import Driver, html_safe
from assistant.page.messages import messages
from assistant.page.panels import QUIET, history_panel, memory_panel, model_panel, scene_panel
from assistant.page.teach_panel import teach_panel
from assistant.prompts import LANGUAGE
from assistant.rig import Rig

ANSWERS = {"approval": ("Yes", "Up to 3 attempts", "No"), "outcome": ("Yes", "Partly", "No")}
REFRESH = 0.25  # s
POLLED: dict[str, Any] = QUIET | {"queue": False}
AT_ONCE: dict[str, Any] = QUIET | {"queue": False, "trigger_mode": "multiple"}
# Each frame is asked for when the last has arrived, so a slow machine drops frames instead of falling behind.
# Escape presses Stop, wherever the focus is.
LIVE_VIEW = """
const live = element.querySelector('#live');
const next = (delay) => setTimeout(() => document.hidden ? next(500) : live.src = 'live.jpg?' + Date.now(), delay);
live.onload = () => next(30);
live.onerror = () => next(2000);
next(0);
addEventListener('keydown', (event) => event.key === 'Escape' && document.querySelector('#stop').click(), true);
"""


def lay_out(driver: Driver, base_url: str | None, exports: Path) -> gr.Blocks:
    robot = driver.robot
    goals_of: Any = lru_cache(1)(_goals)
    with gr.Blocks(title="Affordant", analytics_enabled=False, fill_width=True, delete_cache=(3600, 86400)) as blocks:
        gr.Markdown("## Affordant\nAsk the arm to operate something that it has never met.")
        seen, finished = gr.State(None), gr.Number(visible=False)
        with gr.Row():
            with gr.Column(min_width=320, elem_id="arm"):
                gr.HTML('<img id="live" alt="Live view of the arm">', js_on_load=LIVE_VIEW, padding=False)
                status = gr.HTML(padding=False)
                with gr.Row():
                    stop = gr.Button("Stop (Esc)", variant="stop", elem_id="stop", min_width=100)
                    reset = gr.Button("Reset", min_width=100)
            with gr.Column(min_width=320):
                about = html_safe(f"{LANGUAGE['replies']['abilities']} Type a request, or try one below.")
                chat = gr.Chatbot(
                    elem_id="chat",
                    label="Conversation",
                    show_label=False,
                    height="62vh",
                    render_markdown=False,
                    sanitize_html=False,  # `messages` escapes it
                    buttons=[],
                    placeholder=about,
                )
                with gr.Row(visible=False) as asking:
                    answers = [gr.Button(text, variant="primary", min_width=80) for text in ANSWERS["approval"]]
                request = gr.Textbox(
                    label="Request",
                    show_label=False,
                    placeholder="turn on the faucet",
                    max_length=MAX_REQUEST,
                    autofocus=True,
                    submit_btn=True,
                )
                with gr.Row():
                    examples = [gr.Button(text, size="sm", min_width=150) for text in LANGUAGE["examples"]]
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
                    visible=not robot.rig.limits,
                    interactive=False,
                )
                loads = [] if robot.rig.limits else [scene_panel(driver, blocks.load).then]
                teach_panel(driver)
                memory_panel(driver, finished.change)
                history_panel(driver, finished.change, exports)
                model_panel(driver, base_url)

        def refresh(last: object) -> Any:
            conversation, busy = robot.conversation, driver.busy
            if last == (now := (conversation.key, conversation.version, busy, driver.finished)):
                return gr.skip()
            doing = html_safe(
                conversation.status
                if busy
                else f"{'A real arm' if robot.rig.limits else 'The simulator'} is ready. Chat model: {robot.model}"
            )
            line = f'<div id="status" role="status" data-finished="{driver.finished}">{doing}</div>'
            question = driver.question
            return (
                now,
                messages(conversation),
                line,
                driver.finished,
                gr.update(visible=bool(question)),
                ANSWERS[question or "approval"][1],
            )

        def answer(text: str, tab: gr.Request) -> None:
            driver.answer(tab.session_hash, text)

        def send(text: str, tab: gr.Request) -> None:
            driver.say(tab.session_hash, text)

        def submit(text: str, tab: gr.Request) -> str:
            return "" if driver.say(tab.session_hash, text) else text

        def send_uploads(text: str, files: list[str], tab: gr.Request) -> str:
            return "" if driver.say(tab.session_hash, text, list(map(str, files))) else text

        def send_goal(event: gr.SelectData, tab: gr.Request) -> None:
            driver.say(tab.session_hash, "", [goals_of(robot.rig)[event.index][0]])

        def leave(tab: gr.Request) -> None:
            driver.leave(tab.session_hash)

        shown = [seen, chat, status, finished, asking, answers[1]]
        gr.on([blocks.load, gr.Timer(REFRESH).tick], refresh, seen, shown, **POLLED)
        request.submit(submit, request, request, trigger_mode="multiple", **QUIET)
        for button in answers:
            button.click(answer, button, **QUIET)
        for button in examples:
            button.click(send, button, **QUIET)
        upload.upload(send_uploads, [request, upload], request, **QUIET)
        goals.select(send_goal, **QUIET)
        for event in (blocks.load, *loads):
            event(lambda: goals_of(robot.rig), None, goals, **QUIET)
        stop.click(robot.stop, **AT_ONCE)
        reset.click(lambda: driver.interrupt(robot.reset), **QUIET)
        blocks.unload(leave)
    return blocks


def _goals(rig: Rig) -> list[tuple[Image.Image, str]]:
    return [(picture, name) for name, picture in rig.example_goals().items()]
