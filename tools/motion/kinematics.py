"""Where the Panda's hand and skin are for given joint angles, and the reverse. It knows nothing of the scene."""

from dataclasses import dataclass
from functools import cached_property

import daqp
import mink
import mujoco
import numpy as np

from tools.geometry.cloud import downsample
from tools.geometry.pose import Array, log, pose
from tools.robot import panda
from tools.robot.interface import CONTROL_PERIOD

# A nearly straight elbow is a singularity, where the arm can neither yield nor feel.
WORKING_MIN, WORKING_MAX = (
    panda.SHARED_RANGE[0] + 0.04,
    panda.SHARED_RANGE[1] - (0.04, 0.04, 0.04, 0.518, 0.04, 0.04, 0.04),
)
_SPARE_TORQUE = panda.TORQUE_LIMIT - (5, 45, 20, 25, 2, 2.5, 1)
_DAMPING = 1e-5 * np.eye(7)
_POSTURES = np.array(  # starts for the solver: hand down, ahead, to either side
    [
        [0, 0.0, 0, -2.0, 0, 2.0, 0.785],
        [0, -0.1, 0, -2.5, 0, 3.3, 0.785],
        [0.4, 0.3, 0, -1.8, -1.2, 1.8, 0.785],
        [-0.4, 0.3, 0, -1.8, 1.2, 1.8, 0.785],
    ]
)


@dataclass(frozen=True, eq=False)
class Skin:
    """Points on a surface, each standing for a ball."""

    points: Array  # (n, 3)
    radii: Array  # (n,)


class Kinematics:
    def __init__(self) -> None:
        self._model = panda.panda_spec(visual=False).compile()
        self._model.jnt_range[:7] = np.c_[WORKING_MIN, WORKING_MAX]
        self._configuration = mink.Configuration(self._model)
        self._task = mink.FrameTask("hand", "site", position_cost=1.0, orientation_cost=0.15, lm_damping=0.1)
        self._hand = self._configuration.data.site("hand")

    def forward(self, q: Array) -> Array:
        self._set(q)
        return pose(self._hand.xpos, self._hand.xmat.reshape(3, 3))

    def track(self, q: Array, T_world_hand: Array, period: float = CONTROL_PERIOD) -> Array:
        """One step of differential inverse kinematics, within the joints' ranges and speeds."""
        q = q.clip(WORKING_MIN, WORKING_MAX)
        self._set(q)
        self._task.set_target(mink.SE3.from_matrix(T_world_hand))
        H, c = self._task.compute_qp_objective(self._configuration)
        # As plain bounds, the limits cost a third of what mink's general constraints do.
        stride = 0.8 * period * panda.SPEED_LIMIT
        most, least = np.minimum((WORKING_MAX - q) / 2, stride), np.maximum((WORKING_MIN - q) / 2, -stride)
        return q + daqp.solve(H[:7, :7] + _DAMPING, c[:7], np.empty((0, 7)), most, least, np.zeros(7, np.intc))[0]

    def solve(self, T_world_hand: Array, start: Array, most_steps: int = 40) -> Array | None:
        """The solution nearest to `start`, if there is one."""
        q = start
        for _ in range(most_steps):
            q, before = self.track(q, T_world_hand, period=0.25), q
            if np.abs(q - before).max() < 2e-3:
                break
        error = np.linalg.inv(self.forward(q)) @ T_world_hand
        return q if np.linalg.norm(error[:3, 3]) < 0.001 and np.linalg.norm(log(error[:3, :3])) < 0.02 else None

    def solve_anew(self, T_world_hand: Array) -> Array | None:
        """A solution in a natural posture, if there is one."""
        starts = _POSTURES.copy()
        starts[:, 0] += np.arctan2(T_world_hand[1, 3], T_world_hand[0, 3])
        hands = [self.forward(start)[:3, :3] for start in starts]
        for i in np.argsort([-hand[:, 2] @ T_world_hand[:3, 2] for hand in hands])[:2]:
            turn = hands[i].T @ T_world_hand[:3, :3]
            starts[i, 6] += np.arctan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1])
            starts[i, 6] = np.clip((starts[i, 6] + np.pi) % (2 * np.pi) - np.pi, -2.8, 2.8)
            if (q := self.solve(T_world_hand, starts[i])) is not None:
                return q
        return None

    def strength(self, q: Array, direction: Array) -> float:
        """Newtons that the hand can push with along `direction`, leaving each joint torque for the arm's weight."""
        self._set(q)
        model, data = self._model, self._configuration.data
        jacobian = np.empty((3, model.nv))
        mujoco.mj_jacSite(model, data, jacobian, None, model.site("hand").id)
        return float(np.min(_SPARE_TORQUE / (np.abs(direction @ jacobian[:, :7]) + 1e-6)))

    def touches_itself(self, q: Array) -> bool:
        self._set(q, width=0.01)
        mujoco.mj_collision(self._model, self._configuration.data)
        return bool(self._configuration.data.ncon)

    def skin(self, q: Array, width: float, parts: slice = slice(None)) -> Skin:
        """The surface in the world, or that of some `parts`: links 0 to 7, the palm and the two fingers."""
        self._set(q, width)
        data, patches = self._configuration.data, self._patches[parts]
        points = [data.geom_xpos[geom] + patch.points @ data.geom_xmat[geom].reshape(3, 3).T for geom, patch in patches]
        return Skin(np.concatenate(points), np.concatenate([patch.radii for _, patch in patches]))

    def hand_skin(self, width: float, parts: slice) -> Skin:
        """The surface of `parts` of the hand, in the hand's frame."""
        skin, T_world_hand = self.skin(panda.HOME, width, parts), self.forward(panda.HOME)
        return Skin((skin.points - T_world_hand[:3, 3]) @ T_world_hand[:3, :3], skin.radii)

    def _set(self, q: Array, width: float = 0.0) -> None:
        wanted = np.concatenate([q, (width / 2, width / 2)])
        if (wanted != self._configuration.data.qpos).any():
            self._configuration.update(wanted)

    @cached_property
    def _patches(self) -> list[tuple[int, Skin]]:
        model, patches = self._model, []
        mix = np.random.default_rng(0).dirichlet(np.ones(3), 150)
        spacing = [(0.03, 0.015)] * 7 + [(0.018, 0.007), (0.012, 0.004)] + [(0.005, 0.001)] * 2
        geoms = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_MESH)
        for geom, (pitch, radius) in zip(geoms, spacing, strict=True):
            mesh = model.mesh(model.geom_dataid[geom])
            faces = model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
            points = downsample((mix @ model.mesh_vert[mesh.vertadr[0] + faces]).reshape(-1, 3), pitch)
            patches.append((int(geom), Skin(points, np.full(len(points), radius))))
        return patches


MOVING, MOVING_LINKS, WRIST = slice(2, 11), slice(2, 8), slice(5, 9)
HAND, PALM, FINGERS = slice(8, 11), slice(8, 9), slice(9, 11)


def is_stretched(q: Array) -> bool:
    """Whether the elbow is so straight that turning the hand any further could use up the last of the reach."""
    return bool(q[3] > -1.25)


def is_overstretched(q: Array) -> bool:
    """Whether the elbow is so straight that a stroke has to end."""
    return bool(q[3] > WORKING_MAX[3] - 0.2)


def is_at_full_reach(q: Array) -> bool:
    """Whether it is overstretched, or within the servos' play of that."""
    return is_overstretched(q + 0.03)


def room_in_joints(q: Array) -> float:
    """Radians to the nearest joint limit."""
    return float(np.minimum(q - WORKING_MIN, WORKING_MAX - q).min())
