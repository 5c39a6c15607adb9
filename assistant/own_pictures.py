"""`locate` and `propose` on someone's own pictures. No simulator runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from assistant.home import home_folder
from tools.affordance.memory import Memory
from tools.cell.pictures import contacts_picture, mask_picture
from tools.errors import BadInput
from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask
from tools.perception.eyes import check_finder, default_eyes
from tools.perception.frames import LARGEST, Depth, read_frame
from tools.perception.photos import Photo, read_photo
from tools.perception.real_eyes import find_in_frame, without_depth
from tools.perception.sighting import Box, Sighting, box_of, check_click
from tools.vocabulary import known_action, plain, split_name

Announce = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Located:
    name: str
    score: float
    mask: Mask  # (h, w) of the upright picture
    box: Box
    position: Array | None  # (3,) m in the camera's frame, if there is depth
    picture: Image.Image


@dataclass(frozen=True, eq=False)
class Contact:
    T_camera_contact: Array  # z along the approach, and the fingers close along y. On a lip, x points outward
    width: float | None  # m to open the fingers
    score: float
    moves: list[Array]  # directions in the camera's frame in which the part is likely to give
    report: Callable[[bool], None]  # whether it worked; later proposals learn from that


@dataclass(frozen=True, eq=False)
class Proposal:
    located: Located
    contacts: list[Contact]  # the best first
    picture: Image.Image


def locate(
    name: str,
    image: Photo,
    depth: Depth | None = None,
    camera: str | Path | None = None,
    click: Sequence[float] | None = None,
    finder: str = "auto",
    announce: Announce = lambda text: None,
) -> Located | None:
    """With a `click` (u, v), whatever is there is taken for it."""
    found = _find(name, image, depth, camera, click, finder, announce)
    return found[0] if found else None


def propose(
    name: str,
    action: str,
    image: Photo,
    depth: Depth,
    camera: str | Path,
    click: Sequence[float] | None = None,
    finder: str = "auto",
    home: str | Path | None = None,
    announce: Announce = lambda text: None,
) -> Proposal | None:
    """None if the object is not found."""
    from tools.cell import proposing  # `locate` need not wait for the arm's model

    action, memory = known_action(split_name(name)[0], action), Memory(home_folder(home))
    if not (found := _find(name, image, depth, camera, click, finder, announce, to_operate=True)):
        return None
    located, view, sighting = found
    candidates = proposing.propose(view, sighting.mask, sighting.name, action, memory)
    T_camera_world = np.linalg.inv(view.T_world_camera)
    contacts = [
        Contact(
            T_camera_world @ each.T_world_contact,
            each.width,
            each.score,
            [T_camera_world[:3, :3] @ way for way in each.moves],
            each.learn,
        )
        for each in candidates
    ]
    return Proposal(
        located, contacts, contacts_picture(view, sighting.box, [each.T_world_contact for each in candidates])
    )


def _find(
    words: str,
    image: Photo,
    depth: Depth | None,
    camera: str | Path | None,
    click: Sequence[float] | None,
    finder: str,
    announce: Announce,
    to_operate: bool = False,  # then "the sink" means its tap
) -> tuple[Located, Observation, Sighting] | None:
    (name, which), picture = split_name(words), read_photo(image)
    name = "sink" if plain(words).endswith("sink") and not to_operate else name
    check_finder(finder)
    if (depth is None) != (camera is None):
        raise BadInput("Depth needs a camera file, and a camera file needs depth.")
    if depth is not None and camera:
        view = read_frame(picture, depth, camera)
    else:
        view = without_depth(
            np.asarray(ImageOps.contain(picture, (LARGEST,) * 2) if max(picture.size) > LARGEST else picture)
        )
    check_click(click, picture.size)
    eyes = default_eyes(announce)
    if click:
        mask = eyes.outliner.around(view.colour, np.multiply(click, view.colour.shape[1] / picture.width))[0]
        sighting = Sighting(name, mask, 1.0) if mask.any() else None
    else:
        sighting = find_in_frame(eyes, view, name, which, finder)
    if sighting is None:
        return None
    mask = np.asarray(Image.fromarray(sighting.mask).resize(picture.size, Image.Resampling.NEAREST))
    points = view.points[sighting.mask & view.valid]
    position = np.linalg.solve(view.T_world_camera, np.r_[np.median(points, axis=0), 1])[:3] if len(points) else None
    return Located(name, sighting.score, mask, box_of(mask), position, mask_picture(view, sighting)), view, sighting
