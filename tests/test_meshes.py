"""Meshes and URDF, as other people ship them."""

import numpy as np
import pytest
import trimesh
from scipy.spatial import Delaunay

from assistant import Assistant, BadInput
from assistant.bench.trials import saved_world
from tests.worlds import SHARED, needs_shared, openness, scene_file
from tools.robot.sim.meshes import convex_pieces

# As in PartNet-Mobility: y is up, the size is normalised, and there is neither inertia nor friction.
URDF = """<?xml version="1.0" ?>
<robot name="tap">
  <link name="base"/>
  <link name="link_0">{handle}</link>
  <link name="link_1">{body}{flat}</link>
  <joint name="joint_0" type="revolute">
    <origin xyz="0 0.6 0"/><axis xyz="0 1 0"/><child link="link_0"/><parent link="link_1"/>
    <limit lower="0" upper="1.57"/>
  </joint>
  <joint name="joint_1" type="fixed">
    <origin rpy="1.570796 0 0" xyz="0 0 0"/><child link="link_1"/><parent link="base"/>
  </joint>
</robot>"""


def rods(*ends_and_radii):
    return trimesh.util.concatenate([trimesh.creation.cylinder(r, segment=[a, b]) for a, b, r in ends_and_radii])


def urdf_scene(folder, handle):
    parts = {
        "handle": handle,
        "body": rods(((0, 0, 0), (0, 0.6, 0), 0.08), ((0, 0.4, 0), (-0.6, 0.45, 0), 0.05)),
        "flat": trimesh.Trimesh([(-0.1, 0.01, -0.1), (0.1, 0.01, -0.1), (0, 0.01, 0.1)], [(0, 1, 2)]),
    }
    (folder / "objs").mkdir()
    for name, mesh in parts.items():
        mesh.export(folder / "objs" / f"{name}.obj")
    shape = '<{0}><geometry><mesh filename="objs/{1}.obj"/></geometry></{0}>'.format
    (folder / "mobility.urdf").write_text(URDF.format(**{n: shape("visual", n) + shape("collision", n) for n in parts}))
    return scene_file(folder, {"model": "mobility.urdf", "pos": [0.58, 0, 0], "scale": 0.25, "fixed": True})


@pytest.mark.parametrize(
    "handle",
    [rods(((0, 0, 0), (0, 0.1, 0), 0.07), ((0, 0.08, 0), (0, 0.1, 0.4), 0.02)), rods(((0, 0, 0), (0, 0.15, 0), 0.09))],
    ids=["lever", "knob"],
)
def test_a_urdf_faucet_opens(tmp_path, handle):
    with Assistant(urdf_scene(tmp_path, handle)) as robot:
        assert robot.call("act", object="faucet", action="turn_on", max_attempts=6).result["success"]
        assert openness(robot, "joint_0") > 0.9


def test_a_missing_mesh_is_named(tmp_path):
    scene = urdf_scene(tmp_path, trimesh.creation.box())
    (tmp_path / "objs" / "flat.obj").unlink()
    with pytest.raises(BadInput, match=r"flat\.obj does not exist"):
        Assistant(scene)


def test_convex_pieces_cover_the_surface_and_leave_a_hollow_empty():
    ring = trimesh.creation.torus(0.04, 0.008)
    hulls = [Delaunay(piece) for piece in convex_pieces(ring.triangles)]

    def inside(points):
        return np.any([hull.find_simplex(points) >= 0 for hull in hulls], axis=0)

    assert inside(ring.triangles_center).mean() > 0.9
    assert not inside(np.array([(0, 0, 0), (0.025, 0, 0), (0, -0.025, 0)])).any()


def test_a_mesh_in_millimetres_is_named_and_loads_when_scaled(tmp_path):
    trimesh.creation.box((80, 80, 100)).export(tmp_path / "box.stl")
    item = {"model": "box.stl", "pos": [0.5, 0, 0.05], "mass": 0.2}
    with pytest.raises(BadInput, match=r"millimetres, set scale = 0\.001"):
        Assistant(scene_file(tmp_path, item))
    with Assistant(scene_file(tmp_path, item | {"scale": 0.001})) as robot:
        assert saved_world(robot)[0].body("0/").subtreemass[0] == pytest.approx(0.2)


@needs_shared
def test_a_scanned_mug_is_seen(tmp_path):
    scene = scene_file(tmp_path, {"model": str(SHARED / "vessels" / "tall_mug.obj"), "pos": [0.52, 0.08, 0.001]})
    with Assistant(scene) as robot:
        assert len(robot.call("look").result["objects"]) == 1
