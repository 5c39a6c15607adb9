"""The file that says where a camera is."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tools.errors import BadInput
from tools.geometry.pose import Array
from tools.input_files import check_file
from tools.perception.camera_files import MAX_BYTES

_Entry = Annotated[float, Field(ge=-1e6, le=1e6)]
_Row = tuple[_Entry, _Entry, _Entry, _Entry]


class Mount(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal[1] = 1
    camera: Literal["fixed", "wrist"]
    matrix: tuple[_Row, _Row, _Row, _Row]  # T_world_camera, or of the wrist's T_hand_camera
    error_mm: float | None = None
    error_deg: float | None = None
    error_px: float | None = None
    views: int | None = None

    @property
    def pose(self) -> Array:
        return np.array(self.matrix)


def read_mount(path: Path, camera: str) -> Mount:
    again = f"Run `affordant calibrate --camera {camera}`."
    try:
        check_file(path, MAX_BYTES, "camera's pose")
        mount = Mount.model_validate_json(path.read_text("utf-8-sig"))
    except BadInput as error:
        raise BadInput(f"{error} {again}") from error
    except (OSError, UnicodeDecodeError) as error:
        raise BadInput(f"Can't read the camera's pose {path}: {error}. {again}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        cause = " ".join([*map(str, problem["loc"][:1]), problem["msg"]])
        raise BadInput(f"{path} is no camera's pose: {cause}. {again}") from error
    rotation, far = mount.pose[:3, :3], np.linalg.norm(mount.pose[:3, 3]) > (0.4 if camera == "wrist" else 4)
    rigid = np.allclose(rotation @ rotation.T, np.eye(3), atol=2e-3) and np.linalg.det(rotation) > 0
    if mount.camera != camera or far or not rigid or mount.matrix[3] != (0, 0, 0, 1):
        raise BadInput(f"{path} is no rigid pose, in metres, of a {camera} camera. {again}")
    return mount
