"""The page's panels for the scene and the model, the memory, and the history."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from assistant.page.driver import Driver, html_safe
from assistant.remote_model import without_keys
from assistant.report import summary
from tools.errors import AffordantError
from tools.robot.sim.catalogue import SCENES

QUIET: dict[str, Any] = {"show_progress": "hidden", "concurrency_limit": None, "api_visibility": "private"}


def scene_panel(driver: Driver, on_load: Callable[..., Any]) -> Any:
    """Returns the event of a scene being loaded."""
    robot = driver.robot
    with gr.Row(equal_height=True, elem_id="scene"):
        now = robot.rig.facts
        files = [(Path(now["scene"]).name, now["scene"])] * (now["scene"] not in SCENES)
        scene = gr.Dropdown([*SCENES, *files], value=now["scene"], label="Scene", min_width=120, filterable=False)
        seed = gr.Number(now["seed"], label="Seed", precision=0, minimum=0, min_width=80)
        load = gr.Button("Load the scene", min_width=120)
    on_load(lambda: (robot.rig.facts["scene"], robot.rig.facts["seed"]), None, [scene, seed], **QUIET)

    def switch(name: str, number: int | None) -> None:
        driver.interrupt(lambda: robot.load(name, number or 0))

    return gr.on([load.click, seed.submit], switch, [scene, seed], None, **QUIET)


def model_panel(driver: Driver, base_url: str | None) -> None:
    robot = driver.robot
    with gr.Accordion("Chat model", open=False):
        model = gr.Textbox(lambda: robot.model, label="Model", info="built-in, or openai:NAME", max_length=200)
        server = gr.Textbox(
            base_url and without_keys(base_url),
            label="Base URL",
            info="Empty for OpenAI",
            placeholder="http://localhost:11434/v1",
            max_length=500,
        )
        key = gr.Textbox(
            label="API key",
            type="password",
            info="Empty for OPENAI_API_KEY, which goes only to OpenAI or the server of --base-url.",
        )
        use = gr.Button("Use this model")

    def switch(name: str, url: str, secret: str) -> str:
        name, url = name.strip(), url.strip()
        own_key = secret or (None if url in ("", base_url) else "")
        driver.interrupt(lambda: robot.use_model(name, url if url and name != "built-in" else None, own_key))
        robot.conversation.say("assistant", f"The chat model is now {robot.model}.")
        return ""

    use.click(switch, [model, server, key], key, **QUIET)


def memory_panel(driver: Driver, changed: Callable[..., Any]) -> None:
    with gr.Accordion("What is remembered", open=False) as panel:
        table = gr.HTML(padding=False, elem_id="memory")

    def listed() -> str:
        known = driver.robot.remembered()
        rows = [("object", "action", "attempts", "helped", "simulated"), *(each.values() for each in known["attempts"])]
        cells = "".join(f"<tr>{''.join(f'<td>{html_safe(cell)}</td>' for cell in row)}</tr>" for row in rows)
        lists = (
            f"<p>{title}: {html_safe(', '.join(known[key]) or 'none')}.</p>"
            for title, key in (("Taught actions", "taught"), ("Taught names", "names"))
        )
        return (f"<table>{cells}</table>" if known["attempts"] else "<p>No attempts yet.</p>") + "".join(lists)

    gr.on([panel.expand, changed], listed, None, table, **QUIET)


def history_panel(driver: Driver, changed: Callable[..., Any], exports: Path) -> None:
    robot = driver.robot
    with gr.Accordion("History", open=False) as panel:
        conversation = gr.Dropdown(label="Conversation", allow_custom_value=True)
        with gr.Row():
            new, delete = gr.Button("New conversation", size="sm"), gr.Button("Delete this conversation", size="sm")
        record = gr.Dropdown(label="Action", allow_custom_value=True)
        with gr.Row():
            buttons = {
                ending: gr.Button(f"Export as {kind}", size="sm")
                for kind, ending in (("JSON", "json"), ("video", "webm"))
            }
        file = gr.File(label="The export", interactive=False, visible=False)

    def choices() -> tuple[Any, Any]:
        key, saved = robot.conversation.key, robot.history.conversations()[:200]
        talks = [(f"{_when(each)}  {each['title']}", each["id"]) for each in saved]
        acts = [(f"{_when(each)}  {summary(each)}", str(each["id"])) for each in robot.history.records(key)]
        return (
            gr.update(choices=talks, value=key if any(each["id"] == key for each in saved) else None),
            gr.update(choices=acts, value=acts[0][1] if acts else None),
        )

    def remove(sure: bool) -> None:
        def work() -> None:
            key = robot.conversation.key
            robot.resume(None)
            robot.history.delete(key)

        if sure:
            driver.interrupt(work)

    def export(key: str | None, ending: str) -> Any:
        if not (key or "").isdecimal():
            raise gr.Error("Choose an action first.", print_exception=False)
        try:
            return gr.File(str(robot.history.export(int(str(key)), exports / f"action-{key}.{ending}")), visible=True)
        except AffordantError as error:
            raise gr.Error(html_safe(error), print_exception=False) from error

    sure = gr.Checkbox(visible=False)
    gr.on([panel.expand, changed], choices, None, [conversation, record], **QUIET)
    conversation.select(lambda key: driver.interrupt(lambda: robot.resume(key)), conversation, None, **QUIET)
    new.click(lambda: driver.interrupt(lambda: robot.resume(None)), **QUIET)
    delete.click(
        remove, sure, None, js="() => confirm('Delete this conversation, its pictures and its records?')", **QUIET
    )
    for ending, button in buttons.items():
        button.click(
            partial(export, ending=ending),
            record,
            file,
            show_progress_on=record,
            api_visibility="private",
        )


def _when(row: dict[str, Any]) -> str:
    return time.strftime("%d %b %H:%M", time.localtime(row["time"]))
