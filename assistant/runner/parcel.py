"""A scene file that travels with its task, to a node that may not have it."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from assistant.bench.variations import write_scene


@dataclass(frozen=True)
class Parcel:
    scene: Path
    files: dict[Path, bytes]  # the scene and its models, but not the meshes and includes that those refer to

    @classmethod
    def of(cls, scene: str) -> Self:
        path = Path(scene).absolute()
        models = [_model(path, entry) for entry in _contents(path.read_bytes()).get("object", ())]
        return cls(path, {file: file.read_bytes() for file in (path, *models) if file.is_file()})

    def unpack(self, folder: Path) -> Path:
        """The scene's path on this node. A file that is here already stays where it is, beside its meshes."""
        missing = {path for path, sent in self.files.items() if not path.is_file() or path.read_bytes() != sent}
        if not missing:
            return self.scene
        contents = _contents(self.files[self.scene])
        folder.mkdir()
        for i, entry in enumerate(contents["object"]):
            if (model := _model(self.scene, entry)) in missing:
                (copy := folder / str(i) / model.name).parent.mkdir()
                copy.write_bytes(self.files[model])
                entry["model"] = str(copy)
            elif model in self.files:
                entry["model"] = str(model)
        return write_scene(folder / self.scene.name, contents)


def _contents(scene: bytes) -> dict:
    return tomllib.loads(scene.decode("utf-8-sig"))


def _model(scene: Path, entry: dict) -> Path:
    return scene.parent / Path(entry["model"].replace("\\", "/")).expanduser()
