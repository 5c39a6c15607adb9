import io
import json
import time
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from assistant.bench.boards import INTRINSICS, calibration_error, photograph, staged_views
from assistant.cli import main
from tools.errors import GaveUp, SetupError
from tools.geometry.camera import Observation
from tools.geometry.pose import exp, pose
from tools.real.calibration import SQUARE, calibrate, find_board
from tools.real.mounts import read_mount
from tools.robot.realsense import RealSense


@pytest.mark.parametrize("seed", [0, 1])
def test_calibration_recovers_a_fixed_and_a_wrist_camera(seed):
    millimetres, degrees = calibration_error(seed)
    assert millimetres < 2 and degrees < 0.3


def test_a_poor_calibration_is_refused():
    rng = np.random.default_rng(0)
    _, views = staged_views("fixed", rng)
    slipped = [replace(view, T_world_hand=view.T_world_hand @ pose(rng.normal(0, 0.005, 3))) for view in views]
    misprinted = [replace(view, corners=1.06 * view.corners) for view in views]
    unturned = [replace(view, T_world_hand=pose(view.T_world_hand[:3, 3])) for view in views]
    for poor, why in (
        (views[:5], "8 are needed"),
        (slipped, "its error"),
        (misprinted, "its error"),
        (unturned, "too little"),
    ):
        with pytest.raises(GaveUp, match=why):
            calibrate(poor, "fixed")


def test_the_command_prints_a_board_and_saves_a_pose(tmp_path, monkeypatch):
    assert main(["calibrate", "--board", str(tmp_path / "board.png")]) == 0
    assert (
        len(
            find_board(
                np.asarray(Image.open(tmp_path / "board.png").convert("RGB")), INTRINSICS, pose(), SQUARE
            ).corners
        )
        == 24
    )
    rng, mount = np.random.default_rng(0), pose((0.05, 0, -0.06))
    boards = pose((-0.12, -0.09, 0.5), exp(rng.uniform(-0.4, 0.4, (10, 3))))
    hands = iter(np.linalg.inv(mount @ boards).repeat(2, axis=0))
    frames = (Observation(photograph(T, rng), None, INTRINSICS, pose()) for T in boards)
    arm = SimpleNamespace(state=lambda: SimpleNamespace(q=np.zeros(7), T_world_hand=next(hands)), close=list)
    monkeypatch.setattr("assistant.calibrate_command.open_arm", lambda cell: arm)
    monkeypatch.setattr(
        "assistant.calibrate_command.open_camera", lambda *_: SimpleNamespace(frame=frames.__next__, close=list)
    )
    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 10 + "q\n"))
    (cell := tmp_path / "cell.toml").write_text(
        '[arm]\naddress = "x"\n[camera.wrist]\nrealsense = 1\npose = "wrist.json"'
    )
    assert main(["calibrate", "--robot", str(cell)]) == 0
    assert np.allclose(read_mount(tmp_path / "wrist.json", "wrist").pose, mount, atol=0.003)
    assert json.loads((tmp_path / "wrist.json").read_text())["error_mm"] < 2


def record(rs, path):
    """A wall at 1 m with a block at 0.5 m, from a software device whose depth has its own size, place and unit."""
    device, sensors = rs.software_device(), []
    block = np.full((240, 320), 4000, np.uint16)
    block[100:140, 140:180] = 2000
    for uid, (kind, form, pixels) in enumerate(
        (
            (rs.stream.depth, rs.format.z16, block),
            (rs.stream.color, rs.format.bgr8, np.full((480, 640, 3), (10, 20, 200), np.uint8)),
        )
    ):
        lens, stream, (height, width) = rs.intrinsics(), rs.video_stream(), pixels.shape[:2]
        lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = (
            width,
            height,
            width,
            width,
            width / 2,
            height / 2,
        )
        stream.type, stream.fmt, stream.uid, stream.intrinsics, stream.fps = kind, form, uid, lens, 30
        stream.width, stream.height, stream.bpp = width, height, pixels[0, 0].nbytes
        sensor = device.add_sensor(("Depth", "Color")[uid])
        sensors.append((sensor, sensor.add_video_stream(stream, True), pixels))
    sensors[0][0].add_read_only_option(rs.option.depth_units, 0.00025)
    apart = rs.extrinsics()
    apart.rotation, apart.translation = np.eye(3).ravel().tolist(), [0.025, 0, 0]
    sensors[0][1].register_extrinsics_to(sensors[1][1], apart)
    recorder = rs.recorder(str(path), device)
    for sensor, profile, _ in sensors:
        sensor.open(profile)
        sensor.start(lambda frame: None)
    for number in range(20):
        for sensor, profile, pixels in sensors:
            frame = rs.software_video_frame()
            frame.bpp, frame.stride, frame.pixels = pixels[0, 0].nbytes, pixels[0].nbytes, pixels
            frame.timestamp, frame.frame_number, frame.domain = (
                33.0 * number,
                number,
                rs.timestamp_domain.hardware_clock,
            )
            frame.profile, frame.depth_units = profile.as_video_stream_profile(), 0.00025
            sensor.on_video_frame(frame)
        time.sleep(0.033)
    for sensor, *_ in sensors:
        sensor.stop()
        sensor.close()
    del recorder


def test_a_realsense_recording_gives_depth_in_metres_aligned_to_colour(tmp_path):
    record(pytest.importorskip("pyrealsense2"), path := tmp_path / "frames.db3")
    with closing(RealSense(path)) as camera:
        view = camera.frame()
    assert (
        view.depth.shape == (480, 640) and view.intrinsics[0, 0] == 640 and view.colour[0, 0].tolist() == [200, 20, 10]
    )
    block = view.points[np.abs(view.depth - 0.5) < 0.001]
    assert np.median(view.depth) == pytest.approx(1) and block[:, 0].mean() == pytest.approx(0.025, abs=0.003)
    with pytest.raises(SetupError, match="Can't open"):
        RealSense(tmp_path / "none.db3")
