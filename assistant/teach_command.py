"""`affordant teach`: a new action from a recording's file."""

import argparse
import json
import sys
from typing import Any

from assistant.home import home_folder
from assistant.language.understanding import check_unused
from assistant.report import report
from tools.cell.teaching import check_not_same, learn
from tools.errors import BadInput
from tools.events import Event, Picture, Status
from tools.motion.recordings import read_recording
from tools.perception.photos import save_picture
from tools.skills.lessons import Lessons, new_action_name


def teach(args: argparse.Namespace, settings: dict[str, Any]) -> int:
    """Prints the result and returns the exit status."""
    name, lessons = new_action_name(args.action), Lessons(home_folder(settings.get("home")))
    plot, plotted = lessons.folder / f"{name}.png", False
    check_unused(name)
    if not (args.file or "robot" in settings):
        raise BadInput("Give a recording's file or, to guide a real arm by hand, --robot cell.toml.")
    recording = args.file and read_recording(args.file, args.units, args.orientation, args.take)
    if recording:
        check_not_same(args.file, args.replay)

    def keep_plot(event: Event) -> None:
        nonlocal plotted
        if isinstance(event, Picture) and event.name == "replay":
            try:
                save_picture(event.image, plot)
                plotted = True
            except BadInput as error:  # the action is saved by now
                print(error, file=sys.stderr)
        elif isinstance(event, Status) and not recording:
            print(event.text, file=sys.stderr)

    if args.object or args.click or not recording:
        from assistant.api import Assistant  # a gesture needs no scene, and so need not wait for one
        from assistant.terminal import attend

        options = {
            key: getattr(args, key) for key in ("file", "object", "click", "units", "orientation", "take", "replay")
        }
        with Assistant(**settings, on_event=keep_plot) as robot:
            attend(robot)
            result = robot.call("teach", action=name, by_hand=not recording, **options).result
        if result.get("refused"):
            raise BadInput(result["reason"])
    else:
        result = learn(lessons, name, recording, keep_plot, args.replay)
    if plotted:
        result["plot"] = str(plot)
    shown = f" The plot is {plot}." if plotted else ""
    print(json.dumps(result, indent=2) if args.json else report("teach", result) + shown)
    return int(not result["success"])
