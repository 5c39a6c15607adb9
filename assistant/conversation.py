"""The end of one conversation, kept in memory for the page and the model. All of it is in the history."""

import io
import json
import threading
from collections import deque
from dataclasses import asdict
from typing import Literal
from uuid import uuid4

from PIL import Image, ImageOps

from assistant.history import Entry, History, Record, Turn
from tools.database import UnusableFile
from tools.events import Attempted, Event, Picture, Status, Writing

ENTRIES_KEPT, TURNS_KEPT = 200, 30
LARGEST = 1280  # px a side
CUT_SHORT = "This request has no reply: it was cut short, or is still running elsewhere. The arm may have moved."


class Conversation:
    """With a `key`, it takes up one that was saved."""

    def __init__(self, history: History, key: str | None = None) -> None:
        self._history, self.key = history, key or uuid4().hex[:12]
        entries, turns = history.end_of(key, ENTRIES_KEPT, TURNS_KEPT) if key else ([], [])
        self._entries, self.turns = deque(entries, ENTRIES_KEPT), deque(turns, TURNS_KEPT)
        self._unsaved: tuple[deque[Entry], deque[Turn], deque[Record]] = (
            deque(maxlen=ENTRIES_KEPT),
            deque(maxlen=TURNS_KEPT),
            deque(maxlen=TURNS_KEPT),
        )
        self._lock = threading.RLock()
        self._attempts: list[dict[str, object]] = []
        self._log: Entry | None = None
        self.status = self.draft = ""
        self.version = 0  # grows with every change
        if entries and (entries[-1].role, entries[-1].kind) != ("assistant", "text"):
            self.say("assistant", CUT_SHORT)

    def entries(self) -> list[Entry]:
        with self._lock:
            return list(self._entries)

    def say(self, role: Literal["user", "assistant"], text: str, picture: Image.Image | None = None) -> None:
        if picture:
            small = ImageOps.contain(picture, (LARGEST, LARGEST)) if max(picture.size) > LARGEST else picture
            small.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=85)
        self._add(Entry(role, "picture", text, jpeg.getvalue()) if picture else Entry(role, "text", text))

    def show(self, event: Event) -> None:
        match event:
            case Writing(text):
                self.draft = text
            case Status(text):
                self.status, self.draft = text, ""
            case Picture(_, caption, image):
                self.say("assistant", caption, image)
            case Attempted():
                if not self._log or event.number <= int(str(self._attempts[-1]["number"])) - 1 or event.number == 1:
                    self._log, self._attempts = Entry("assistant", "attempts", "[]"), []
                    self._add(self._log)
                self._attempts.append(asdict(event))
                self._log.text = json.dumps(self._attempts)
        self.version += 1

    def remember(self, turn: Turn) -> None:
        self.turns.append(turn)
        self._unsaved[1].append(turn)

    def keep(self, record: Record) -> None:
        self._unsaved[2].append(record)

    def save(self) -> str | None:
        """Returns why it could not, as that must not hide what the arm did. The next save tries again."""
        with self._lock:
            self._log, self.draft = None, ""
            try:
                if any(self._unsaved):
                    self._history.append(self.key, *self._unsaved)
            except UnusableFile as error:
                return str(error)
            for each in self._unsaved:
                each.clear()
        return None

    def _add(self, entry: Entry) -> None:
        with self._lock:
            self._entries.append(entry)
            self._unsaved[0].append(entry)
            self.draft, self.version = "", self.version + 1
