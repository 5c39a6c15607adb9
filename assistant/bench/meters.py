"""Measures time and memory."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import psutil

Done = TypeVar("Done")


def timed(work: Callable[[], Done]) -> tuple[float, Done]:
    began, result = time.perf_counter(), work()
    return time.perf_counter() - began, result


def resident(pid: int | None = None) -> float:
    """MB in a process and all its children, such as the renderer."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for each in [process := psutil.Process(pid), *process.children(recursive=True)]:
            total += each.memory_info().rss
    return total / 1e6


@contextmanager
def watching(pid: int | None = None) -> Iterator[list[float]]:
    """Yields a list that fills with readings of `resident`."""
    readings, done = [resident(pid)], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            readings.append(resident(pid))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield readings
    finally:
        done.set()
