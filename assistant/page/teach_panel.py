"""The page's panel for teaching: click a part, then guide the hand or upload a recording."""

from collections.abc import Callable

import gradio as gr
import numpy as np
from PIL import Image, ImageDraw

from assistant.page.driver import Driver
from assistant.page.panels import QUIET
from tools.motion.columns import METRES_IN
from tools.motion.recordings import ORIENTATIONS

FROM_FILE = "as the file says"
HELP = """Name the action. To anchor it to an object, click the part that matters; with no click it is a gesture.
Then take hold and guide the hand, or upload a recording. Save when it is complete.

To show an unknown object, or correct a wrong mask, click the object and name it."""
# Each axis of the arm's base: what a step along it, and a turn about it, is called in either sense.
STEPS = (("Away", "Closer"), ("Left", "Right"), ("Up", "Down"))
TURNS = (("Tip right", "Tip left"), ("Tip away", "Tip closer"), ("Turn left", "Turn right"))


def teach_panel(driver: Driver) -> None:
    robot = driver.robot
    with gr.Accordion("Teach an action or a name", open=False) as panel:
        gr.Markdown(HELP)
        name = gr.Textbox(label="Name of the action", placeholder="tip over", max_length=40)
        view = gr.Image(label="The part", interactive=False, buttons=[], format="jpeg", elem_id="part")
        click = gr.State(None)
        with gr.Row():
            hold, clear = gr.Button("Take hold there", size="sm"), gr.Button("Clear the click", size="sm")
        with gr.Row(equal_height=True):
            called = gr.Textbox(
                label="Name of the object",
                show_label=False,
                placeholder="what is there is called...",
                max_length=40,
                container=False,
            )
            christen = gr.Button("Name the object there", size="sm")
        with gr.Row():
            centimetres = gr.Slider(1, 10, 2, step=1, label="Step in cm", buttons=[])
            degrees = gr.Slider(5, 45, 15, step=5, label="Turn in degrees", buttons=[])
        buttons = []
        for argument, names, size, unit in (("shift", STEPS, centimetres, 0.01), ("turn_deg", TURNS, degrees, 1)):
            with gr.Row():
                for axis, senses in zip(np.eye(3), names, strict=True):
                    for sense, label in zip((1, -1), senses, strict=True):
                        step = _stepper(driver, argument, sense * unit * axis)
                        buttons.append(gr.Button(label, size="sm", min_width=80))
                        buttons[-1].click(step, size, **QUIET)
        file = gr.File(label="Or a recording: CSV, TSV, text or .npy", height=130)
        with gr.Row():
            units = gr.Dropdown([FROM_FILE, *METRES_IN], label="Units")
            orientation = gr.Dropdown([FROM_FILE, *ORIENTATIONS], label="Orientation")
            take = gr.Number(1, label="Take", precision=0, minimum=1, min_width=80)
        save = gr.Button("Save the action", variant="primary")
        by_hand = gr.Button("Or record me guiding the arm", visible=bool(robot.rig.limits))

    def afresh() -> tuple[Image.Image, None]:
        return robot.snapshot(), None

    def mark(event: gr.SelectData) -> tuple[Image.Image, list[int]]:
        picture = robot.snapshot()
        ImageDraw.Draw(picture).circle(tuple(event.index), 9, outline="red", width=4)
        return picture, list(event.index)

    def take_hold(click: list[int] | None, tab: gr.Request) -> None:
        if not click:
            raise gr.Error("Click the part in the picture first.", print_exception=False)
        driver.call(tab.session_hash, "guide", {"click": click})

    def name_it(name: str, click: list[int] | None, tab: gr.Request) -> None:
        if not click:
            raise gr.Error("Click the object in the picture first.", print_exception=False)
        driver.call(tab.session_hash, "name_object", {"name": name, "click": click})

    def teach(
        name: str, click: list[int] | None, file: str | None, units: str, orientation: str, take: int, tab: gr.Request
    ) -> None:
        stated = {key: value for key, value in (("units", units), ("orientation", orientation)) if value != FROM_FILE}
        recorded = {"file": file, "click": click, "take": take, **stated} if file else {}
        driver.call(tab.session_hash, "teach", {"action": name, **recorded})

    def record(name: str, click: list[int] | None, tab: gr.Request) -> None:
        driver.call(tab.session_hash, "teach", {"action": name, "click": click, "by_hand": True})

    gr.on([panel.expand, clear.click], afresh, None, [view, click], **QUIET)
    view.select(mark, None, [view, click], **QUIET)
    by_hand.click(record, [name, click], **QUIET)
    christen.click(name_it, [called, click], **QUIET)
    hold.click(take_hold, click, **QUIET)
    save.click(teach, [name, click, file, units, orientation, take], **QUIET)
    # An upload that was left in the box would be saved in place of the guided motion.
    gr.on([hold.click, *(button.click for button in buttons)], lambda: None, None, file, **QUIET)


def _stepper(driver: Driver, argument: str, direction: np.ndarray) -> Callable[[float, gr.Request], None]:
    def step(size: float, tab: gr.Request) -> None:
        driver.call(tab.session_hash, "guide", {argument: (size * direction).tolist()})

    return step
