"""Errors whose message can be shown as it is, to a person or a language model."""

from collections.abc import Iterable

_LONGEST = 1000  # characters of a message


class AffordantError(Exception):
    """The root of every error that Affordant raises on purpose."""


class BadInput(AffordantError, ValueError):
    """A name, value or file that the user has to change. The message is one line, whatever it quotes."""

    def __init__(self, message: str) -> None:
        line = "".join(letter if letter.isprintable() else " " for letter in message[:_LONGEST])
        super().__init__(line if len(message) <= _LONGEST else f"{line[:-200]} ... {' '.join(message[-190:].split())}")


class UnknownName(BadInput):
    def __init__(self, kind: str, name: object, valid: Iterable[str]) -> None:
        super().__init__(f"Unknown {kind} {name!r}. Choose from: {', '.join(valid)}.")


class SetupError(AffordantError):
    """This machine lacks a library, a model or a connection."""


class GaveUp(AffordantError):
    """An action can't go on. The message is a clause that gives the reason."""


class Stopped(AffordantError):
    """The arm has halted, and stays so until the next request. The message is a clause that gives the reason."""

    def __init__(self, reason: str | None = None) -> None:
        super().__init__(reason or "I was told to stop")
        self.reason = reason
