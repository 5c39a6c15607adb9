"""Starts the page as a user would, and opens it in Chromium."""

import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright


@contextmanager
def running_page(*options: str) -> Iterator[tuple[Page, subprocess.Popen[str]]]:
    command = [str(Path(sys.executable).with_name("affordant")), "--no-browser", "--port", "0", *options]
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            assert server.stdout
            url = next(word for word in server.stdout.readline().split() if word.startswith("http"))
            page = playwright.chromium.launch(executable_path=chromium).new_page(
                viewport={"width": 1360, "height": 860}
            )
            page.set_default_timeout(120_000)
            page.goto(url)
            yield page, server
        finally:
            server.send_signal(signal.SIGINT)


def say(page: Page, text: str) -> None:
    page.get_by_label("Request").fill(text)
    page.get_by_label("Request").press("Enter")
