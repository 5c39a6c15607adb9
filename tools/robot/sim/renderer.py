"""The simulator's side of the rendering process."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import mujoco
import numpy as np

from tools.errors import SetupError


class Renderer:
    """Draws a model's cameras, for any thread. The process starts on first use and ends with its parent."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None

    def render(
        self, camera: str, qpos: np.ndarray, rgba: np.ndarray, as_ids: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Colour (h, w, 3) and depth (h, w) in metres. With `as_ids`, each pixel's geom (or -1) in place of colour."""
        with self._lock:
            requests = [*([] if self._process else [self._model]), (camera, qpos, rgba, as_ids)]
            process = self._process or self._start()
            assert process.stdin and process.stdout
            try:
                for request in requests:
                    pickle.dump(request, process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                process.wait()
                self._log.seek(0)
                log = self._log.read().decode(errors="replace")
                self.close()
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
        headless = {"MUJOCO_GL": "egl"} if sys.platform == "linux" else {}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("render_worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=headless | dict(os.environ),
        )
        return self._process


def _explain(log: str) -> str:
    if "OSMesa" in log or "osmesa" in log:
        return "Rendering needs the system library libOSMesa (Debian and Ubuntu: apt install libosmesa6)."
    if "EGL" in log or "egl" in log:
        return "Rendering needs the system library libEGL (Debian and Ubuntu: apt install libegl1 libgl1 libegl-mesa0)."
    return f"The rendering process ended: {log.strip().splitlines()[-1] if log.strip() else 'it was killed'}."
