"""Workers on this machine."""

import os
import pickle
import queue
import site
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from assistant.runner.assignment import WORKER_ENVIRONMENT, WORKER_MEMORY, Answer, Assignment, WorkerDied
from assistant.runner.fingerprints import ROOT
from tools.errors import BadInput

CGROUP = Path("/sys/fs/cgroup")


def usable_workers() -> int:
    """One for each core that this process may use, as far as free memory goes. A container's limits count too."""
    if chosen := os.environ.get("AFFORDANT_WORKERS"):
        if not (chosen.isdecimal() and int(chosen)):
            raise BadInput(f"AFFORDANT_WORKERS must be a whole number from 1 up, not {chosen!r}.")
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = [cores, psutil.virtual_memory().available // WORKER_MEMORY]
    with suppress(OSError, ValueError):  # no such file, or the word "max"
        quota, period = map(int, (CGROUP / "cpu.max").read_text().split())
        limits.append(-(-quota // period))
    with suppress(OSError, ValueError):
        limits.append(int((CGROUP / "memory.max").read_text()) // WORKER_MEMORY - 1)  # one share is our own
    return max(1, min(limits))


class LocalWorkers:
    """Unlike a multiprocessing pool's, they never import the caller's script, and one's death spares the others."""

    def __init__(self, count: int | None = None) -> None:
        self._count = count or usable_workers()
        self._threads = ThreadPoolExecutor(self._count, "worker")
        self._idle, self._started = queue.SimpleQueue[WorkerProcess](), list[WorkerProcess]()

    def room(self) -> int:
        return self._count

    def submit(self, assignment: Assignment) -> Future[Answer]:
        if self._idle.empty():
            self._started.append(process := WorkerProcess())
        else:
            process = self._idle.get()
        return self._threads.submit(self._run, process, assignment)

    def close(self) -> None:
        for process in self._started:
            process.kill()
        self._threads.shutdown()
        for process in self._started:
            process.clear_up()

    def _run(self, process: "WorkerProcess", assignment: Assignment) -> Answer:
        answer = process.ask(assignment)
        self._idle.put(process)
        return answer


class WorkerProcess:
    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="affordant-", ignore_cleanup_errors=True)
        checkout = [] if str(ROOT) in site.getsitepackages() else [str(ROOT)]
        path = os.pathsep.join(filter(None, [*checkout, os.environ.get("PYTHONPATH")]))
        self._process = subprocess.Popen(
            [sys.executable, "-m", "assistant.runner.worker", self._scratch.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | WORKER_ENVIRONMENT | {"PYTHONPATH": path, "TMPDIR": self._scratch.name},
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )

    def ask(self, assignment: Assignment) -> Answer:
        assert self._process.stdin and self._process.stdout
        try:
            # Wrapped, so that the worker's listener reads it without importing anything.
            pickle.dump(pickle.dumps(assignment), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._process.kill()
            raise WorkerDied(f"exit status {self._process.wait()}") from error

    def kill(self) -> None:
        self._process.kill()

    def clear_up(self) -> None:
        with suppress(OSError):
            self._process.communicate()
        self._scratch.cleanup()
