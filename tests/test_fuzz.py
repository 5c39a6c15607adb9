"""Any file gives a valid result or one line of `BadInput`. What is too large is refused unread."""

import io
import json
import os
import re
import struct
import warnings
import zlib
from contextlib import contextmanager

import mujoco
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pypcd4 import Encoding, PointCloud

from assistant import Assistant
from tests.test_recordings import SAVED
from tests.worlds import TAP, scene_file, tap_scene
from tools.errors import BadInput
from tools.motion.recordings import read_recording
from tools.perception.camera_files import read_camera
from tools.perception.frames import read_frame
from tools.perception.photos import read_photo
from tools.real.cell_file import CellFile
from tools.real.mounts import read_mount
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.world import build_world
from tools.skills.lessons import fit_closely

LONGER = int(os.environ.get("AFFORDANT_FUZZ", 0))  # that many times the examples, and new ones on each run
ODD = [
    *(b"", b"0", b"-1", b"0.001", b"3", b"1e6", b"99999999999", b"1e308", b"-1e308", b"1e-320", b"nan", b"inf"),
    *(b"true", b"null", b"[]", b"{}", b"[[1]]", b'"x"', b"x", b"~x", b"\\u0000", b"\\n", b"\n", b"\xff", b"9" * 5000),
]
_TOKEN = re.compile(rb"-?\d[\d.]*|[A-Za-z_]+")


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def npy(array):
    return saved(lambda file: np.save(file, array))


def pictured(array, kind):
    return saved(lambda file: Image.fromarray(array).save(file, kind))


@st.composite
def spoiled(draw, samples):
    """A sample's name, and its bytes with values swapped, pieces repeated or dropped, or noise put in."""
    name = draw(st.sampled_from(sorted(samples)))
    data, rng = samples[name], draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        tokens, at, kind = list(_TOKEN.finditer(data)), rng.randint(0, len(data)), rng.random()
        numbers = [token for token in tokens if token[0][-1:].isdigit()]
        if kind < 0.65 and tokens:
            token = rng.choice(numbers if kind < 0.45 and numbers else tokens)
            data = data[: token.start()] + rng.choice([*ODD, *[rng.choice(tokens)[0]] * 8]) + data[token.end() :]
        elif kind < 0.8:
            lines = data.split(b"\n")
            i = rng.randrange(len(lines))
            data = b"\n".join([*lines[:i], *[lines[i]] * rng.choice((0, 2)), *lines[i + 1 :]])
        elif kind < 0.95:
            at, noise = rng.choice((at, at % 200)), rng.randbytes(rng.randint(1, 4))  # headers come first
            data = data[:at] + noise + data[at + len(noise) :]
        else:
            data = data[:at]
    return name, data


def fuzz(samples, examples):
    return lambda test: settings(max_examples=examples * (LONGER or 1), derandomize=not LONGER)(
        given(file=spoiled(samples))(test)
    )


@contextmanager
def valid_or_refused(folder, file):
    """A warning would be a second line on the terminal."""
    (path := folder / file[0]).write_bytes(file[1])
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            yield path
    except BadInput as error:
        assert len(str(error).splitlines()) == 1 and 10 < len(str(error)) <= 1000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    (folder / "tap.xml").write_text(TAP.format(joint=""))
    (folder / "part.obj").write_bytes(MESHES["m.obj"])
    (folder / "lens.json").write_bytes(CAMERAS["ours.json"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tools.robot.sim.meshes.user_cache_path", lambda name: folder)
        patch.setattr("tools.robot.sim.meshes.MOST_PIECES", 3)  # more only take longer
        yield folder


BOX = trimesh.creation.box((0.02, 0.03, 0.04))
MESHES = {
    f"m.{kind}": saved(lambda file, kind=kind: BOX.export(file, kind)) for kind in ("obj", "stl", "ply", "off", "glb")
}
SCENE = b"""table = true
[[object]]
model = "tap.xml"
pos = [0.58, 0.0, 0.0]
yaw_deg = -90
scale = 1.0
fixed = true
joint = "lever"
[[object]]
model = "bowl"
pos = [0.4, 0.3, 0.0]
mass = 0.2
balls = 0
"""
MJCF = b"""<mujoco>
<compiler angle="radian" meshdir="."/>
<size nkey="1" nuser_geom="1"/>
<default><geom density="900" friction="1 0.01 0.001"/></default>
<asset>
<mesh name="part" file="part.obj" scale="1 1 1"/>
<texture name="skin" type="2d" builtin="checker" width="8" height="8"/>
<material name="skin" texture="skin"/>
</asset>
<worldbody>
<body name="base" euler="0 0 1">
<inertial pos="0 0 0" mass="1" diaginertia="0.01 0.01 0.01"/>
<geom type="mesh" mesh="part" material="skin"/>
<site name="outlet" pos="0.1 0 0.1"/>
<replicate count="2" offset="0 0.02 0"><geom size="0.01"/></replicate>
<body name="handle" pos="0 0 0.16">
<joint name="lever" type="hinge" axis="0 0 1" range="0 1" stiffness="0" damping="0.1"/>
<geom type="capsule" fromto="0 0 0 0 0.1 0" size="0.005"/>
</body>
</body>
</worldbody>
<contact><exclude body1="base" body2="handle"/></contact>
<actuator><motor joint="lever"/></actuator>
</mujoco>"""
URDF = b"""<robot name="tap">
<link name="base"><visual><origin xyz="0 0 0.02" rpy="0 0 1"/>
<geometry><mesh filename="package://tap/part.obj" scale="1 1 1"/></geometry>
<material name="steel"><color rgba="0.5 0.5 0.5 1"/></material></visual></link>
<link name="handle"><collision><geometry><box size="0.1 0.01 0.01"/></geometry></collision>
<visual><geometry><cylinder radius="0.01" length="0.1"/></geometry></visual></link>
<joint name="lever" type="revolute"><parent link="base"/><child link="handle"/>
<origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
<limit lower="0" upper="1"/><dynamics friction="0.1" damping="0.1"/>
</joint>
</robot>"""
_T = np.linspace(0, 1, 6)
_POSES = np.c_[_T, 0.1 * _T, 0.2 * _T**2, 0 * _T, 0 * _T, 0 * _T, np.sin(_T / 4), np.cos(_T / 4)]
RECORDINGS = {
    **{f"{i}.csv": "\n".join(text.split("\n")[:8]).encode() for i, text in enumerate(SAVED.values())},
    "rows.npy": npy(_POSES),
    "takes.npy": npy(np.array([_POSES, _POSES], np.float32)),
    "matrices.npy": npy(np.eye(4) + _T[:, None, None] * np.eye(4, k=3)),
    "fields.npy": npy(np.array([(row[0], row[1:4]) for row in _POSES], [("t", float), ("pos", float, 3)])),
}
CAMERAS = {
    "ours.json": b'{"fx": 60, "fy": 60, "cx": 32, "cy": 24, "width": 64, "height": 48, "depth_scale": 1000}',
    "open3d.json": b'{"intrinsic": {"width": 64, "height": 48, "intrinsic_matrix": [60, 0, 0, 0, 60, 0, 32, 24, 1]}}',
    "ros.yaml": b"image_width: 64\nimage_height: 48\ncamera_matrix:\n  data: [60, 0, 32, 0, 60, 24, 0, 0, 1]",
    "matrix.txt": b"60 0 32\n0 60 24\n0 0 1\n",
    "matrix.npy": npy(np.array([[60.0, 0, 32], [0, 60, 24], [0, 0, 1]])),
}
_SLOPE = np.linspace(0.9, 0.8, 48)[:, None] * np.ones(64)
_COLOUR = (_SLOPE[..., None] * (100, 200, 250)).astype(np.uint8)
DEPTHS = {
    "depth.png": pictured((1000 * _SLOPE).astype(np.uint16), "PNG"),
    "depth.tiff": pictured((1000 * _SLOPE).astype(np.uint16), "TIFF"),
    "whole.npy": npy((1000 * _SLOPE).astype(np.uint16)),
    "floats.npy": npy((1000 * _SLOPE).astype(np.float32)),
}
_CLOUD = PointCloud.from_xyzrgb_points(np.ones((48 * 64, 4), np.float32))
_CLOUD.metadata.width, _CLOUD.metadata.height = 64, 48
PICTURES = {f"p.{kind}": pictured(_COLOUR, kind) for kind in ("jpeg", "png", "webp", "bmp", "tiff", "gif", "avif")} | {
    "p.pcd": saved(lambda file: _CLOUD.save(file, Encoding.BINARY_COMPRESSED))
}
CELL = b"""[arm]
address = "127.0.0.1"
realtime = false
[camera.fixed]
folder = "frames"
pose = "fixed.json"
[limits]
speed = 0.25
force = 70.0
workspace = {low = [-0.2, -0.7, 0.0], high = [0.8, 0.7, 1.0]}
keep_out = [{low = [0.1, 0.1, 0.1], high = [0.2, 0.2, 0.2]}]
"""
MOUNT = json.dumps({"format": 1, "camera": "fixed", "matrix": np.eye(4).tolist(), "views": 9}).encode()


def check_scene(path):
    world = build_world(load_scene(path, 0))
    mujoco.mj_forward(world.model, data := mujoco.MjData(world.model))
    assert np.isfinite(world.start_qpos).all() and np.isfinite(data.geom_xpos).all()


def check_model(path):
    check_scene(scene_file(path.parent, {"model": path.name, "pos": [0.6, 0, 0.05], "fixed": path.suffix != ".stl"}))


def check_recording(path):
    shown = read_recording(path).trajectory
    assert np.all(np.diff(shown.times) > 0)
    assert np.isfinite(fit_closely(shown).at(shown.times, shown.poses()[0]).poses()).all()


def check_frame(depth, camera):
    view = read_frame(Image.fromarray(_COLOUR), depth, camera)
    assert np.isfinite(view.points[view.valid]).all() and np.isclose(np.linalg.det(view.T_world_camera), 1)


def check_cell(path):
    cell = CellFile(path)
    assert 0 < cell.limits.speed <= 0.6 and cell.cameras
    assert all(cell.beside(entry.pose).is_absolute() for entry in cell.cameras.values())


def check_mount(path):
    assert np.isclose(np.linalg.det(read_mount(path, "fixed").pose), 1, atol=0.01)


def check_picture(path):
    assert (picture := read_photo(path)).mode == "RGB" and min(picture.size) >= 32


READERS = {
    "scenes": ({"s.toml": SCENE}, check_scene, 30),
    "MJCF": ({"m.xml": MJCF}, check_model, 30),
    "URDF": ({"m.urdf": URDF}, check_model, 20),
    "meshes": (MESHES, check_model, 20),
    "recordings": (RECORDINGS, check_recording, 100),
    "cameras": (
        CAMERAS,
        lambda path: check_frame(1000 * _SLOPE if b"scale" in path.read_bytes() else _SLOPE, path),
        60,
    ),
    "depths": (DEPTHS, lambda path: check_frame(path, path.with_name("lens.json")), 30),
    "pictures": (PICTURES, check_picture, 80),
    "cells": ({"cell.toml": CELL}, check_cell, 80),
    "mounts": ({"fixed.json": MOUNT}, check_mount, 50),
}


@pytest.mark.parametrize("kind", READERS)
def test_a_spoiled_file_is_read_or_refused_in_one_line(folder, kind):
    samples, check, examples = READERS[kind]
    for name in samples.keys() - {name for name in samples if name.endswith(".csv")}:  # those are only their heads
        (folder / name).write_bytes(samples[name])
        check(folder / name)

    @fuzz(samples, examples)
    def run(file):
        with valid_or_refused(folder, file) as path:
            check(path)

    run()


@pytest.mark.parametrize(("kind", "name"), [(kind, max(READERS[kind][0])) for kind in READERS])
def test_a_huge_file_or_an_endless_one_is_refused_unread(tmp_path, kind, name):
    (tmp_path / "lens.json").write_bytes(CAMERAS["ours.json"])
    read = read_camera if kind == "cameras" else READERS[kind][1]
    with (path := tmp_path / name).open("wb") as sparse:
        sparse.truncate(10**10)
    with pytest.raises(BadInput, match="10,000,000,000 bytes; the limit is"):
        read(path)
    path.unlink()
    os.mkfifo(path)
    with pytest.raises(BadInput, match=name):
        read(path)


def png_claiming(side):
    png = pictured(_COLOUR, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def mjcf(inside):
    return f"<mujoco>{inside}</mujoco>".encode()


def one_mesh_placed_often():
    scene = trimesh.Scene({"ball": trimesh.creation.icosphere(5)})
    for i in range(60):
        scene.graph.update(f"copy {i}", geometry="ball")
    return scene.export(file_type="glb")


_ALIASES = "a0: &a0 [1, 1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(30))
_ENTITIES = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
_THRICE = '<replicate count="1000">' * 3 + '<geom size="0.01"/>' + "</replicate>" * 3
_SIZES = struct.pack("<II", 10, 4_000_000_000)
BOMBS = {
    "replicas.xml": (mjcf(f"<worldbody>{_THRICE}</worldbody>"), check_model, "20,000 elements"),
    "cloth.xml": (mjcf('<worldbody><flexcomp name="a" count="999 999 999"/></worldbody>'), check_model, "rigid"),
    "drawn.xml": (mjcf('<asset><texture name="a" builtin="flat" width="20000"/></asset>'), check_model, "pixels"),
    "texture.xml": (mjcf('<asset><texture file="bomb.png"/></asset>'), check_model, "pixels"),
    "itself.xml": (mjcf('<asset><model file="itself.xml"/></asset>'), check_model, "includes itself"),
    "bodies.xml": (mjcf("<worldbody>" + '<body><geom size="0.01"/></body>' * 400 + "</worldbody>"), check_model, "300"),
    "entities.urdf": (f'<!DOCTYPE r [<!ENTITY e0 "a">{_ENTITIES}]><r>&e12;</r>'.encode(), check_model, "amplification"),
    "copies.glb": (one_mesh_placed_often(), check_model, "1,000,000 triangles"),
    "aliases.yaml": (f"{_ALIASES}K: *a30".encode(), read_camera, "no camera file"),
    "large.png": (png_claiming(10_000), read_photo, "64,000,000 pixels"),
    "larger.png": (png_claiming(100_000), read_photo, "64,000,000 pixels"),
    "strip.png": (pictured(np.zeros((32, 4000), np.uint8), "PNG"), read_photo, "10 times"),
    "packed.pcd": (
        re.sub(rb"(?s)(compressed\n).{8}", lambda at: at[1] + _SIZES, PICTURES["p.pcd"]),
        read_photo,
        "points",
    ),
    "fields.pcd": (PICTURES["p.pcd"].replace(b"COUNT 1", b"COUNT 99999999999"), read_photo, "values a point"),
    "rows.csv": (b"1,2,3\n" * 1_100_000, read_recording, "500,000 rows"),
    "columns.csv": ((b"1," * 2000 + b"\n") * 2, read_recording, "1,000 columns"),
    "rows.npy": (npy(np.zeros((500_001, 3), np.int8)), read_recording, "500,000 rows"),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_that_stands_for_too_much_is_refused(tmp_path, name):
    contents, read, cause = BOMBS[name]
    (tmp_path / "bomb.png").write_bytes(png_claiming(30_000))
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(BadInput, match=cause):
        read(tmp_path / name)


class _Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_pickled_camera_or_depth_is_never_opened(folder):
    (path := folder / "pickled.npy").write_bytes(npy(np.array([_Trap(folder / "sprung")])))
    for depth, camera in ((path, folder / "lens.json"), (_SLOPE, path)):
        with pytest.raises(BadInput, match=r"not a plain \.npy"):
            check_frame(depth, camera)
    assert not (folder / "sprung").exists()


def test_long_words_are_refused(tmp_path):
    with Assistant(tap_scene(tmp_path)) as robot:
        long = "turn " * 200_000
        for ask in (lambda: robot.chat(long), lambda: robot.plan("again", earlier=[long])):
            with pytest.raises(BadInput, match="the limit is 2,000"):
                ask()
        assert "2000 characters" in robot.call("look", object=long).result["reason"]
