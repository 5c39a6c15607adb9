"""Puts a mesh of any quality on a body: as it is for the cameras, and as convex pieces for contact."""

import hashlib
import heapq
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from zipfile import BadZipFile

import mujoco
import numpy as np
import trimesh
from platformdirs import user_cache_path
from scipy.spatial import ConvexHull, KDTree

from tools.errors import BadInput
from tools.geometry.pose import Array, transform
from tools.input_files import check_file
from tools.robot.sim.model_limits import MAX_ASSET_BYTES, MAX_TRIANGLES, check_count
from tools.robot.sim.shapes import VISUAL_ONLY, Geom

SUFFIXES = (".obj", ".stl", ".ply", ".off", ".glb")
GREY = (0.72, 0.74, 0.77, 1.0)
HOLLOW = 0.0015  # m: a piece's hull may stand this far off its surface
MOST_PIECES = 96
SKIN = 0.0004  # m added all round, which gives a flat piece a volume
_CORNERS = SKIN * np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])


def read_triangles(path: Path, T_body_mesh: Array) -> Array:
    """(n, 3, 3) corners, in the body's frame. `T_body_mesh` may scale."""
    check_file(path, MAX_ASSET_BYTES, "mesh")
    if path.suffix.lower() not in SUFFIXES:
        raise BadInput(f"the mesh {path.name} must be one of {', '.join(SUFFIXES)}.")
    try:
        with warnings.catch_warnings(action="ignore"):
            scene = trimesh.load_scene(path, skip_materials=True, process=False)
            placed = (scene.geometry[scene.graph[node][1]] for node in scene.graph.nodes_geometry)
            # Counted first, as a small file can place one mesh thousands of times.
            check_count(sum(len(getattr(each, "faces", ())) for each in placed), MAX_TRIANGLES, "triangles")
            triangles = np.asarray(scene.to_mesh().triangles)
    except Exception as error:  # each of trimesh's readers fails in its own way
        raise BadInput(f"the mesh {path.name} can't be read: {error}") from error
    if not (np.abs(triangles) < 1e9).all():
        raise BadInput(f"the mesh {path.name} has a vertex that is not a number, or is past 1e9.")
    return transform(T_body_mesh, triangles.reshape(-1, 3)).reshape(-1, 3, 3)


def add_visible(spec: mujoco.MjSpec, body: mujoco.MjsBody, triangles: Array, rgba: Sequence[float] = GREY) -> None:
    triangles = triangles[_areas(triangles) > 1e-12]
    if len(triangles):
        # Other people's faces point either way, so each is drawn from both sides, with vertices of its own.
        vertices = np.r_[triangles, triangles[:, ::-1], triangles[:1] + SKIN / 10].reshape(-1, 3)  # the last: not flat
        mesh = spec.add_mesh(
            name=f"mesh{len(spec.meshes)}", uservert=vertices.ravel(), userface=np.arange(len(vertices))
        )
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        body.add_geom(type=Geom.mjGEOM_MESH, meshname=mesh.name, rgba=rgba, group=1, **VISUAL_ONLY)


def add_solid(spec: mujoco.MjSpec, body: mujoco.MjsBody, triangles: Array, may_be_vessel: bool = False) -> None:
    for piece in _cached_pieces(triangles) if may_be_vessel else convex_pieces(triangles):
        mesh = spec.add_mesh(name=f"mesh{len(spec.meshes)}", uservert=piece.ravel(), maxhullvert=48)
        body.add_geom(type=Geom.mjGEOM_MESH, meshname=mesh.name, group=3, density=600)


def _cached_pieces(triangles: Array) -> list[Array]:
    key = hashlib.sha256(triangles.tobytes() + Path(__file__).read_bytes()).hexdigest()
    path = user_cache_path("affordant") / "hulls" / f"{key}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as file:
        return list(file.values())
    pieces = convex_pieces(triangles, may_be_vessel=True)
    with suppress(OSError):  # a cache that can't be written only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, *pieces)
    return pieces


def convex_pieces(triangles: Array, may_be_vessel: bool = False) -> list[Array]:
    """The corners of hulls that hug the surface. The piece that is most hollow is halved until none is.

    Only points of the surface are used, so the mesh may be open, flat or inside out. A vessel may have been scanned
    from outside only, so there a hull's face that spans empty space counts as hollow too.
    """
    areas = _areas(triangles)
    if areas.sum() < 1e-9:
        return []
    rng, order = np.random.default_rng(0), count()
    samples = int(np.clip(areas.sum() / 0.0015**2, 200, 40_000))
    inside = np.einsum(
        "ni,nij->nj", rng.dirichlet(np.ones(3), samples), rng.choice(triangles, samples, p=areas / areas.sum())
    )
    surface = KDTree(inside)
    vertices = np.unique(triangles.reshape(-1, 3), axis=0)

    def entry(points: Array) -> tuple[float, int, Array, Array]:
        corners = points[ConvexHull(points, qhull_options="QJ").vertices] if len(points) > 4 else points
        hull = ConvexHull((corners[:, None] + _CORNERS).reshape(-1, 3))
        sparse = points[:: len(points) // 500 + 1]
        hollow = -(sparse @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1).min() - 2 * SKIN
        if may_be_vessel:
            hollow = max(hollow, 0.3 * surface.query(hull.points[hull.simplices].mean(axis=1))[0].max())
        return -hollow, next(order), points, hull.points[hull.vertices]

    heap = [entry(np.r_[inside, vertices[:: len(vertices) // 20_000 + 1]])]
    while -heap[0][0] > HOLLOW and len(heap) < MOST_PIECES * (1 + may_be_vessel):
        points = heapq.heappop(heap)[2]
        along = points[:, np.ptp(points, axis=0).argmax()]
        along = along - (along.min() + along.max()) / 2
        for half in (along < SKIN, along > -SKIN):
            heapq.heappush(heap, entry(points[half]))
    return [corners for *_, corners in heap]


def _areas(triangles: Array) -> Array:
    return np.linalg.norm(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1) / 2
