"""The conversation as the page shows it. There is one arm, so every tab shows the same one."""

import threading
from collections import deque
from dataclasses import dataclass

from PIL import Image

from tools.events import Attempted, Event, Picture, Status

ENTRIES_KEPT, ATTEMPTS_SHOWN = 200, 6
IDLE = "Ready"


@dataclass(eq=False)
class Entry:
    role: str
    content: str | Image.Image


class Transcript:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self.version = 0
        self.clear()

    def clear(self) -> None:
        self._entries: deque[Entry] = deque(maxlen=ENTRIES_KEPT)
        self._log: Entry | None = None
        self.set_status(IDLE)

    def entries(self) -> list[Entry]:
        with self._changed:
            return list(self._entries)

    def add(self, role: str, content: str | Image.Image) -> None:
        with self._changed:
            self._entries.append(Entry(role, content))
            self._log = None
            self._touch()

    def set_status(self, text: str) -> None:
        self.status = text
        self._touch()

    def show(self, event: Event) -> None:
        match event:
            case Status(text):
                self.set_status(text)
            case Picture(_, caption, image):
                self.add("assistant", caption)
                self.add("assistant", image)
            case Attempted() if self._log and event.number > 1:
                self._log.content = "\n".join([*str(self._log.content).splitlines(), str(event)][-ATTEMPTS_SHOWN:])
                self._touch()
            case Attempted():
                self.add("assistant", str(event))
                self._log = self._entries[-1]

    def wait_past(self, version: int, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.version != version, timeout)

    def _touch(self) -> None:
        with self._changed:
            self.version += 1
            self._changed.notify_all()
