"""`affordant locate` and `affordant propose`."""

import argparse
import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from assistant.own_pictures import Contact, Located, locate, propose
from tools.errors import BadInput, GaveUp
from tools.perception.photos import save_picture

_announce = partial(print, file=sys.stderr)


def run_on_picture(args: argparse.Namespace, settings: dict[str, Any]) -> int:
    """Prints the result and returns the exit status."""
    given = {"depth": args.depth, "camera": args.camera, "click": args.click, "finder": settings.get("finder", "auto")}
    for output in filter(None, (args.mask, args.picture)):
        if output.exists() and any(
            Path(each).exists() and output.samefile(each) for each in (args.image, args.depth) if each
        ):
            raise BadInput(f"{output} would overwrite what was given. Choose another file.")
    contacts, reason = list[Contact](), f"I can't see a {args.name}"
    try:
        if args.command == "locate":
            located = locate(args.name, args.image, **given, announce=_announce)
            picture = located.picture if located else None
        else:
            ask = partial(
                propose, args.name, args.action, args.image, **given, home=settings.get("home"), announce=_announce
            )
            proposal = ask()
            if proposal and (args.worked or args.failed):
                _report(proposal.contacts, args.worked, args.failed)
                proposal = ask()
            located, picture, contacts = (
                (proposal.located, proposal.picture, proposal.contacts) if proposal else (None, None, [])
            )
    except GaveUp as error:
        located, picture, reason = None, None, str(error)
    if not (located and picture):
        print(json.dumps({"found": False, "object": args.name, "reason": reason}) if args.json else f"{reason}.")
        return 1
    _save(Image.fromarray(located.mask.astype(np.uint8) * 255), args.mask)
    _save(picture, args.picture)
    result = _described(located) | (
        {"contacts": [_plain(i, each) for i, each in enumerate(contacts, 1)]} if args.command == "propose" else {}
    )
    print(json.dumps(result, indent=2) if args.json else _in_words(result))
    return int(args.command == "propose" and not contacts)


def _report(contacts: list[Contact], worked: list[int], failed: list[int]) -> None:
    for rank in (
        rank for rank in (*worked, *failed) if not 1 <= rank <= len(contacts) or (rank in worked and rank in failed)
    ):
        raise BadInput(f"Contact {rank} must be one of the {len(contacts)} proposed, and either have worked or failed.")
    for rank in (*worked, *failed):
        contacts[rank - 1].report(rank in worked)


def _save(image: Image.Image, path: Path | None) -> None:
    if path:
        save_picture(image, path)


def _described(located: Located) -> dict[str, Any]:
    position = None if located.position is None else located.position.round(4).tolist()
    return {
        "found": True,
        "object": located.name,
        "score": round(located.score, 3),
        "box": list(located.box),
        "position": position,
    }


def _plain(rank: int, contact: Contact) -> dict[str, Any]:
    T = contact.T_camera_contact
    return {
        "rank": rank,
        "score": round(contact.score, 3),
        "position": T[:3, 3].round(4).tolist(),
        "xyzw": Rotation.from_matrix(T[:3, :3]).as_quat().round(4).tolist(),
        "width": contact.width and round(contact.width, 3),
        "moves": np.round(contact.moves, 3).tolist(),
    }


def _in_words(result: dict[str, Any]) -> str:
    lines = [f"The {result['object']} is in the box {result['box']} (left, top, right, bottom)."]
    if result["position"]:
        lines.append(f"It is at {result['position']} m in the camera's frame: x right, y down, z ahead.")
    if "contacts" in result:
        lines += [
            f"{c['rank']:2}  score {c['score']:.2f}  at {c['position']}  xyzw {c['xyzw']}" for c in result["contacts"]
        ]
        lines += [] if result["contacts"] else ["I find no contact that the hand has room for."]
    return "\n".join(lines)
