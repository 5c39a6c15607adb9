"""`affordant doctor`: checks the models, the rendering and a real cell. It sends no motion."""

import json
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from assistant.history import History
from assistant.home import home_folder
from assistant.language.encoder import guesser
from assistant.rig import SimulatedRig
from tools.affordance.memory import Memory
from tools.errors import AffordantError, SetupError
from tools.geometry.pose import log
from tools.motion.kinematics import Kinematics
from tools.perception.eyes import default_eyes
from tools.real.calibration import WORST
from tools.real.cell_file import CellFile
from tools.real.devices import open_arm, open_camera
from tools.real.mounts import read_mount

Check = Callable[[], str]  # says what it found, or raises


def doctor(args: Namespace) -> int:
    cell, rows = CellFile(args.robot) if "robot" in args else None, []
    for name, check in _checks(home_folder(getattr(args, "home", None)), cell):
        try:
            rows.append({"name": name, "ok": True, "detail": check()})
        except (AffordantError, OSError) as error:
            rows.append({"name": name, "ok": False, "detail": str(error)})
        if not args.json:
            print(f"{'ok' if rows[-1]['ok'] else 'FAILED':<7}{name:<19}{rows[-1]['detail']}", flush=True)
    if args.json:
        print(json.dumps(rows, indent=1))
    return int(not all(row["ok"] for row in rows))


def _checks(home: Path, cell: CellFile | None) -> Iterator[tuple[str, Check]]:
    if cell:
        yield "arm", lambda: _arm(cell)
        for name in cell.cameras:
            yield f"{name} camera", partial(_camera, cell, name)
            yield f"{name} calibration", partial(_calibration, cell, name)
    yield from (("home", lambda: _home(home)), ("rendering", _rendering), ("models", _models))


def _arm(cell: CellFile) -> str:
    with closing(open_arm(cell)) as robot:
        state, kinematics, trouble = robot.state(), Kinematics(), getattr(robot, "trouble", None)
    off = np.linalg.inv(kinematics.forward(state.q)) @ state.T_world_hand
    what = cell.limits.crossed(kinematics, None, state.q)
    other_hand = np.linalg.norm(off[:3, 3]) > 0.003 or np.linalg.norm(log(off[:3, :3])) > 0.02
    force, position = np.linalg.norm(state.force), state.T_world_hand[:3, 3].round(3).tolist()
    problems = {
        f"It can't move: {trouble}.": trouble,
        "Its end effector in Desk is not the Franka Hand with its usual fingers.": other_hand,
        f"It feels {force:.0f} N at rest. Set the mass of the hand and its camera in Desk.": force > 8,
        f"It stands where a motion would {what}. Guide it back by hand.": what,
    }
    if found := [text for text, present in problems.items() if present]:
        raise SetupError(" ".join(found))
    return f"at {cell.arm.address}; the hand is at {position}, {1000 * state.width:.0f} mm open"


def _camera(cell: CellFile, name: str) -> str:
    with closing(open_camera(cell, name)) as camera:
        view = camera.frame()
    if view.valid.mean() < 0.3:
        raise SetupError(f"Only {view.valid.mean():.0%} of its pixels have a depth. Is it covered, or too close?")
    size, median = view.depth.shape[::-1], np.median(view.depth[view.valid])
    return f"{size[0]} x {size[1]}; {view.valid.mean():.0%} of the pixels have a depth, of median {median:.2f} m"


def _calibration(cell: CellFile, name: str) -> str:
    mount = read_mount(cell.beside(cell.cameras[name].pose), name)
    if (mount.error_mm or 0) > WORST[0] or (mount.error_deg or 0) > WORST[1]:
        raise SetupError(f"Its error is {mount.error_mm} mm and {mount.error_deg} degrees. Calibrate again.")
    error = "not stated" if mount.error_mm is None else f"{mount.error_mm} mm and {mount.error_deg} degrees"
    return f"the camera is at {mount.pose[:3, 3].round(3).tolist()}; error {error}"


def _home(home: Path) -> str:
    Memory(home), History(home).conversations()
    with tempfile.TemporaryFile(dir=next(each for each in (home, *home.parents) if each.exists())):
        return str(home)


def _rendering() -> str:
    with closing(SimulatedRig("faucet", 0)) as rig:
        return "{} x {}".format(*rig.picture("fixed").size)


def _models() -> str:
    default_eyes(lambda _: None).outliner, guesser()
    return "DINOv2, SAM 2.1 and MiniLM load"
