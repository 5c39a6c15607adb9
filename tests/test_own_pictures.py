"""Photos, depth images and camera files as people have them."""

import json

import numpy as np
import pytest
from PIL import Image

from assistant import BadInput, locate, propose
from tests.test_command import run
from tests.worlds import SHARED, needs_shared, tap_scene
from tools.perception.camera_files import read_camera
from tools.perception.frames import read_frame
from tools.perception.photos import open_image, read_photo
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator

CAMERAS = {
    "ours.json": '{"fx": 600, "fy": 610, "cx": 320, "cy": 240, "width": 640, "height": 480}',
    "open3d.json": '{"width": 640, "height": 480, "intrinsic_matrix": [600, 0, 0, 0, 610, 0, 320, 240, 1]}',
    "ros.yaml": "image_width: 640\nimage_height: 480\ncamera_matrix:\n  data: [600, 0, 320, 0, 610, 240, 0, 0, 1]",
    "echo.yaml": "header:\n  seq: 1\nheight: 480\nwidth: 640\nK: [600.0, 0, 320, 0, 610, 240, 0, 0, 1]\n---\n",
    "realsense.json": '{"fx": 600, "fy": 610, "ppx": 320, "ppy": 240, "depth_scale": 0.001}',
    "matrix.txt": "\ufeff# K\r\n6e2 0 320\r\n0 610 240\r\n0 0 1",
}


@pytest.mark.parametrize("name", CAMERAS)
def test_camera_files(tmp_path, name):
    (tmp_path / name).write_text(CAMERAS[name], encoding="utf-8")
    np.testing.assert_array_equal(read_camera(tmp_path / name).intrinsics, [[600, 0, 320], [0, 610, 240], [0, 0, 1]])


@pytest.mark.parametrize("suffix", [".jpg", ".heic"])
def test_a_phones_picture_is_turned_upright(tmp_path, suffix):
    sideways, exif = Image.new("RGB", (120, 80)), Image.Exif()
    sideways.paste("red", (0, 0, 30, 80))
    exif[0x0112] = 6
    with pytest.raises(BadInput, match="does not exist"):
        open_image(path := tmp_path / f"photo{suffix}")
    sideways.save(path, exif=exif.tobytes())
    upright = read_photo(path)
    assert upright.size == (80, 120) and upright.getpixel((40, 5))[0] > 200 and not upright.getexif()


def test_a_huge_or_broken_picture_is_named(tmp_path):
    Image.new("1", (9000, 8000)).save(huge := tmp_path / "huge.png")
    Image.effect_noise((200, 200), 50).save(cut := tmp_path / "cut.jpg")
    cut.write_bytes(cut.read_bytes()[:2000])
    for path, cause in ((huge, "9000 x 8000"), (cut, "damaged")):
        with pytest.raises(BadInput, match=cause):
            read_photo(path)


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        (np.full((240, 320), 800, np.uint16), "320 x 240"),
        (np.full((480, 640), 800.0), "median is 800 m"),
        (np.zeros((480, 640)), "no readings"),
    ],
)
def test_a_wrong_depth_is_named(tmp_path, depth, cause):
    (camera := tmp_path / "camera.json").write_text(CAMERAS["ours.json"])
    with pytest.raises(BadInput, match=cause):
        read_frame(Image.new("RGB", (640, 480)), depth, camera)


def test_proposes_the_lever_in_the_cameras_frame_and_learns_from_the_outcome(tmp_path):
    simulator = Simulator(load_scene(tap_scene(tmp_path), 0))
    view = simulator.observe()
    simulator.close()
    Image.fromarray(view.colour).save(image := tmp_path / "colour.png")
    holes = np.random.default_rng(0).random(view.depth.shape) < 0.01
    Image.fromarray(np.uint16(1000 * view.depth * ~holes)).save(depth := tmp_path / "depth.png")
    np.savetxt(camera := tmp_path / "camera.txt", view.intrinsics)
    best = propose("tap", "turn_on", image, depth, camera).contacts[0]
    assert np.linalg.norm((view.T_world_camera @ best.T_camera_contact)[:3, 3] - (0.58, 0.095, 0.185)) < 0.02
    done = run("propose", "tap", "turn_on", image, "--depth", depth, "--camera", camera, "--failed", 1, "--json")
    scores = {tuple(each["position"]): each["score"] for each in json.loads(done.stdout)["contacts"]}
    assert scores[tuple(best.T_camera_contact[:3, 3].round(4))] < 0.5 * best.score


@needs_shared
def test_finds_real_vessels_and_no_absent_faucet():
    ycb, pcl = SHARED / "rgbd" / "ycb_tables", SHARED / "rgbd" / "pcl_mug"
    frame = (ycb / "000004-color.png", ycb / "000004-depth.png", ycb / "intrinsics.json")
    assert locate("blue pitcher", *frame).mask[200, 330] and locate("faucet", *frame) is None
    mug = locate("mug", pcl / "table_scene_mug_stereo_textured.pcd", pcl / "depth.png", pcl / "intrinsics.json")
    assert 0.6 < mug.position[2] < 0.9
    assert locate("bowl", ycb / "000003-color.png").mask[330, 430]
