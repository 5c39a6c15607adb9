"""Starts the page as a user would, and opens it in Chromium. It needs Playwright, from the extra `dev`."""

import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.sync_api import Page

AFFORDANT = (sys.executable, "-P", "-m", "assistant")
PAGE = (*AFFORDANT, "--no-browser", "--port", "0")


@contextmanager
def blank_page() -> Iterator["Page"]:
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1360, "height": 860})
        page.set_default_timeout(120_000)
        yield page


@contextmanager
def serving(command: Sequence[str], page: "Page") -> Iterator[subprocess.Popen[str]]:
    """Opens the first address that the command prints."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(next(word for line in server.stdout or () for word in line.split() if word.startswith("http")))
            yield server
        finally:
            server.send_signal(signal.SIGINT)


@contextmanager
def running_page(*options: str) -> Iterator[tuple["Page", subprocess.Popen[str]]]:
    with blank_page() as page, serving([*PAGE, *options], page) as server:
        yield page, server


def say(page: "Page", text: str) -> None:
    page.get_by_label("Request").fill(text)
    page.get_by_label("Request").press("Enter")


def why_no_browser() -> str | None:
    try:
        from playwright.sync_api import Error
    except ImportError:
        return "Playwright is not installed"
    try:
        with blank_page():
            return None
    except Error:
        return "Chromium does not start"
