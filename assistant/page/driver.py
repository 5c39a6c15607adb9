"""Takes the page's requests to the robot, one tab at a time."""

import html
import logging
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from assistant.api import Assistant
from assistant.language.wording import means_stop
from tools.errors import AffordantError
from tools.events import Status
from tools.perception.photos import Photo

HALTING = 3.0  # s that a request which began with "stop" waits for the last one to end


class Driver:
    def __init__(self, robot: Assistant) -> None:
        self.robot, self._working, self._tab = robot, threading.Lock(), None
        self.finished = 0  # requests

    @property
    def busy(self) -> bool:
        return self._working.locked()

    def say(self, tab: str | None, text: str, photos: Sequence[Photo] = ()) -> bool:
        """False if the arm is busy with another request."""
        halts = means_stop(text, self.busy)
        if halts:
            self.robot.stop()

        def chat() -> None:
            try:
                self.robot.chat(text, photos)
            finally:  # the history has the picture now, and deleting that must leave no copy
                for upload in (photo for photo in photos if isinstance(photo, str)):
                    Path(upload).unlink(missing_ok=True)

        return self.start(tab, chat, HALTING * halts) if text.strip() or photos else True

    def call(self, tab: str | None, tool: str, args: dict[str, Any]) -> None:
        self.start(tab, lambda: self.robot.call(tool, **args))

    def start(self, tab: Any, work: Callable[[], object], patience: float = 0) -> bool:
        if not self._working.acquire(timeout=patience or 0.2):
            gr.Warning("The arm is busy. Wait for it, or press Stop.")
            return False
        self._tab = tab
        self.robot.conversation.show(Status("Working"))
        threading.Thread(target=self._run, args=(work,), daemon=True).start()
        return True

    def interrupt(self, work: Callable[[], object]) -> None:
        """For what replaces the scene or the conversation."""
        self.robot.stop()
        with self._working:
            try:
                work()
            except AffordantError as error:
                raise gr.Error(html_safe(error), print_exception=False) from error
            finally:
                self.finished += 1

    def leave(self, tab: str | None) -> None:
        """Nobody is watching what that tab asked for any more."""
        if self.busy and tab == self._tab:
            self.robot.stop()

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
        except AffordantError as error:
            self.robot.conversation.say("assistant", str(error))
        except Exception as error:  # the person must hear that the request has ended, whatever went wrong
            logging.exception("A request failed")
            self.robot.stop()
            told = f"Something went wrong ({type(error).__name__}), and I have stopped. The terminal has the details."
            self.robot.conversation.say("assistant", told)
        finally:
            self.finished += 1
            self._working.release()


def html_safe(text: object) -> str:
    """Gradio takes a message for HTML."""
    return html.escape(str(text), quote=False)
