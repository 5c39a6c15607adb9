"""`affordant calibrate`: a camera's pose from a ChArUco board. The person moves the arm, by hand."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing

import numpy as np
from PIL import Image

from tools.errors import BadInput, GaveUp
from tools.perception.photos import save_picture
from tools.real.calibration import SQUARE, SQUARES, View, board, calibrate, find_board
from tools.real.cell_file import CellFile
from tools.real.devices import open_arm, open_camera
from tools.storage import write_whole

DPI = 254
STEADY = 0.002  # rad between the readings before and after a picture
ADVICE = """{}. Guide the arm to about 15 places at which the camera sees the board, tilting the hand by 20 degrees or
more in several directions. At each, let go and press Enter. Type q when you are done."""


def calibrate_camera(args: Namespace) -> int:
    square = SQUARE if args.square_mm is None else args.square_mm / 1000
    if not 0.01 <= square <= 0.2:
        raise BadInput(f"--square-mm is the side of a square, from 10 to 200, not {args.square_mm}.")
    if args.board:
        page = board(square).generateImage(
            [round(each * square * DPI / 0.0254) + 100 for each in SQUARES], marginSize=50
        )
        save_picture(Image.fromarray(page).convert("1"), args.board, dpi=(DPI, DPI), resolution=DPI)
        print(
            f"Print {args.board} at 100%, glue it to something flat, and check that a square is {1000 * square:g} mm."
        )
        return 0
    if "robot" not in args:
        raise BadInput("Give --robot cell.toml to calibrate, or --board FILE for a board to print.")
    cell = CellFile(args.robot)
    name = args.camera or next(iter(cell.cameras))
    try:
        mount = calibrate(list(_collect(cell, name, square)), name)
    except GaveUp as error:
        print(json.dumps({"success": False, "reason": str(error)}) if args.json else f"Nothing is saved: {error}.")
        return 1
    write_whole(path := cell.beside(cell.cameras[name].pose), mount.model_dump_json(indent=1).encode())
    errors = f"{mount.error_mm:g} mm and {mount.error_deg:g} degrees, and the corners fit to {mount.error_px:g} px"
    print(
        json.dumps({"success": True, **mount.model_dump()})
        if args.json
        else f"Saved {path}. Its error is about {errors}."
    )
    return 0


def _collect(cell: CellFile, name: str, square: float) -> Iterator[View]:
    with closing(open_camera(cell, name)) as camera, closing(open_arm(cell)) as robot:
        print(
            ADVICE.format("Lay the board on the table" if name == "wrist" else "Fix the board to the hand"),
            file=sys.stderr,
        )
        count = 0
        for line in sys.stdin:
            if line.strip().lower() in ("q", "quit", "done"):
                return
            before, frame, after = robot.state(), camera.frame(), robot.state()
            if np.abs(before.q - after.q).max() > STEADY:
                print("The arm moved. Let go, and press Enter again.", file=sys.stderr)
            elif view := find_board(frame.colour, frame.intrinsics, after.T_world_hand, square):
                print(f"Picture {(count := count + 1)}: {len(view.corners)} corners.", file=sys.stderr)
                yield view
            else:
                print("I can't see enough of the board.", file=sys.stderr)
