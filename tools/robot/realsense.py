"""A RealSense camera, or a recording of one, through pyrealsense2."""

import threading
from pathlib import Path

import numpy as np

from tools.errors import SetupError
from tools.geometry.camera import Observation
from tools.geometry.pose import pose

SETTLING = 15  # frames, while a live camera finds its exposure
WIDTHS = (1280, 848, 640)


class RealSense:
    """By its serial number, or the file of a recording."""

    def __init__(self, source: str | Path) -> None:
        try:
            import pyrealsense2 as rs
        except ImportError as error:
            raise SetupError(f"A RealSense needs pyrealsense2 ({error}): pip install '.[franka]'.") from error
        self._source, self._lock, self._align = source, threading.Lock(), rs.align(rs.stream.color)

        def configured(width: int) -> "rs.config":
            config = rs.config()
            if isinstance(source, Path):
                config.enable_device_from_file(str(source))
            else:
                config.enable_device(source)
            config.enable_stream(
                rs.stream.color, width, 0, rs.format.any if isinstance(source, Path) else rs.format.rgb8, 0
            )
            config.enable_stream(rs.stream.depth)
            return config

        try:
            self._pipeline = rs.pipeline()
            configs = [configured(width) for width in (*WIDTHS, 0)]
            best = next(
                (each for each in configs if each.can_resolve(rs.pipeline_wrapper(self._pipeline))), configs[-1]
            )
            self._pipeline.start(best)
            for _ in range(0 if isinstance(source, Path) else SETTLING):
                self._pipeline.wait_for_frames()
        except RuntimeError as error:
            raise SetupError(f"Can't open the RealSense {source}: {error}.") from error
        self._orders = {
            rs.format.rgb8: [0, 1, 2],
            rs.format.rgba8: [0, 1, 2],
            rs.format.bgr8: [2, 1, 0],
            rs.format.bgra8: [2, 1, 0],
        }

    def frame(self) -> Observation:
        """In the camera's own frame, with depth aligned to colour."""
        with self._lock:
            try:
                self._pipeline.poll_for_frames()  # one that waited in the queue may be from before the arm stopped
                frames = self._align.process(self._pipeline.wait_for_frames())
            except RuntimeError as error:
                raise SetupError(f"The RealSense {self._source} sends no frames: {error}.") from error
            colour, depth = frames.get_color_frame(), frames.get_depth_frame()
            if (order := self._orders.get(colour.profile.format())) is None:
                raise SetupError(f"The colour of {self._source} is in {colour.profile.format()}; record it as RGB8.")
            lens = colour.profile.as_video_stream_profile().intrinsics
            metres = np.asarray(depth.get_data()) * np.float32(depth.get_units())
            intrinsics = np.array([[lens.fx, 0, lens.ppx], [0, lens.fy, lens.ppy], [0, 0, 1]])
            return Observation(
                np.ascontiguousarray(np.asarray(colour.get_data())[..., order]), metres, intrinsics, pose()
            )

    def close(self) -> None:
        with self._lock:
            self._pipeline.stop()
