"""A Panda in MuJoCo, behind the Robot interface."""

import io
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import mujoco
import numpy as np
from PIL import Image

from tools.errors import Stopped
from tools.geometry.camera import Observation
from tools.geometry.pose import Array, Mask, log, pose
from tools.robot import panda
from tools.robot.interface import CONTACT_STIFFNESS, CONTROL_PERIOD, ArmState, CameraName
from tools.robot.sim.renderer import Renderer
from tools.robot.sim.scene import Scene
from tools.robot.sim.stability import diverged
from tools.robot.sim.world import (
    DAMPING,
    FINGER_STIFFNESS,
    OPENGL_FROM_PINHOLE,
    STIFFNESS,
    TIMESTEP,
    World,
    build_world,
)
from tools.storage import write_whole

SUBSTEPS = round(CONTROL_PERIOD / TIMESTEP)
FINGER_SPEED = 0.05  # m/s, each
TORQUE_FILTER = 0.04  # s: the time constant that smooths the joints' external torques
CONTACT_DAMPING = (200.0, 0.5)  # N s/m and N m s/rad
ELBOW_STOP = -0.8  # rad
DEPTH_NOISE = 0.001  # m of standard deviation at 1 m. It grows with the square of the depth, as a stereo camera's does
BRAKED, BRAKING_RATE, BRAKING_TIME = 0.02, 100.0, 0.12  # rad/s, 1/s and s
STILL = 2e-5  # m or rad, which no pixel shows
DRIP = 0.1  # of a valve's range: below this it is shut
_THROUGH_PERIOD = np.arange(1, SUBSTEPS + 1)[:, None] / SUBSTEPS
_FILTER = TIMESTEP / TORQUE_FILTER * (1 - TIMESTEP / TORQUE_FILTER) ** np.arange(SUBSTEPS)[::-1]  # by substep
_LEAD, _EYE = DAMPING / STIFFNESS / CONTROL_PERIOD, np.eye(7)
_SPRINGS, _DAMPERS = np.repeat(CONTACT_STIFFNESS, 3), np.repeat(CONTACT_DAMPING, 3)


class Simulator:
    """Time passes only in `step`. With `pace`, robot seconds pass no faster than that many per second."""

    T_hand_camera: Array | None = panda.T_HAND_CAMERA
    home, calibration_error = panda.HOME, 0.0

    def __init__(self, scene: Scene | World) -> None:
        self.world = build_world(scene) if isinstance(scene, Scene) else scene
        self.model, self.data = self.world.model, mujoco.MjData(self.world.model)
        self.pace: float | None = None
        self.after_step: Callable[[], None] | None = None
        self._renderer = Renderer(self.model)
        self._stop = threading.Event()
        self._hand = self.model.site("hand").id
        self._goal = mujoco.MjData(self.model)  # only for the hand's pose at the commanded angles
        self._drawn: dict[str, tuple[Array, tuple[np.ndarray, np.ndarray]]] = {}
        self._geom_ids: tuple[Array, np.ndarray] | None = None
        self._last_step = self._shown_time = 0.0
        self._target: Array = panda.HOME
        self.reset()

    def reset(self) -> None:
        """The scene as it began. The clock runs on."""
        self._noise = np.random.default_rng(0)
        start = mujoco.MjData(self.model)
        start.qpos = self.world.start_qpos
        self.restore(start)

    def restore(self, earlier: mujoco.MjData) -> None:
        clock = self.data.time
        mujoco.mj_copyData(self.data, self.model, earlier)
        self.data.time, self._external = clock, np.zeros(7)
        self._hold()
        self.data.ctrl[7:9] = self.data.qpos[7:9]
        mujoco.mj_forward(self.model, self.data)
        self.shown_qpos = self.data.qpos.copy()  # replaced whole, so other threads never see half a step
        self.last_second = deque([self.shown_qpos], maxlen=round(1 / CONTROL_PERIOD) + 1)

    def observe(self, camera: CameraName = "fixed") -> Observation:
        colour, depth = self._frame(camera)
        depth = depth + DEPTH_NOISE * depth**2 * self._noise.standard_normal(depth.shape, np.float32)
        height, width = depth.shape
        focal = height / 2 / np.tan(np.radians(self.model.camera(camera).fovy[0]) / 2)
        intrinsics = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        lens = self.data.camera(camera)
        return Observation(colour, depth, intrinsics, pose(lens.xpos, lens.xmat.reshape(3, 3) @ OPENGL_FROM_PINHOLE))

    def picture(self, camera: str) -> Image.Image:
        """The view from `fixed`, `wrist` or `audience`. Safe to call from any thread."""
        return Image.fromarray(self._frame(camera)[0])

    def imagine(self, qpos: Array, camera: str = "fixed") -> Image.Image:
        """The view if things stood otherwise. It is only drawn; nothing moves."""
        return Image.fromarray(self._render(camera, qpos)[0])

    def example_goals(self) -> dict[str, Image.Image]:
        goals = {}
        for item in [item for item in self.world.objects if item.joints and not item.is_room][:4]:
            qpos = self.world.start_qpos.copy()
            qpos[self.model.jnt_qposadr[item.joints[0]]] = self.model.jnt_range[item.joints[0], 1]
            goals[f"{item.name} {'on' if item.name == 'faucet' else 'open'}"] = self.imagine(qpos)
        return goals

    def state(self) -> ArmState:
        data = self.data
        # As on the real arm, the wrench is estimated from the joints' external torques, so it feels the elbow too.
        J = self._jacobian()
        wrench = np.linalg.solve(J @ J.T + 1e-5 * _EYE[:6, :6], J @ self._external)
        T_world_hand = pose(data.site_xpos[self._hand], data.site_xmat[self._hand].reshape(3, 3))
        return ArmState(data.time, data.qpos[:7].copy(), T_world_hand, data.qpos[7:9].sum(), wrench[:3], wrench[3:])

    def step(self, q: Array, width: float, compliant: bool = False) -> ArmState:
        if self._stop.is_set():
            self._brake()
            raise Stopped
        limit = panda.SPEED_LIMIT * CONTROL_PERIOD
        if compliant:  # a spring's anchor may jump; the speed limit is for the servos
            self._target = q - (q - self._target).clip(-limit, limit)
        move = (q.clip(panda.Q_MIN, panda.Q_MAX) - self._target).clip(-limit, limit)
        targets = self._target + _THROUGH_PERIOD * move
        # The lead cancels the servos' damping at the wanted speed.
        set_points, feedback = self._impedance_control(targets) if compliant else (targets + _LEAD * move, None)
        finger = min(width, panda.MAX_WIDTH) / 2 if width > 0 else -panda.GRIP_FORCE / FINGER_STIFFNESS
        self._close_toward(finger)
        model, data, felt = self.model, self.data, np.empty((SUBSTEPS, 7))
        servos, angles, speeds, constraint = data.ctrl[:7], data.qpos[:7], data.qvel[:7], data.qfrc_constraint[:7]
        for substep, set_point in enumerate(set_points):
            servos[:] = set_point if feedback is None else set_point + feedback @ np.concatenate((angles, speeds))
            mujoco.mj_step(model, data)
            felt[substep] = constraint
        self._target, self._external = targets[-1], (1 - _FILTER.sum()) * self._external + _FILTER @ felt
        self._finish_step()
        if self.pace:
            self._stop.wait(self._last_step + CONTROL_PERIOD / self.pace - time.monotonic())
            self._last_step = time.monotonic()
        return self.state()

    def idle(self, seconds: float) -> None:
        """Let time pass with the servos as they are."""
        mujoco.mj_step(self.model, self.data, round(seconds / TIMESTEP))
        self._finish_step()

    def stop(self) -> None:
        self._stop.set()

    def resume(self) -> None:
        self._stop.clear()

    def let_go(self) -> None:
        """With no steps, no time passes."""

    def openness(self, joints: list[int], qpos: Array) -> Array:
        """Where each joint stands in its range, from 0 to 1."""
        low, high = self.model.jnt_range[joints, 0], self.world.open_at[joints]
        return ((qpos[self.model.jnt_qposadr[joints]] - low) / (high - low)).clip(0, 1)

    def true_mask(self, body: int, qpos: Array | None = None) -> Mask:
        """The fixed camera's pixels that show a body and its children. For scoring only."""
        inside = np.arange(self.model.nbody) == body
        for child in range(body + 1, self.model.nbody):  # parents come first
            inside[child] = inside[self.model.body_parentid[child]]
        qpos = self.shown_qpos if qpos is None else qpos
        if not self._geom_ids or self._geom_ids[0] is not qpos:
            self._geom_ids = qpos, self._render("fixed", qpos, as_ids=True)[0]
        return np.r_[inside[self.model.geom_bodyid], False][self._geom_ids[1]]

    def save_world(self, folder: Path) -> None:
        model = np.empty(mujoco.mj_sizeModel(self.model), np.uint8)
        mujoco.mj_saveModel(self.model, None, model)  # given a file, MuJoCo tells of no failed write
        write_whole(folder / "world.mjb", model.tobytes())
        np.save(qpos := io.BytesIO(), self.shown_qpos)
        write_whole(folder / "qpos.npy", qpos.getvalue())

    def close(self) -> None:
        self._renderer.close()

    def _jacobian(self) -> Array:
        jacobian = np.empty((6, self.model.nv))
        mujoco.mj_jacSite(self.model, self.data, jacobian[:3], jacobian[3:], self._hand)
        return jacobian[:, :7]

    def _impedance_control(self, targets: Array) -> tuple[Array, Array]:
        """Set points (n, 7), and a gain on (q, q') to add, at which the servos give J^T (K error - D J q')."""
        J = self._jacobian()
        elbow = _EYE - J.T @ np.linalg.solve(J @ J.T + 1e-12 * _EYE[:6, :6], J)
        spring = J.T * _SPRINGS @ J + 50 * elbow
        damper = J.T * _DAMPERS @ J + 10 * elbow - _EYE * DAMPING
        q, speed = self.data.qpos[:7], self.data.qvel[:7]
        # The springs may be stretched far, so only the change within this period is taken as linear.
        self._goal.qpos[:7] = goal = targets[-1]
        mujoco.mj_kinematics(self.model, self._goal)
        here, there = self.data.site(self._hand), self._goal.site(self._hand)
        error = np.concatenate((there.xpos - here.xpos, log(there.xmat.reshape(3, 3) @ here.xmat.reshape(3, 3).T)))
        correction = J.T @ (_SPRINGS * (error - J @ (goal - q)))
        # The hand's springs lose their hold on a straightening elbow, so it has a stop of its own.
        correction[3] -= (150 * (q[3] - ELBOW_STOP) + 15 * speed[3]) * (q[3] > ELBOW_STOP)
        feedback = np.concatenate((_EYE * STIFFNESS - spring, -damper), axis=1) / STIFFNESS[:, None]
        return (targets @ spring.T + correction) / STIFFNESS, feedback

    def _close_toward(self, finger: float) -> None:
        # The set point never strays beyond where the force saturates, so the fingers answer at once.
        slack, actual = panda.GRIP_FORCE / FINGER_STIFFNESS * 1.1, self.data.qpos[7:9].sum() / 2
        current, stride = self.data.ctrl[7], FINGER_SPEED * CONTROL_PERIOD
        wanted = min(max(finger, current - stride), current + stride)
        self.data.ctrl[7:9] = min(max(wanted, actual - slack), actual + slack)

    def _hold(self) -> None:
        self._target = self.data.qpos[:7].copy()
        self.data.ctrl[:7] = self._target

    def _brake(self) -> None:
        """The fingers stay as they were told, so that nothing is dropped."""
        data, momentum = self.data, np.empty(self.model.nv)
        for _ in range(round(BRAKING_TIME / CONTROL_PERIOD)):
            if np.abs(data.qvel[:7]).max() < BRAKED:
                break
            for _ in range(SUBSTEPS):
                self._hold()  # a set point that stayed where the stop came would pull the arm back to it
                # Against the momentum: a torque against the speed chatters where two joints are in line.
                mujoco.mj_mulM(self.model, data, momentum, data.qvel)
                data.ctrl[:7] -= BRAKING_RATE * momentum[:7] / STIFFNESS
                mujoco.mj_step(self.model, data)
            self._finish_step()
        self._hold()
        data.ctrl[:7] -= data.qfrc_constraint[:7] / STIFFNESS  # or a load would bend the servos
        for _ in range(50):
            if np.abs(data.qvel[:7]).max() < 1e-3:
                break
            self.idle(CONTROL_PERIOD)

    def _rewind(self) -> None:
        """MuJoCo has reset everything by itself, which would pass for a tap that was shut."""
        earlier = mujoco.MjData(self.model)
        earlier.qpos, self.data.time = self.shown_qpos, self._shown_time
        self.restore(earlier)

    def _finish_step(self) -> None:
        if diverged(self.data):
            self._rewind()
            raise Stopped("the simulation became unstable, so I put it back to the moment before")
        # mj_step leaves frames as they were before its last integration.
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)
        self.shown_qpos = self.data.qpos.copy()
        self._shown_time = self.data.time
        self.last_second.append(self.shown_qpos)
        if self.after_step:
            self.after_step()

    def _frame(self, camera: str) -> tuple[np.ndarray, np.ndarray]:
        """Drawing takes longer than seconds of physics, so a scene that stands still is drawn once."""
        qpos, drawn = self.shown_qpos, self._drawn.get(camera)
        if not drawn or np.abs(drawn[0] - qpos).max() > STILL:
            drawn = self._drawn[camera] = qpos, self._render(camera, qpos)
        return drawn[1]

    def _render(self, camera: str, qpos: Array, as_ids: bool = False) -> tuple[np.ndarray, np.ndarray]:
        rgba = self.model.geom_rgba.copy()
        for item in self.world.objects:
            if item.water is not None and item.joints and (flow := self.openness(item.joints, qpos).max()) >= DRIP:
                rgba[item.water, 3] = 0.3 + 0.45 * flow
        return self._renderer.render(camera, qpos, rgba, as_ids)
