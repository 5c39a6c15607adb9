"""Carries out motions on a Robot, one control period at a time, watching the force."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, cast

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tools.errors import Stopped
from tools.geometry.camera import Observation, fill_holes, smooth_depth
from tools.geometry.cloud import in_box, near
from tools.geometry.pose import Array, exp, log, pose, unit
from tools.motion.coupling import Coupling
from tools.motion.dmp import REACH, Trajectory, minimum_jerk
from tools.motion.kinematics import Kinematics, is_overstretched
from tools.motion.limits import Limits
from tools.motion.own_look import correction_from_arm
from tools.robot import panda
from tools.robot.interface import CONTROL_PERIOD, CameraName, Cameras, Robot

BUMP_FORCE = 20.0  # N: more than this, where nothing should be touched, ends a motion
HARD_LIMIT = 100.0  # N in any direction ends any motion
EFFORT = 0.68  # of a real cell's force limit: the most that a stroke pushes with
STALL_TIME = 0.25  # s
TIGHTEST_ARC = 0.018  # m of radius
TRANSIT_SPEED = 0.6  # of the joints' limits
CARRYING_SPEED = 0.55
ROUNDING = 0.24  # s to either side, over which a path's corners are smoothed

Ending = Literal["finished", "arrived", "resisted", "out_of_reach"]


@dataclass(frozen=True, eq=False)
class Stroke:
    ending: Ending
    path: Array  # (n, 3) where the hand really went, every 2 mm or so


class Arm:
    def __init__(self, robot: Robot, cameras: Cameras | None = None, limits: Limits | None = None) -> None:
        """The simulator is its own cameras. `limits` are those that the robot enforces, so that plans keep to them."""
        self.robot, self.cameras, self.limits = robot, cameras or cast(Cameras, robot), limits
        self._T_true_fixed = pose()  # corrects the fixed camera's calibration, by what it has seen of the arm
        self._most_force = EFFORT * limits.force if limits else np.inf
        self.kinematics = Kinematics()
        self.peak_force, self.was_stopped = 0.0, False
        self.steps = 0  # control periods so far
        self.on_step: Callable[[], None] | None = None
        self.sync()

    def sync(self, gripping: bool = False) -> None:
        """Take up the arm as it stands, after a stop or a reset."""
        self.state = self.robot.state()
        self.q, self.width = self.state.q, 0.0 if gripping or self.state.gripping else self.state.width  # as commanded

    @property
    def position(self) -> Array:
        return self.state.T_world_hand[:3, 3]

    @property
    def at_home(self) -> bool:
        return bool(np.allclose(self.state.q, self.cameras.home, atol=0.02))

    def observe(self, camera: CameraName = "fixed") -> Observation:
        """A smoothed frame with no depth on the arm's own pixels."""
        view, state = self.cameras.observe(camera), self.robot.state()
        view = replace(
            view, depth=smooth_depth(fill_holes(view.depth) if self.cameras.calibration_error else view.depth)
        )
        view = view.moved(self._T_true_fixed) if camera == "fixed" else view
        skin = self.kinematics.skin(state.q, state.width)
        doubt = self.cameras.calibration_error * (0.6 if camera == "fixed" else 0.2)
        low, high = skin.points.min(axis=0) - 0.03 - doubt, skin.points.max(axis=0) + 0.03 + doubt
        low[2] = max(low[2], 0.004)  # the table under the base is not the arm
        candidates = view.valid & in_box(view.points, low, high)
        own, points = np.zeros(candidates.sum(), bool), view.points[candidates]
        for radius in np.unique(skin.radii):
            own |= near(points, skin.points[skin.radii == radius], 0.007 + 3 * radius + doubt)
        candidates[candidates] = own
        return view.without(candidates)

    def correct_fixed_camera(self) -> Array | None:
        """By the arm in its view. Returns the change, for what was seen before; None if there is no such camera."""
        view, state = self.cameras.observe("fixed").moved(self._T_true_fixed), self.robot.state()
        if np.linalg.norm(view.T_world_camera[:3, 3] - state.T_world_hand[:3, 3]) < 0.25:  # it is the wrist's
            return None
        T = correction_from_arm(view, state.q, state.width, self.cameras.calibration_error)
        self._T_true_fixed = T @ self._T_true_fixed
        return T

    def travel(self, route: list[Array]) -> bool:
        """Follow a route in joint space. On a bump, back off and return False."""
        if not all(self.may_pass(np.linspace(a, b, 12)) for a, b in pairwise([self.q, *route])):
            return False
        for goal in route:
            start = self.q
            seconds = 1.875 * np.max(np.abs(goal - start) / (TRANSIT_SPEED * panda.SPEED_LIMIT))  # 1.875: peak to mean
            steps = int(max(seconds, 0.5) / CONTROL_PERIOD)
            path = start + minimum_jerk(np.linspace(0, 1, steps))[:, None] * (goal - start)
            limit = BUMP_FORCE + np.linalg.norm(self.state.force)
            for i, q in enumerate(path):
                self._step(q)
                if np.linalg.norm(self.state.force) > limit:
                    for back in np.linspace(q, path[max(i - 12, 0)], 25):
                        self._step(back)
                    return False
        return True

    def follow(
        self, path: Array, times: Array | None = None, force_limit: float = BUMP_FORCE, or_back: bool = False
    ) -> bool:
        """Pass through joint angles (n, 7) without stopping, at `times` or later. False if the force changed by more
        than `force_limit` on the way; with `or_back`, the arm has then gone back the way that it came.
        """
        if not self.may_pass(path := np.r_[[self.q], path]):
            return False
        least = np.max(np.abs(np.diff(path, axis=0)) / (CARRYING_SPEED * panda.SPEED_LIMIT), axis=1)
        legs = np.maximum(least, 1e-3 if times is None else np.diff(times, prepend=0))
        clock = np.arange(-ROUNDING, legs.sum() + ROUNDING + CONTROL_PERIOD, CONTROL_PERIOD)
        dense = np.array([np.interp(clock, np.r_[0, np.cumsum(legs)], joint) for joint in path.T]).T
        before = self.state.force
        dense = gaussian_filter1d(dense, ROUNDING / 3 / CONTROL_PERIOD, axis=0, mode="nearest", truncate=3)
        for i, q in enumerate(dense):
            self._step(q)
            if np.linalg.norm(self.state.force - before) > force_limit:
                for back in dense[i::-1] if or_back else ():
                    self._step(back)
                return False
        return True

    def stroke(
        self,
        trajectory: Trajectory,
        coupling: Coupling | None = None,
        force_limit: float = BUMP_FORCE,
        until: Callable[[float], bool] = lambda travelled: False,
        loose_wrist: Callable[[], bool] = lambda: False,
    ) -> Stroke:
        """Follow a DMP's rollout until it ends, `force_limit` (N) resists it, or `until(metres travelled)` holds.

        With a `coupling` the arm is compliant, and while `loose_wrist` holds the hand turns with whatever it grips.
        """
        poses, force_limit = trajectory.poses(), min(force_limit, self._most_force)
        command, steer, index = poses[0].copy(), np.eye(3), 1
        path, travelled, previous = [self.position], 0.0, self.position
        elbow = self.state.q[3]
        straining: deque[Array] = deque(maxlen=round(STALL_TIME / CONTROL_PERIOD))

        def ended(ending: Ending) -> Stroke:
            return Stroke(ending, np.array([*path, self.position]))

        while index < len(poses):
            before, after = poses[index - 1], poses[index]
            advance, turn = steer @ (after[:3, 3] - before[:3, 3]), before[:3, :3].T @ after[:3, :3]
            heading = unit(advance) if np.linalg.norm(advance) > 1e-6 else np.zeros(3)
            advanced, previous = float((self.position - previous) @ heading), self.position
            if coupling:
                limit = min(force_limit, self.kinematics.strength(self.q, heading))
                excess = -self.state.force @ heading - limit
                # The phase waits while the part resists, so a stiff one gets time to move under a bounded force.
                pace = min(max(float(-excess) / 8, 0.0), 1.0)
                # Against an end stop the force says nothing of an arc, and would steer the stroke right round.
                shift, bend = coupling.offsets(heading, self.state.force)
                advance, steer = (
                    pace * advance + shift,
                    bend @ steer if advanced > 0.3 * np.linalg.norm(advance) else steer,
                )
                straining.append(self.position) if pace < 0.5 else straining.clear()
                stalled = len(straining) == straining.maxlen and bool((straining[-1] - straining[0]) @ heading < 0.0004)
            else:
                pace, stalled = 1.0, bool(np.linalg.norm(self.state.force) > force_limit)
            if stalled or np.linalg.norm(self.state.force) > HARD_LIMIT:
                return ended("resisted")
            if loose_wrist():
                # The part can pivot between the pads, so about their axis the hand need not turn.
                twisted = log(command[:3, :3].T @ self.state.T_world_hand[:3, :3]) * (1, 0, 1)
                # A hinge turns only as the hand advances. Without this bound the hand would roll around a rod.
                allowed = max(advanced, 0) / TIGHTEST_ARC
                turn = turn @ exp(unit(twisted) * min(float(np.linalg.norm(twisted)), allowed))
            command[:3, 3] += advance
            command[:3, :3] = command[:3, :3] @ turn
            if not self.may_pass(np.array([self.q, q := self.kinematics.track(self.q, command)])):
                return ended("out_of_reach")
            self._step(q, compliant=coupling is not None)
            index += pace > 0.5

            if (moved := float(np.linalg.norm(self.position - path[-1]))) > 0.002:
                path, travelled = [*path, self.position], travelled + moved
            reached = self.commanded_pose()
            if coupling:
                command[:3, :3] = reached[:3, :3]  # at a joint's limit the wrist gives up turning, not moving
            if until(travelled + float(np.linalg.norm(self.position - path[-1]))):
                return ended("arrived")
            if np.linalg.norm(reached[:3, 3] - command[:3, 3]) > 0.006 or self._is_overstrained(elbow):
                return ended("out_of_reach")
        return ended("finished")

    def reach(
        self, goal: Array, speed: float, coupling: Coupling | None = None, force_limit: float = BUMP_FORCE
    ) -> Stroke:
        """A straight stroke to a pose, at a mean `speed` (m/s)."""
        start = self.commanded_pose()
        seconds = max(float(np.linalg.norm(goal[:3, 3] - start[:3, 3])) / speed, 0.3)
        return self.stroke(REACH.rollout(start, goal, seconds), coupling, force_limit)

    def set_width(self, width: float) -> None:
        """Open or close the fingers, giving way so that they centre on a part instead of shoving it."""
        self.width = width
        for _ in range(200):
            before = self.state.width
            self._give_way()
            if abs(self.state.width - before) < 2e-5 and not self.state.fingers_busy:
                break

    def relax(self) -> None:
        """Give way until the hand no longer pushes."""
        for _ in range(40):
            if np.linalg.norm(self.state.force) < 3 and np.abs(self.q - self.state.q).max() < 0.01:
                break
            self._give_way()
        self.q = self.state.q

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / CONTROL_PERIOD)):
            self._step(self.q)

    def commanded_pose(self) -> Array:
        return self.kinematics.forward(self.q)

    def may_pass(self, path: Array) -> bool:
        """So as not to start on what the robot would halt half-way."""
        limits = self.limits
        return not limits or not any(limits.crossed(self.kinematics, path[0], q) for q in path[1:])

    def _is_overstrained(self, elbow: float) -> bool:
        """An arm that began overstretched, with this `elbow` angle, must be let back."""
        further = is_overstretched(self.state.q) and self.state.q[3] > elbow + 0.01
        return bool(further or np.abs(self.q - self.state.q).max() > 0.45)

    def _give_way(self) -> None:
        # With its set point where it really is, the arm floats: no spring is left to push, or to ring.
        self._step(self.state.q, compliant=True)

    def _step(self, q: Array, compliant: bool = False) -> None:
        try:
            self.q, self.state = q, self.robot.step(q, self.width, compliant)
        except Stopped:
            self.was_stopped = True
            raise
        self.steps += 1
        self.peak_force = max(self.peak_force, float(np.linalg.norm(self.state.force)))
        if self.on_step:
            self.on_step()
