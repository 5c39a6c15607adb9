"""The examples in the manual, and the files that they name."""

import re
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image

from assistant.bench.speed.inputs import Maker
from tests.worlds import SHARED, TAP

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


def blocks(language):
    return [(page.name, code) for page in PAGES for kind, code in _BLOCK.findall(page.read_text()) if kind == language]


def commands():
    """Each line of an `sh` block, and each of ours in the text that has arguments and no PLACEHOLDER."""
    fenced = [re.sub(r"\s+#.*", "", line) for _, code in blocks("sh") for line in code.splitlines()]
    prose = "".join(_BLOCK.sub("", page.read_text()) for page in PAGES)
    return list(dict.fromkeys([*fenced, *re.findall(r"`((?:affordant|python) [^`\s]+ [^`A-Z]+)`", prose)]))


def write_readers_files(folder):
    """What a reader would have of their own, from the default kitchen."""
    (folder.parent / "shared").mkdir()
    (folder.parent / "shared" / "data").symlink_to(SHARED)
    made = Maker(0).inputs(folder, attempts=0, conversations=0, rows=200, pixels=1)
    Image.open(made.colour).save(folder / "before.jpg", quality=90)
    if SHARED.is_dir():  # a rendering is no photo to the detector
        bowl = Image.open(SHARED / "rgbd" / "ycb_tables" / "000003-color.png")
        pillow_heif.from_pillow(bowl).save(folder / "photo.heic", quality=90)
    lift = np.linspace(0, 5, 50)  # cm
    np.save(folder / "tip.npy", np.c_[lift / 3, 0 * lift, 0 * lift, lift, np.tile((1, 0, 0, 0), (50, 1))])
    (folder / "my_tap.xml").write_text(TAP.format(joint="").replace("lever", "handle"))
    (folder / "my_tap.toml").write_text(dict(blocks("toml"))["scenes.md"])
    (folder / "my_mug.toml").write_text('[[object]]\nmodel = "mug"\npos = [0.5, 0, 0]')
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder.parent / "my_package").mkdir()
    (folder.parent / "my_package" / "arms.py").write_text(
        "from tests.outside_arm import SceneArm\n\n"
        "def MyArm(address, **options):\n    return SceneArm('faucet', **options)\n"
    )
