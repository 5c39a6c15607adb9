"""`affordant ask`: requests in a terminal, with a progress bar."""

import json
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from PIL import Image
from tqdm import tqdm

from assistant.api import Assistant
from assistant.consent import APPROVING, JUDGING, PATIENCE, approval_in, in_words, outcome_in
from assistant.language.wording import means_stop
from assistant.turns import Reply
from tools.events import Attempted, Event, Status


def ask(robot: Assistant, words: list[str], pictures: list[Image.Image], as_json: bool) -> int:
    """Prints the replies and returns the exit status. The pictures go with the first request."""
    several = words and all(" " in text.strip() for text in words)
    replies: list[Reply] = []
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        robot.stop()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second Ctrl-C doesn't wait

    signal.signal(signal.SIGINT, interrupt)
    attend(robot)
    for text in words if several else [" ".join(words)]:
        with tqdm(unit="attempt", leave=False, bar_format="{desc} [{elapsed}]", disable=None) as bar:
            robot.on_event = partial(_show, bar=bar)
            replies.append(robot.chat(text, [] if replies else pictures))
        if not as_json:
            print(replies[-1].text, flush=True)
        if interrupted or replies[-1].failed:
            break
    if as_json:
        calls = [asdict(call) for reply in replies for call in reply.calls]
        print(json.dumps({"text": "\n".join(reply.text for reply in replies), "calls": calls}, indent=2))
    return 130 if interrupted else int(replies[-1].failed)


def attend(robot: Assistant) -> None:
    """Lets a real arm put its questions to whoever is at the terminal. The end of input is a no."""
    lines = queue.SimpleQueue[str]()

    def typed(question: str) -> str:
        if not reader.ident:
            reader.start()
        while sys.stdin.isatty() and not lines.empty():  # typed before the question was known
            lines.get()
        tqdm.write(question, sys.stderr)
        until = time.monotonic() + PATIENCE
        while not robot.stopping and time.monotonic() < until and (reader.is_alive() or not lines.empty()):
            with suppress(queue.Empty):
                return lines.get(timeout=0.05)
        return ""

    def read() -> None:
        for line in sys.stdin:
            if means_stop(line, working=True):
                robot.stop()
            lines.put(line)

    reader = threading.Thread(target=read, daemon=True)
    robot.approve = lambda asked: approval_in(typed(f"{in_words(asked)} {APPROVING}"))
    robot.ask = lambda question: outcome_in(typed(f"{question} {JUDGING}"))


def _show(event: Event, bar: tqdm) -> None:
    if isinstance(event, Status):
        bar.set_description_str(" ".join(event.text.split())[-70:])
    elif isinstance(event, Attempted):
        if bar.disable:  # not a terminal, so a log
            print(event, file=sys.stderr)
            return
        bar.total, bar.bar_format = event.limit, "{desc} |{bar:20}| {n}/{total} [{elapsed}]{postfix}"
        bar.set_postfix_str(f"{event.note}, progress {event.progress:.0%}")
        bar.update(event.number - bar.n)
