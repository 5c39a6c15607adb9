"""The kitchen around the objects: floor, tiled wall, counter, sink and light."""

from itertools import pairwise

import mujoco
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

from tools.robot.sim.scene import Basin, Scene
from tools.robot.sim.shapes import VISUAL_ONLY, box, rod

FLOOR_Z = -0.88
FRONT_X, HALF_WIDTH, SLAB = -0.25, 1.3, 0.035
WORKTOPS = [(0.76, 0.6, 0.42), (0.6, 0.43, 0.29), (0.82, 0.8, 0.76), (0.58, 0.59, 0.6)]
TILES = [(0.9, 0.9, 0.87), (0.62, 0.76, 0.74), (0.66, 0.74, 0.84), (0.88, 0.82, 0.7)]
STEEL = (0.62, 0.64, 0.67, 1)


def add_room(spec: mujoco.MjSpec, scene: Scene) -> None:
    rng = np.random.default_rng(scene.decor)
    room = spec.worldbody.add_body(name="room")
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = (0.45,) * 3, (0.3,) * 3
    spec.visual.headlight.specular = (0.25,) * 3
    room.add_light(pos=(-0.9, -0.2, 2.2), dir=(0.6, 0.1, -1), diffuse=(0.4, 0.39, 0.36), cutoff=60, exponent=1)
    if any(item.is_room for item in scene.objects):
        sky = {"type": mujoco.mjtTexture.mjTEXTURE_SKYBOX, "builtin": mujoco.mjtBuiltin.mjBUILTIN_FLAT}
        spec.add_texture(name="sky", rgb1=TILES[0], rgb2=TILES[0], width=8, height=48, **sky)
        return

    _material(spec, "tiles", _tiles() * rng.choice(TILES), repeat=(5, 10))
    _material(spec, "worktop", _grain(rng) * rng.choice(WORKTOPS), repeat=(1, 1))
    box(room, (-3, -3, FLOOR_Z - 0.1), (3, 3, FLOOR_Z), rgba=(0.55, 0.53, 0.5, 1))
    # A flat texture maps onto a box's z faces, so the wall is a slab stood on edge.
    for pos, along in (((scene.wall_x + 0.05, 0, 0.4), (0, -1, 0)), ((0, HALF_WIDTH + 0.05, 0.4), (1, 0, 0))):
        axes = (*along, 0, 0, 1)
        room.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=pos, xyaxes=axes, size=(3, 1.3, 0.05), material="tiles")
    if scene.table:
        _counter(room, scene)
    else:
        rod(room, (-0.04, 0, FLOOR_Z), (-0.04, 0, 0), 0.13, rgba=(0.3, 0.31, 0.33, 1))


def _counter(room: mujoco.MjsBody, scene: Scene) -> None:
    slabs = [((FRONT_X, scene.wall_x), (-HALF_WIDTH, HALF_WIDTH))]
    if basin := scene.basin:
        slabs = [
            ((FRONT_X, scene.wall_x), (-HALF_WIDTH, basin.y[0])),
            ((FRONT_X, scene.wall_x), (basin.y[1], HALF_WIDTH)),
            ((FRONT_X, basin.x[0]), basin.y),
            ((basin.x[1], scene.wall_x), basin.y),
        ]
        _basin(room, basin)
    for x, y in slabs:
        box(room, (x[0], y[0], -SLAB), (x[1], y[1], 0), material="worktop")
    edges = np.linspace(-HALF_WIDTH, HALF_WIDTH, 5)
    for left, right in pairwise(edges):
        door = (FRONT_X + 0.02, left + 0.004, FLOOR_Z + 0.08), (FRONT_X + 0.04, right - 0.004, -SLAB)
        box(room, *door, rgba=(0.27, 0.36, 0.42, 1), **VISUAL_ONLY)


def _basin(room: mujoco.MjsBody, basin: Basin) -> None:
    (x0, x1), (y0, y1), bottom, lip = basin.x, basin.y, -basin.depth, 0.008
    box(room, (x0, y0, bottom - 0.01), (x1, y1, bottom), rgba=STEEL)
    for x in (x0, x1):
        box(room, (x - lip, y0 - lip, bottom), (x + lip, y1 + lip, 0.002), rgba=STEEL)
    for y in (y0, y1):
        box(room, (x0, y - lip, bottom), (x1, y + lip, 0.002), rgba=STEEL)
    drain = np.array([(x0 + x1) / 2, (y0 + y1) / 2, bottom])
    rod(room, drain, np.add(drain, (0, 0, 0.001)), 0.028, rgba=(0.25, 0.26, 0.28, 1), **VISUAL_ONLY)


def _tiles() -> np.ndarray:
    shade = np.ones((64, 64, 1))
    shade[:3], shade[:, :2] = 0.78, 0.78
    return shade


def _grain(rng: Generator) -> np.ndarray:
    streaks = gaussian_filter(rng.normal(size=(256, 256)), (25, 0.8), mode="wrap")
    return (0.95 + 0.025 * streaks / streaks.std())[..., None]


def _material(spec: mujoco.MjSpec, name: str, image: np.ndarray, repeat: tuple[float, float]) -> None:
    texture = spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, nchannel=3)
    texture.height, texture.width = image.shape[:2]
    texture.data = (image.clip(0, 1) * 255).astype(np.uint8).tobytes()
    material = spec.add_material(name=name, texrepeat=np.multiply(repeat, 2), texuniform=True, specular=0.1)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
