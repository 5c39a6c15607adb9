"""Workers on a Ray cluster that is already running."""

import logging
import os
import socket
import sys
import tempfile
from concurrent.futures import Future
from contextlib import ExitStack, chdir, redirect_stdout, suppress
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from assistant.runner.assignment import WORKER_ENVIRONMENT, WORKER_MEMORY, Answer, Assignment, WorkerDied, carry_out
from tools.errors import BadInput, SetupError


def check_cluster(address: str) -> None:
    """Ray itself would retry a wrong address for minutes, and take `local` as the wish for a new cluster."""
    if not find_spec("ray"):
        raise BadInput("--cluster needs Ray. In Affordant's folder: pip install '.[cluster]'")
    if address == "auto":
        return
    try:
        socket.create_connection(_host_and_port(address), timeout=5).close()
    except OSError as error:
        raise BadInput(f"No Ray cluster answers at {address}: {error.strerror or error}.") from error


def _host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address:
            return parts.hostname.encode("idna").decode(), parts.port
    raise BadInput(f"A cluster's address is HOST:PORT, such as 10.0.0.5:6379, or auto; not {address!r}.")


class ClusterWorkers:
    def __init__(self, address: str, count: int | None = None) -> None:
        if address != "auto" and _host_and_port(address)[0] in ("127.0.0.1", "localhost", "::1"):
            # Else Ray swaps loopback for the address that would reach a public DNS server.
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        import ray

        self._ray, self._count = ray, count
        self._joined = ExitStack()
        self._joined.enter_context(redirect_stdout(sys.stderr))  # Ray reports a death on stdout, where --json goes
        empty = self._joined.enter_context(tempfile.TemporaryDirectory(prefix="affordant-"))
        self._joined.callback(ray.shutdown)  # the cluster ends our tasks and their workers when we leave
        try:
            with chdir(empty):  # Ray puts the working folder on every worker's import path
                ray.init(
                    address,
                    runtime_env={"env_vars": WORKER_ENVIRONMENT},
                    logging_level=logging.ERROR,
                    log_to_driver=False,
                )
        except (ConnectionError, RuntimeError, ValueError) as error:
            self.close()
            raise BadInput(f"Can't join the Ray cluster at {address}: {' '.join(str(error).split())}") from error
        # The runner retries, in the same way for every kind of worker.
        self._remote = ray.remote(num_cpus=1, memory=WORKER_MEMORY, max_retries=0)(carry_out)

    def room(self) -> int:
        """More than there are cores, so that none waits and an autoscaler sees the demand."""
        return self._count or 2 * int(self._ray.cluster_resources().get("CPU", 0)) + 1

    def submit(self, assignment: Assignment) -> Future[Answer]:
        answer = Future[Answer]()
        reference = self._remote.remote(assignment)

        def hear(done: Future[Any], _keeps_alive: object = reference) -> None:
            if (error := done.exception()) is None:
                answer.set_result(done.result())
            elif isinstance(error, self._ray.exceptions.RayTaskError):  # `carry_out` itself raises nothing
                cause = str(error).strip().splitlines()[-1]
                answer.set_exception(SetupError(f"A node can't run Affordant; is it installed there? {cause}"))
            else:
                answer.set_exception(WorkerDied(type(error).__name__))

        reference.future().add_done_callback(hear)
        return answer

    def close(self) -> None:
        self._joined.close()
