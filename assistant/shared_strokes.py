"""Spreads the `practise` tool's strokes over this machine's cores."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress

from assistant.runner.assignment import Assignment, WorkerDied
from assistant.runner.fingerprints import code_version
from assistant.runner.local import WorkerProcess, usable_workers
from assistant.runner.values import as_returned_by
from assistant.stroke_double import Stage, set_stage, stroke_on_stage
from tools.cell.job import Job
from tools.cell.practice import Stroked
from tools.geometry.pose import Array
from tools.robot.sim.simulator import Simulator

Waiting = tuple[Array, Future[Stroked | None]]


class SharedStrokes:
    """This process strokes too, so the arm is seen to move, a stop gets through, and nothing waits for a helper."""

    def __init__(self, simulator: Simulator, job: Job, dense: bool, most: int) -> None:
        self._waiting = queue.SimpleQueue[Waiting | None]()
        self._helpers = [WorkerProcess() for _ in range(min(usable_workers(), most) - 1)]
        stage = Stage.of(simulator, job, dense)
        self._threads = [threading.Thread(target=self._help, args=(each, stage), daemon=True) for each in self._helpers]
        for thread in self._threads:
            thread.start()

    def strokes(self, pixels: Sequence[Array], here: Callable[[Array], Stroked]) -> Iterator[Stroked]:
        batch: list[Waiting] = [(pixel, Future()) for pixel in pixels]
        for each in batch:
            self._waiting.put(each)
        for pixel, stroked in batch:
            with suppress(queue.Empty):
                while not stroked.done() and (taken := self._waiting.get_nowait()):
                    taken[1].set_result(here(taken[0]))
            yield stroked.result() or here(pixel)

    def close(self) -> None:
        for helper in self._helpers:
            helper.kill()
            self._waiting.put(None)
        for thread in self._threads:
            thread.join()
        for helper in self._helpers:
            helper.clear_up()

    def _help(self, helper: WorkerProcess, stage: Stage) -> None:
        """A helper that fails hands its stroke back, and takes no more."""
        with suppress(WorkerDied):
            failed = helper.ask(Assignment(set_stage, stage, {}, code_version())).error
            while not failed and (taken := self._waiting.get()):
                stroked = None
                try:
                    answer = helper.ask(Assignment(stroke_on_stage, taken[0], {}, code_version(), tidy=False))
                    if not (failed := answer.error):
                        stroked = as_returned_by(stroke_on_stage, answer.result)
                finally:
                    taken[1].set_result(stroked)
