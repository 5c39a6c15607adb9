"""How soon the command answers, and the page can be used."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from assistant.bench.browser import AFFORDANT, PAGE, blank_page, serving
from assistant.bench.figures import Figure, at_most
from assistant.bench.meters import timed

PAGE_START = "start to a usable page, over a bare Gradio chat"
BARE_CHAT = """import signal, gradio
signal.signal(signal.SIGINT, signal.SIG_DFL)
gradio.ChatInterface(lambda text, history: text, analytics_enabled=False).launch()"""


def command_start(rounds: int) -> list[Figure]:
    commands = ((sys.executable, "-P", "-c", "import numpy"), (*AFFORDANT, "--help"), (*AFFORDANT, "ask", "--no-such"))
    seconds = [
        [timed(partial(subprocess.run, each, capture_output=True))[0] for each in commands] for _ in range(rounds)
    ]
    numpy, helped, refused = np.median(seconds, axis=0)
    return [
        at_most("affordant --help, over importing NumPy", helped / numpy, 2),
        at_most("a usage error, over importing NumPy", refused / numpy, 2),
    ]


def page_start(seeds: Sequence[int]) -> list[Figure]:
    """The two take turns, each in a new browser."""
    with tempfile.TemporaryDirectory() as home:
        pairs = [
            ((sys.executable, "-uP", "-c", BARE_CHAT), (*PAGE, "--home", home, "--seed", str(seed))) for seed in seeds
        ]
        bare, ours = np.median([list(map(_until_usable, pair)) for pair in pairs], axis=0)
    return [
        Figure("seconds from the command to a usable page", round(ours, 2), runs=len(seeds)),
        at_most(PAGE_START, ours / bare, 1.5),
    ]


def _until_usable(command: Sequence[str]) -> float:
    with blank_page() as page:
        began = time.perf_counter()
        with serving(command, page):
            page.get_by_role("textbox").first.fill("hello")
            return time.perf_counter() - began
