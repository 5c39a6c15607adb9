"""Opens the arm and the cameras that a cell file names."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Protocol

import numpy as np

from tools.errors import BadInput, SetupError, Stopped
from tools.geometry.camera import Observation
from tools.geometry.pose import Array
from tools.perception.frames import cleaned, read_in_camera
from tools.perception.photos import read_photo
from tools.real.cell_file import CellFile
from tools.real.mounts import read_mount
from tools.robot import panda
from tools.robot.interface import CameraName, Robot

CALIBRATION_ERROR = 0.025  # m: 5 mm and 1 degree, at 1.1 m


class Camera(Protocol):
    def frame(self) -> Observation:
        """In the camera's own frame. From any thread."""
        ...

    def close(self) -> None: ...


class FrameFolder:
    """Its last pair of NAME-color and NAME-depth by name, which another program may keep renewing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.frame()

    def frame(self) -> Observation:
        files = sorted(self._folder.glob("*"))
        depths = {each.stem.replace("depth", ""): each for each in files if "depth" in each.stem}
        colours = {
            each.stem.replace(word, ""): each
            for each in files
            for word in ("color", "colour", "rgb")
            if word in each.stem
        }
        lens = next((each for each in files if each.stem in ("camera", "intrinsics", "camera_info")), None)
        if not (lens and (both := sorted(depths.keys() & colours.keys(), key=lambda name: (len(name), name)))):
            raise BadInput(f"{self._folder} needs camera.json, and frames such as 1-color.png and 1-depth.png.")
        return read_in_camera(read_photo(colours[both[-1]]), depths[both[-1]], lens)

    def close(self) -> None:
        """Nothing is open."""


def open_arm(cell: CellFile) -> Robot:
    module, _, name = (cell.arm.driver or "tools.robot.franka:Franka").partition(":")
    try:
        driver = getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        hint = "" if cell.arm.driver else " Install what a real arm needs: pip install '.[franka]'."
        raise SetupError(f"Can't load the arm's driver: {error}.{hint}") from error
    return driver(address=cell.arm.address, force=cell.limits.force, realtime=cell.arm.realtime)


def open_camera(cell: CellFile, name: str) -> Camera:
    from tools.robot.realsense import RealSense

    if not (entry := cell.cameras.get(name)):
        raise BadInput(f"{cell.path.name} has no [camera.{name}].")
    if entry.folder is not None:
        return FrameFolder(cell.beside(entry.folder))
    return RealSense(entry.realsense or cell.beside(str(entry.recording)))


class RealCameras:
    """With no fixed camera, the wrist's takes its place, from a posture that overlooks the table."""

    calibration_error = CALIBRATION_ERROR

    def __init__(self, cell: CellFile, robot: Robot) -> None:
        self._robot, self._cameras = robot, dict[str, Camera]()
        self._mounts = {name: read_mount(cell.beside(entry.pose), name).pose for name, entry in cell.cameras.items()}
        self.T_hand_camera: Array | None = self._mounts.get("wrist")
        self.home = panda.HOME if "fixed" in self._mounts else panda.LOOKOUT
        try:
            for name in cell.cameras:
                self._cameras[name] = open_camera(cell, name)
        except BaseException:
            self.close()
            raise

    def observe(self, camera: CameraName = "fixed") -> Observation:
        name = self._standing_in_for(camera)
        try:
            seen = cleaned(self._cameras[name].frame())
        except (BadInput, SetupError) as error:  # the arm may have moved, and that must still be told
            raise Stopped(f"the {name} camera failed ({str(error).rstrip('.')})") from error
        mount = self._mounts[name]
        return replace(seen, T_world_camera=self._robot.state().T_world_hand @ mount if name == "wrist" else mount)

    def colour(self, camera: str) -> np.ndarray:
        return self._cameras[self._standing_in_for(camera)].frame().colour

    def close(self) -> None:
        for camera in self._cameras.values():
            camera.close()

    def _standing_in_for(self, camera: str) -> str:
        return camera if camera in self._cameras else next(iter(self._cameras))
