"""`cell.toml`: a real arm, its cameras and its limits."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StrictBool, model_validator

from tools.errors import BadInput
from tools.input_files import check_file, expanded
from tools.motion.limits import Limits
from tools.toml_files import MAX_BYTES, FileName, Table, read_toml


class ArmEntry(Table):
    address: Annotated[str, Field(pattern=r"^\S+$")]  # there is no default: it must be the arm that is meant
    realtime: StrictBool = True
    driver: Annotated[str, Field(pattern=r"^[\w.]+:\w+$")] | None = None  # module:Class, in place of franky


class CameraEntry(Table):
    realsense: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)] | None = None  # its serial number
    recording: FileName | None = None
    folder: FileName | None = None
    pose: FileName  # the file that `affordant calibrate` writes

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.realsense, self.recording, self.folder].count(None) != 2:
            raise ValueError("give one of realsense, recording and folder")
        return self


class CameraEntries(Table):
    fixed: CameraEntry | None = None
    wrist: CameraEntry | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if not (self.fixed or self.wrist):
            raise ValueError("give [camera.fixed], [camera.wrist] or both")
        return self


class _File(Table):
    arm: ArmEntry
    camera: CameraEntries
    limits: Limits = Limits()


class CellFile:
    def __init__(self, path: str | Path) -> None:
        self.path = expanded(path).resolve()
        check_file(self.path, MAX_BYTES, "cell file")
        try:
            contents = read_toml(self.path, _File)
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from error
        self.arm, self.limits = contents.arm, contents.limits
        self.cameras: dict[str, CameraEntry] = {name: entry for name, entry in contents.camera if entry}

    def beside(self, name: str) -> Path:
        return self.path.parent / expanded(name.replace("\\", "/"))
