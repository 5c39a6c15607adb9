"""Judges that read the simulator's truth, as the papers' rewards do."""

import copy

import mujoco
import numpy as np

from tools.geometry.pose import Array, unit
from tools.robot.sim.catalogue import OBJECTS
from tools.robot.sim.loose import BASIN, LiftJudge, PlaceJudge, PourJudge, TrueJudge, corners
from tools.robot.sim.simulator import Simulator
from tools.robot.sim.world import Placed

EPISODE_STEPS = 500
NOWHERE = Placed("", -1, [], None, [])  # a target that is not what the camera took it for
LOOSE_JUDGES: dict[str, type[LiftJudge | PlaceJudge | PourJudge]] = {
    "pick_up": LiftJudge,
    "place": PlaceJudge,
    "pour": PourJudge,
}


class SimulatorReferee:
    can_reset = True

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    def judge(
        self, name: str, action: str, points: Array, target: tuple[str, Array] | None = None
    ) -> "JointJudge | LiftJudge | PlaceJudge | PourJudge":
        if action not in LOOSE_JUDGES:
            return self._joint_judge(name, action, points)
        item, receiver = self._object_at(name, points), self._object_at(*target) if target else None
        receiver = BASIN if target and target[0] == BASIN.name else receiver
        item = None if item and item.is_room else item  # no part of it can be carried off
        if action == "place" and target and receiver and receiver.is_room:
            return PlaceJudge(self._simulator, item, receiver, spot=target[1])
        return LOOSE_JUDGES[action](self._simulator, item, receiver if receiver or not target else NOWHERE)

    def _object_at(self, name: str, points: Array) -> Placed | None:
        """The smallest object whose box holds the points, unless it is known to be something else."""
        model, data, fits = self._simulator.model, self._simulator.data, []
        for item in self._simulator.world.objects:
            axes = data.xmat[item.body].reshape(3, 3)
            outline, seen = corners(model, data, item.body) @ axes, points @ axes
            inside = np.all((seen > outline.min(axis=0) - 0.01) & (seen < outline.max(axis=0) + 0.01), axis=1)
            if inside.mean() > 0.5 and _could_be(item, name):
                fits.append((round(inside.mean(), 1), -np.prod(np.ptp(outline, axis=0)), item))
        return max(fits, key=lambda fit: fit[:2])[2] if fits else None

    def _joint_judge(self, name: str, action: str, points: Array) -> "JointJudge":
        return JointJudge(self._simulator, self._scored_joints(name, points), opening=action in ("turn_on", "open"))

    def resets(self) -> "Resets":
        return Resets(self._simulator)

    def episodes(self, name: str, action: str, points: Array, dense: bool) -> "TurnFaucetEpisodes":
        return TurnFaucetEpisodes(self._simulator, self._joint_judge(name, action, points), dense)

    def _scored_joints(self, name: str, points: Array) -> list[int]:
        """Those of the jointed object that the points lie on, unless it is known to be something else."""
        model, data = self._simulator.model, self._simulator.data
        eye, geom, owners, parts = data.camera("fixed").xpos, np.zeros(1, np.int32), [], []
        for ray in unit(points[:: len(points) // 200 + 1] - eye):
            mujoco.mj_ray(model, data, eye, ray, None, True, -1, geom)
            parts.append(model.body_weldid[model.geom_bodyid[geom[0]]] if geom[0] >= 0 else 0)
            owners.append(model.body_rootid[model.geom_bodyid[geom[0]]] if geom[0] >= 0 else 0)
        possible = [item for item in self._simulator.world.objects if item.joints and _could_be(item, name)]
        item = max(possible, key=lambda item: owners.count(item.body), default=None)
        if not item or owners.count(item.body) <= len(owners) / 4:
            return []
        # A room has many fittings, and only those count whose moving parts were taken for the object.
        return [
            joint for joint in item.joints if not item.is_room or parts.count(model.jnt_bodyid[joint]) > len(parts) / 8
        ]


def _could_be(item: Placed, name: str) -> bool:
    """A model from a file has no name of its own, and the person may call anything by a name of theirs."""
    return item.name == name or item.name not in OBJECTS or name not in OBJECTS


class JointJudge(TrueJudge):
    """On or open means that any scored joint is; off or closed, that all are. Without one, nothing is ever done."""

    def __init__(self, simulator: Simulator, joints: list[int], opening: bool) -> None:
        self._simulator, self.joints, self._opening = simulator, joints, opening

    def progress(self) -> float:
        if not self.joints:
            return 0.0
        most_open = float(self._simulator.openness(self.joints, self._simulator.data.qpos).max())
        return most_open if self._opening else 1 - most_open

    def remarks(self) -> dict[str, int]:
        return {}


class Resets:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._start = simulator, copy.copy(simulator.data)
        self._pace, simulator.pace = simulator.pace, None  # nobody wants to watch 400 attempts in real time

    def reset(self) -> None:
        self._simulator.restore(self._start)

    def close(self) -> None:
        self._simulator.restore(self._start)
        self._simulator.after_step, self._simulator.pace = None, self._pace


class TurnFaucetEpisodes(Resets):
    """The reward of ManiSkill2's TurnFaucet, summed over the control steps of an episode of fixed length.

    With e the angle still to go and d the distance from the fingers to the handle, a step earns 10 on success, else

        3 (1 - tanh 2e) - 5 tanh(2 (e - e_previous)), and with the dense reward also 1 - tanh 5d.
    """

    def __init__(self, simulator: Simulator, judge: JointJudge, dense: bool) -> None:
        super().__init__(simulator)
        self._judge, self._dense, model = judge, dense, simulator.model
        self._range = float(np.ptp(model.jnt_range[judge.joints], axis=1).max(initial=0))
        self._handle = np.flatnonzero(np.isin(model.geom_bodyid, model.jnt_bodyid[judge.joints]))
        self._finger = model.body("left_finger").geomadr[0]
        self._steps: list[tuple[float, float]] = []

    def reset(self) -> None:
        super().reset()
        self._simulator.after_step, self._steps = self._record, []
        self._record()

    def episode_return(self) -> float:
        # The episode's length must not count, so a short one stays in its last state.
        progress, distance = np.array((self._steps + self._steps[-1:] * EPISODE_STEPS)[: EPISODE_STEPS + 1]).T
        to_go = np.maximum(0.9 - progress, 0) * self._range
        shaped = 3 * (1 - np.tanh(2 * to_go[1:])) - 5 * np.tanh(2 * np.diff(to_go))
        reward = shaped + self._dense * (1 - np.tanh(5 * distance[1:]))
        return float(np.where(progress[1:] > 0.9, 10.0, reward).sum().round(1))  # finer than this is the solver's noise

    def _record(self) -> None:
        model, data = self._simulator.model, self._simulator.data
        handle = self._handle if self._dense else ()
        gaps = [mujoco.mj_geomDistance(model, data, self._finger, geom, 2.0, None) for geom in handle]
        self._steps.append((self._judge.progress(), max(min(gaps, default=2.0), 0.0)))
