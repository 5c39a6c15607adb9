"""The arm as a calibration target: its shape is known, and so is where it stands."""

from functools import cache

import mujoco
import numpy as np

from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample, near
from tools.geometry.pose import Array
from tools.geometry.registration import register
from tools.robot import panda


def correction_from_arm(view: Observation, q: Array, width: float, error: float) -> Array:
    """The rigid motion (4, 4) that lays what a fixed camera sees of the arm on the arm."""
    model, patches = _shell()
    data = mujoco.MjData(model)
    data.qpos = np.r_[q, width / 2, width / 2]
    mujoco.mj_kinematics(model, data)
    shell = np.concatenate(
        [data.geom_xpos[geom] + points @ data.geom_xmat[geom].reshape(3, 3).T for geom, points in patches]
    )
    seen = view.points[::3, ::3][view.valid[::3, ::3]]
    seen = downsample(seen[seen[:, 2] > 0.05], 0.01)
    return register(seen[near(seen, shell[::10], error + 0.01)], shell, error)


@cache
def _shell() -> tuple[mujoco.MjModel, list[tuple[int, Array]]]:
    """Points on the visible meshes; those for collisions are up to a centimetre off."""
    model, rng, patches = panda.panda_spec().compile(), np.random.default_rng(0), []
    for geom in np.flatnonzero(model.geom_group == panda.VISUAL_GROUP):
        mesh = model.mesh(model.geom_dataid[geom])
        corners = model.mesh_vert[mesh.vertadr[0] + model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]]
        areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
        chosen = rng.choice(corners, int(areas.sum() / 0.002**2), p=areas / areas.sum())
        patches.append(
            (int(geom), downsample(np.einsum("nk,nkj->nj", rng.dirichlet(np.ones(3), len(chosen)), chosen), 0.004))
        )
    return model, patches
