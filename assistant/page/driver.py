"""Takes the page's requests to the robot, one tab at a time."""

import html
import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import gradio as gr
from PIL import Image

from assistant.api import Assistant
from assistant.consent import APPROVING, JUDGING, PATIENCE, approval_in, outcome_in
from assistant.language.wording import means_stop
from assistant.remote_model import without_keys
from assistant.toolbox import MAX_REQUEST
from tools.errors import AffordantError
from tools.events import Status
from tools.perception.photos import Photo
from tools.skills.person import Approval

HALTING = 3.0  # s that a request which began with "stop" waits for the last one to end


class Driver:
    def __init__(self, robot: Assistant) -> None:
        self.robot, self._working, self._tab = robot, threading.Lock(), None
        self.finished = 0  # requests
        self.question: Literal["approval", "outcome"] | None = None  # that a real arm is waiting on
        self._answers = queue.SimpleQueue[str]()
        robot.approve, robot.ask = self._approve, self._ask

    @property
    def busy(self) -> bool:
        return self._working.locked()

    def say(self, tab: str | None, text: str, photos: Sequence[Photo] = ()) -> bool:
        """False if the arm is busy with another request."""
        halts = means_stop(text[:MAX_REQUEST], self.busy)
        if halts:
            self.robot.stop()
        elif self.question and text.strip() and not photos:
            return self.answer(tab, text)

        def chat() -> None:
            try:
                self.robot.chat(text, photos)
            finally:  # the history has the picture now, and deleting that must leave no copy
                for upload in (photo for photo in photos if isinstance(photo, str)):
                    Path(upload).unlink(missing_ok=True)

        return self.start(tab, chat, HALTING * halts) if text.strip() or photos else True

    def answer(self, tab: str | None, text: str) -> bool:
        if self.question and tab != self._tab:
            gr.Warning("Only the tab that made the request can answer. Any tab can press Stop.")
            return False
        self._answers.put(text)
        return True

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

    def _approve(self, asked: Approval) -> int:
        return approval_in(self._wait_for("approval", f"{asked.text} {APPROVING}", asked.picture))

    def _ask(self, question: str) -> float | None:
        return outcome_in(self._wait_for("outcome", f"{question} {JUDGING}"))

    def _wait_for(self, kind: Literal["approval", "outcome"], text: str, picture: Image.Image | None = None) -> str:
        """No answer is a no. A click that came before the question answers nothing."""
        conversation, until, self._answers = self.robot.conversation, time.monotonic() + PATIENCE, queue.SimpleQueue()
        self.question, answer = kind, ""
        conversation.say("assistant", text, picture)
        conversation.show(Status("Waiting for your answer"))
        while not (answer or self.robot.stopping) and time.monotonic() < until:
            with suppress(queue.Empty):
                answer = self._answers.get(timeout=0.05)
        self.question = None
        conversation.say("user", without_keys(answer) or "(no answer)")
        conversation.show(Status("Working"))
        return answer

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
        except (AffordantError, OSError) as error:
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
