"""Draws a record's motion again, as a video."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from PIL import Image, ImageDraw

from assistant.history import Record
from assistant.report import report
from assistant.rig import SimulatedRig
from tools.errors import BadInput, SetupError, UnknownName
from tools.robot.sim.scene import Scene
from tools.robot.sim.simulator import Simulator

CODECS = {".mp4": "mp4v", ".webm": "VP80", ".gif": ""}
RATE = 12.5  # frames a second, which is real time unless the action was long


def film(record: Record, path: Path) -> None:
    if (suffix := path.suffix.lower()) not in CODECS:
        raise UnknownName("ending", path.suffix, (".json", *CODECS))
    with closing(_frames(record)) as frames:  # type: ignore[type-var]
        first = next(frames)
        if suffix == ".gif":
            small = (frame.reduce(2) for i, frame in enumerate(frames) if i % 2)
            first.reduce(2).save(path, save_all=True, append_images=small, duration=2000 / RATE, loop=0)
        else:
            writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*CODECS[suffix]), RATE, first.size)
            if not writer.isOpened():
                raise SetupError(f"This build of OpenCV can't write {suffix}. Try .gif.")
            frame, written = cast(Image.Image | None, first), 0
            with ThreadPoolExecutor(1) as drawing:  # the next frame, while this one is encoded
                while frame:
                    following = drawing.submit(next, frames, None)
                    writer.write(np.asarray(frame)[..., ::-1].copy())
                    frame, written = following.result(), written + 1
            writer.release()
            if sum(iter(cv2.VideoCapture(str(path)).grab, False)) < written:  # OpenCV tells of no failed write
                raise OSError("the video was cut short, as on a full disk")


def _frames(record: Record) -> Iterator[Image.Image]:
    facts, motion = record.facts, np.load(io.BytesIO(record.motion))
    stage, whole = _stage(record)
    asked = facts["request"] or " ".join(map(str, [facts["tool"], *facts["args"].values()]))
    with closing(stage):
        for i, qpos in enumerate([*motion, *motion[-1:].repeat(round(2 * RATE), axis=0)]):
            frame = stage.imagine(qpos if whole else qpos[:9], "audience")
            told = (
                report(facts["tool"], facts["outcome"])
                if i >= len(motion)
                else asked + " (the arm alone)" * (not whole)
            )
            draw = ImageDraw.Draw(frame)
            draw.rectangle((0, frame.height - 40, *frame.size), "black")
            draw.text((12, frame.height - 32), " ".join(told.split())[:86], "white", font_size=20)
            yield frame


def _stage(record: Record) -> tuple[Simulator, bool]:
    """The scene as it was. If that was real, or is gone or changed, the arm alone."""
    with suppress(BadInput, KeyError):
        rig = SimulatedRig(record.facts["scene"], record.facts["seed"])
        if rig.facts["world"] == record.facts["world"]:
            return rig.robot, True
    return Simulator(Scene([])), False
