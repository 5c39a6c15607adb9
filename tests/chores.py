"""Quick trial functions for the runner's tests. Workers import this, so it imports little."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from tools.errors import UnknownName
from tools.robot.sim.scene_file import load_scene


@dataclass(frozen=True)
class Chore:
    seed: int
    log: str  # a folder: each start leaves a line in a file named for the seed
    trouble: str = ""
    scene: str = "faucet"


@dataclass(frozen=True)
class Drawn:
    chore: Chore
    draws: tuple[float, float]
    geoms: int


def draw(chore: Chore) -> Drawn:
    """Trouble comes at the first start only, unless it is `always`."""
    with Path(chore.log, str(chore.seed)).open("a") as file:
        first = file.tell() == 0
        file.write(f"{os.getpid()} {os.getppid()}\n")
    if chore.trouble == "always dies" or (first and chore.trouble == "dies"):
        os.kill(os.getpid(), signal.SIGKILL)
    if first and chore.trouble == "refuses":
        raise UnknownName("chore", chore.seed, ["none"])
    if first and chore.trouble == "hangs":
        time.sleep(600)
    geoms = len(load_scene(chore.scene, 0).objects[0].spec.geoms)
    return Drawn(chore, (np.random.default_rng(chore.seed).random(), np.inf), geoms)


def starts(log: Path, seed: int) -> list[tuple[int, ...]]:
    """The process and its parent, for each start."""
    path = log / str(seed)
    return [tuple(map(int, line.split())) for line in path.read_text().splitlines()] if path.exists() else []


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
