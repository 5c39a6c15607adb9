"""Judges of what is done to free objects: lifting, placing and pouring. They read the simulator's truth."""

from itertools import product

import mujoco
import numpy as np

from tools.geometry.cloud import near
from tools.geometry.pose import UP, Array
from tools.robot.sim.simulator import Simulator
from tools.robot.sim.world import Placed

CLEAR = 0.05  # m
AT_REST = 0.02  # m/s
UPRIGHT = np.cos(np.radians(45))
BASIN = Placed("sink", -2, [], None, [])  # whatever of the room lies between the counter and the floor
_ASIDE = 1e-4 * np.array([(3, 1, 0), (-1, -2, 0)])  # m
_SIGNS = np.array(list(product((-1, 1), repeat=3)))


def corners(model: mujoco.MjModel, data: mujoco.MjData, body: int) -> Array:
    """(n, 3) in the world: the vertices of an object's solid meshes, and the corners of its other shapes' boxes."""
    found = []
    for geom in np.flatnonzero((model.body_rootid[model.geom_bodyid] == body) & (model.geom_contype > 0)):
        local = model.geom_aabb[geom, :3] + _SIGNS * model.geom_aabb[geom, 3:]
        if model.geom_type[geom] == int(mujoco.mjtGeom.mjGEOM_MESH):
            mesh = model.geom_dataid[geom]
            local = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        found.append(data.geom_xpos[geom] + local @ data.geom_xmat[geom].reshape(3, 3).T)
    return np.concatenate(found or [data.xpos[[body]]])


class TrueJudge:
    name, sure = "simulator", True

    def check(self) -> None:
        """It has the truth at every moment."""

    def attempted(self, touch: object) -> None:
        """It needs no account of an attempt."""

    def overrule(self) -> None:
        """It keeps nothing."""


class _LooseJudge(TrueJudge):
    """Without an `item`, as when the camera took something else for it, nothing is ever done."""

    def __init__(self, simulator: Simulator, item: Placed | None, target: Placed | None = None) -> None:
        self._simulator, self._model, self._item, self._target = simulator, simulator.model, item, target
        self._balls = [ball for each in simulator.world.objects for ball in each.balls]
        self._contents = [ball for ball in self._balls if item and self._holder(ball) == item.body]

    def remarks(self) -> dict[str, int]:
        allowed = [each.body for each in (self._item, self._target) if each]
        spilled = sum(self._holder(ball) not in allowed for ball in self._contents)
        return {"spilled": spilled} if spilled else {}

    def _below(self, data: mujoco.MjData, point: Array, own: int) -> tuple[int, float]:
        """The object under a point, other than `own` and the balls, and how far down it is."""
        geom, drop = np.zeros(1, np.int32), 0.0
        while (gap := mujoco.mj_ray(self._model, data, point - UP * drop, -UP, None, True, own, geom)) >= 0:
            root, drop = self._model.body_rootid[self._model.geom_bodyid[geom[0]]], drop + gap + 1e-4
            if root not in (own, self._model.body("link0").id, *self._balls):
                sunk = root == self._model.body("room").id and -0.5 < point[2] - drop < -0.02
                return BASIN.body if sunk else int(root), drop
        return 0, np.inf

    def _holder(self, ball: int) -> int:
        """What a ball lies on or in. One ray alone may slip through a seam."""
        data = self._simulator.data
        return min((self._below(data, data.xpos[ball] + aside, ball) for aside in _ASIDE), key=lambda hit: hit[1])[0]

    def _rests(self, body: int) -> bool:
        return bool(np.linalg.norm(self._simulator.data.qvel[self._model.body_dofadr[body] :][:3]) < AT_REST)

    def _in_hand(self, item: Placed) -> bool:
        roots = self._model.body_rootid[self._model.geom_bodyid[self._simulator.data.contact.geom]]
        return any(set(pair) == {item.body, self._model.body("link0").id} for pair in roots.tolist())


class LiftJudge(_LooseJudge):
    """Picked up is to have hung 5 cm clear for a second."""

    def progress(self) -> float:
        if not self._item or not self._in_hand(self._item):
            return 0.0
        data, gaps, past = mujoco.MjData(self._model), [], self._simulator.last_second
        for qpos in (past[0], past[len(past) // 2], past[-1]):
            data.qpos = qpos
            mujoco.mj_kinematics(self._model, data)
            outline = corners(self._model, data, self._item.body)
            gaps.append(self._below(data, outline[outline[:, 2].argmin()] + 0.002 * UP, self._item.body)[1] - 0.002)
        return 1.0 if min(gaps) >= CLEAR else 0.8 * max(min(gaps), 0) / CLEAR


class PlaceJudge(_LooseJudge):
    """Placed is to rest, let go, on or in the target. On the table it must also stand as it did in the hand.

    Where the target is a part of the room, `spot` (n, 3) is its surface. The object must stand upright over that.
    """

    def __init__(
        self, simulator: Simulator, item: Placed | None, target: Placed | None = None, spot: Array | None = None
    ) -> None:
        super().__init__(simulator, item, target)
        self._spot = spot
        self._up = simulator.data.xmat[item.body].reshape(3, 3)[2].copy() if item else UP

    def progress(self) -> float:
        data, item = self._simulator.data, self._item
        if not item or self._in_hand(item) or not self._rests(item.body):
            return 0.0
        middle = data.subtree_com[item.body]
        support, drop = self._below(data, middle, item.body)
        if self._spot is not None:
            on_table = bool(near((middle - UP * drop)[None], self._spot, 0.02)[0])
        elif self._target:
            return float(support == self._target.body)
        elif rooms := [each.body for each in self._simulator.world.objects if each.is_room]:
            on_table = support in rooms
        else:
            on_table = support == self._model.body("room").id and middle[2] > 0
        stands = max(data.xmat[item.body].reshape(3, 3)[2] @ np.transpose([self._up, UP])) > UPRIGHT
        return float(on_table) * (1.0 if stands else 0.5)


class PourJudge(_LooseJudge):
    """Poured is when all the balls rest in the target: those that are in the vessel or, if it is empty, once were."""

    def __init__(self, simulator: Simulator, item: Placed | None, target: Placed | None = None) -> None:
        super().__init__(simulator, item, target)
        self._wanted = self._contents or (item.balls if item else [])

    def progress(self) -> float:
        poured = [
            self._target and self._holder(ball) == self._target.body and self._rests(ball) for ball in self._wanted
        ]
        return 1.0 if poured and all(poured) else 0.9 * sum(map(bool, poured)) / max(len(poured), 1)

    def remarks(self) -> dict[str, int]:
        if not self._item:
            return {}
        left = sum(self._holder(ball) == self._item.body for ball in self._contents)
        return {"spilled": 0, "balls": len(self._contents), "left": left} | super().remarks()
