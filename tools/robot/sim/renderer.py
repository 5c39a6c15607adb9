"""The simulator's side of the rendering process."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import mujoco
import numpy as np

from tools.errors import SetupError, Stopped


class _Killed(Exception):
    """The process ended by a signal."""


class Renderer:
    """Draws a model's cameras, for any thread. The process starts on first use and ends with its parent."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._environment = {"MUJOCO_GL": "egl"} if sys.platform == "linux" else {}

    def render(
        self, camera: str, qpos: np.ndarray, rgba: np.ndarray, as_ids: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Colour (h, w, 3) and depth (h, w) in metres. With `as_ids`, each pixel's geom (or -1) in place of colour."""
        request = camera, qpos, rgba, as_ids
        with contextlib.suppress(_Killed):
            return self._ask(request)
        # It held no state, so another can take over. On a full disk, it is Mesa's cache that kills it, by SIGBUS.
        self._environment["MESA_SHADER_CACHE_DISABLE"] = "true"
        try:
            return self._ask(request)
        except _Killed as killed:
            raise Stopped(f"the simulator's rendering process ended twice running ({killed})") from killed

    def _ask(self, request: tuple[object, ...]) -> tuple[np.ndarray, np.ndarray]:
        with self._lock:
            messages = [*([] if self._process else [self._model]), request]
            process = self._process or self._start()
            assert process.stdin and process.stdout
            try:
                for message in messages:
                    pickle.dump(message, process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                process.wait()
                self._log.seek(0)
                log = self._log.read().decode(errors="replace")
                self.close()
                if process.returncode < 0:
                    raise _Killed(signal.strsignal(-process.returncode)) from error
                raise SetupError(_explain(log)) from error
            except KeyboardInterrupt:
                self.close()  # its unread answer would be taken for the next request's
                raise

    def close(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
                with contextlib.suppress(OSError):
                    self._process.communicate()
                self._log.close()
                self._process = None

    def _start(self) -> subprocess.Popen[bytes]:
        try:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        except OSError as error:
            raise SetupError(
                f"Can't write a temporary file: {error.strerror}. Free some space, or set TMPDIR."
            ) from error
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("render_worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=self._environment | dict(os.environ),
        )
        return self._process


def _explain(log: str) -> str:
    if "OSMesa" in log or "osmesa" in log:
        return "Rendering needs the system library libOSMesa (Debian and Ubuntu: apt install libosmesa6)."
    if "EGL" in log or "egl" in log:
        return "Rendering needs the system library libEGL (Debian and Ubuntu: apt install libegl1 libgl1 libegl-mesa0)."
    return f"The rendering process ended: {log.strip().splitlines()[-1] if log.strip() else 'it was killed'}."
