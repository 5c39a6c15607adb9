"""Hands tasks to workers, and keeps each result as it comes."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from assistant.runner.assignment import Answer, Assignment, WorkerDied, Workers
from assistant.runner.cluster import ClusterWorkers, check_cluster
from assistant.runner.fingerprints import code_version, digest, scene_digest, work_digest
from assistant.runner.journal import Journal, kept_until_done
from assistant.runner.local import LocalWorkers
from assistant.runner.parcel import Parcel
from assistant.runner.values import as_returned_by, plain, swapped, with_strings
from tools.errors import BadInput, SetupError

Task = TypeVar("Task")
Done = TypeVar("Done")
MOST_DEATHS = 3  # of workers on one task


@dataclass(frozen=True)
class Finished:
    """For the table of trials. The task and its result are JSON values."""

    group: str
    task: Any
    result: Any


@dataclass(frozen=True)
class _Entry:
    key: str  # in the journal
    task: Any  # with tokens
    paths: dict[str, str]  # of its scene files, by token


class Runner:
    """`workers` caps the tasks that run at once. The workers start on first use, and stay until `close`."""

    def __init__(self, workers: int | None = None, cluster: str | None = None, journal: Journal | None = None) -> None:
        if workers is not None and workers < 1:
            raise BadInput(f"The workers must number 1 or more, not {workers}.")
        if cluster is not None:
            check_cluster(cluster)
        self.workers, self.cluster, self._journal = workers, cluster, journal or Journal()
        self.finished: list[Finished] = []
        self._started: Workers | None = None
        self._asked = Counter[str]()

    def map(
        self, work: Callable[[Task], Done], tasks: Sequence[Task], label: str, groups: Sequence[str] = ()
    ) -> list[Done]:
        """`work` is a module's function with a declared result. `groups` name each task's row in the report."""
        entries, kept = self._entries(work, tasks), self._journal.results
        self._journal.wanted.update(entry.key for entry in entries)
        waiting = [entry for entry in entries if entry.key not in kept]
        if resumed := len(entries) - len(waiting):
            print(f"{label}: resuming, with {resumed} of {len(entries)} trials done.", file=sys.stderr)
        with tqdm(desc=label, total=len(entries), initial=resumed, disable=None, leave=False) as bar:
            for _ in self._run(work, waiting):
                bar.update()
        results = [swapped(kept[entry.key], entry.paths) for entry in entries]
        self.finished += map(Finished, groups or [label] * len(tasks), map(plain, tasks), results)
        return [as_returned_by(work, result) for result in results]

    def close(self) -> None:
        started, self._started = self._started, None
        if started:
            started.close()

    def _entries(self, work: Callable[..., Any], tasks: Sequence[Any]) -> list[_Entry]:
        entries, of_work, of_scene = [], work_digest(work), cache(scene_digest)
        for task in tasks:
            paths: dict[str, str] = {}

            def token_for(text: str, paths: dict[str, str] = paths) -> str:
                if not (text.lower().endswith(".toml") and Path(text).is_file()):
                    return text
                paths[token := f"scene:{of_scene(text)}"] = text
                return token

            tokened = with_strings(task, token_for)
            self._asked[key := digest(of_work, tokened)] += 1  # a task that is listed twice runs twice
            entries.append(_Entry(f"{key}-{self._asked[key]}", tokened, paths))
        return entries

    def _run(self, work: Callable[..., Any], entries: Sequence[_Entry]) -> Iterator[None]:
        """Yields after each result is in the journal."""
        waiting, running, deaths = deque(entries), dict[Future[Answer], _Entry](), Counter[str]()
        while waiting or running:
            workers = self._workers()
            for _ in range(min(len(waiting), workers.room() - len(running))):
                entry = waiting.popleft()
                scenes = {token: Parcel.of(path) for token, path in entry.paths.items()}
                running[workers.submit(Assignment(work, entry.task, scenes, code_version()))] = entry
            failure: Exception | None = None
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                entry = running.pop(future)
                try:
                    answer = future.result()
                except WorkerDied as death:
                    deaths[entry.key] += 1
                    if deaths[entry.key] < MOST_DEATHS:
                        tqdm.write(f"A worker died ({death}); its trial runs again.", sys.stderr)
                        waiting.appendleft(entry)
                        continue
                    task = f"{swapped(entry.task, entry.paths)!r:.200}"
                    answer = Answer(error=SetupError(f"{MOST_DEATHS} workers died ({death}) on the trial {task}."))
                if answer.error:
                    failure = answer.error
                else:
                    self._journal.add(entry.key, answer.result)
                    yield
            if failure:
                raise failure

    def _workers(self) -> Workers:
        if not self._started:
            self._started = ClusterWorkers(self.cluster, self.workers) if self.cluster else LocalWorkers(self.workers)
        return self._started


_current = ContextVar[Runner]("runner")


@contextmanager
def running(journal: Path, workers: int | None = None, cluster: str | None = None) -> Iterator[Runner]:
    """Inside, `in_parallel` uses these workers, and resumes from the journal."""
    with kept_until_done(journal) as kept, closing(Runner(workers, cluster, kept)) as runner:
        token = _current.set(runner)
        try:
            yield runner
        except KeyboardInterrupt:
            done = len(kept.wanted & kept.results.keys())
            print(f"Interrupted. The same command resumes, with {done} trials done.", file=sys.stderr)
            raise
        finally:
            _current.reset(token)


def current_runner() -> Runner:
    return _current.get(None) or Runner()


def in_parallel(
    work: Callable[[Task], Done], tasks: Sequence[Task], label: str, groups: Sequence[str] = ()
) -> list[Done]:
    """The results in the order of the tasks. The workers end with it, so that what is timed next has the machine."""
    with closing(current_runner()) as runner:
        return runner.map(work, tasks, label, groups)


def record(group: str, results: Sequence[Any]) -> None:
    """Adds trials that ran in this process to the table."""
    current_runner().finished += [Finished(group, None, plain(result)) for result in results]
