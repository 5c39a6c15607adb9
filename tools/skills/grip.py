"""What the hand can do with a part between its fingers."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from tools.geometry.arc import SPIN_RADIUS, Arc
from tools.geometry.pose import Array, across, exp, frame, log, pose, unit
from tools.motion.arm import Arm, Stroke
from tools.motion.coupling import ALONG_ARC, YIELDING, Coupling
from tools.motion.dmp import PoseDMP, Trajectory
from tools.motion.kinematics import WRIST, is_at_full_reach, is_stretched, room_in_joints
from tools.motion.obstacles import Obstacles
from tools.skills.probes import PROBE, doubts

CONTACT_TIME = 16.0  # s of pushing, which leaves time to grip and let go within 20
WRIST_ROOM = 0.012  # m
SPRING = 0.008  # m: more than a grip and an end stop give back
SPIN_SPEEDS = (0.7, 0.25)  # rad/s


class Grip:
    """Lasts from closing the fingers to opening them. `obstacles` is what will stay where it is."""

    def __init__(self, arm: Arm, obstacles: Obstacles) -> None:
        self._arm, self._obstacles = arm, obstacles
        self._deadline = arm.state.time + CONTACT_TIME
        self._gap, self._gap_time, self._cramped = 0.0, -np.inf, False
        self.at_stop = self.sprang = False  # as the last push or turn ended

    @property
    def holding(self) -> bool:
        return self._arm.state.width > 0.001

    def probe(self, branch: Array, effort: float) -> Array:
        """Where the part went (n, 3) when pushed in several directions across its branch. It ends where it began."""
        arm, origin = self._arm, self._arm.position
        closing = unit(across(arm.state.T_world_hand[:3, 1], branch))
        reached: list[Array] = []

        def push_to(target: Array, direction: Array) -> None:
            self._push(direction, effort, YIELDING, 4 * PROBE, lambda: bool((arm.position - target) @ direction >= 0))

        def push_along(*directions: Array) -> None:
            for direction in directions:
                push_to(origin + PROBE * direction, direction)
                reached.append((arm.position - origin) * self.holding)
            if np.linalg.norm(reached[-1]) > 0.0007:
                push_to(origin, unit(-reached[-1]))

        for axis in (closing, np.cross(branch, closing)):
            push_along(axis, -axis)
        for direction in doubts(np.array(reached)):
            push_along(direction)
        return np.array(reached)

    def follow(self, heading: Array, effort: float, distance: float = np.inf) -> Arc:
        """Move the part until it stops, or for `distance`."""
        self._cramped = False  # probing went every way
        path = self._push(heading, effort, ALONG_ARC, distance).path
        # A twisted grip binds just as an end stop does, but no longer once the arm has relaxed.
        for _ in range(2):
            so_far = Arc.through(path)
            if (
                not 0.02 < so_far.length < distance - 0.003
                or self._cramped
                or self._must_end()
                or is_at_full_reach(self._arm.state.q)
            ):
                break
            further = self._push(so_far.onward(0).heading, effort, ALONG_ARC, distance - so_far.length).path
            if np.linalg.norm(self._arm.position - further[0]) < 0.002:
                break
            path = np.r_[path, further]
        # If the part slipped out, the hand's last moves were not the part's.
        arc = Arc.through(path if self.holding else path[: max(len(path) - 8, 2)])
        return arc if arc.length > 0.002 else replace(arc, heading=heading)

    def spin(self, axis: Array, distance: float = np.inf) -> Arc:
        """Turn the part about an axis through the grip, until it stops or the wrist does."""
        arm = self._arm
        # Near the torque at which the pads would slide round a knob of this width, it has stopped.
        limit, turned, last = float(np.clip(70 * arm.state.width / 2, 0.8, 1.6)), 0.0, arm.state.T_world_hand

        def over(_: float) -> bool:
            nonlocal turned, last
            now = arm.state.T_world_hand
            turned, last = turned + float(log(now[:3, :3] @ last[:3, :3].T) @ axis), now
            stopped = float(-arm.state.torque @ axis) > limit or self._about_to_hit()
            return stopped or turned * SPIN_RADIUS >= distance or self._must_end()

        # A damped knob resists a quick turn just as an end stop does, but gives to a slow one.
        for speed in SPIN_SPEEDS:
            hand, times = arm.commanded_pose(), np.linspace(0, 3.6 / speed, 100)
            turning = Trajectory.of(times, pose(hand[:3, 3], exp(np.outer(speed * times, axis)) @ hand[:3, :3]))
            arm.stroke(PoseDMP.fit(turning).rollout(hand), YIELDING, until=over)
            self.at_stop, self.sprang = float(-arm.state.torque @ axis) > limit and self.holding, False
            arm.relax()
            if not self.at_stop:
                break
        return Arc.spin(axis, max(turned, 0.0))

    def _push(
        self, heading: Array, effort: float, coupling: Coupling, distance: float, arrived: Callable[[], bool] = bool
    ) -> Stroke:
        arm, hand = self._arm, self._arm.commanded_pose()
        # The stroke runs along its own z axis, which is laid on the heading; the hand keeps its orientation.
        path = _steady_push().rollout(pose(hand[:3, 3], frame(heading, np.roll(heading, 1) * (1, -2, 3))))

        def over(travelled: float) -> bool:
            return travelled >= distance or arrived() or self._must_end()

        stroke = arm.stroke(path.holding(hand[:3, :3]), coupling, effort, over, self._room_to_turn)
        arm.relax()
        self.at_stop = stroke.ending == "resisted" and self.holding
        self.sprang = bool(np.linalg.norm(arm.position - stroke.path[-1]) > SPRING)
        return stroke

    def _must_end(self) -> bool:
        return self._arm.state.time > self._deadline or not self.holding

    def _about_to_hit(self) -> bool:
        self._room_to_turn()
        return self._cramped and self._gap < 0.002

    def _room_to_turn(self) -> bool:
        """Whether the wrist may go on turning with the part. If not, the part has to twist between the pads."""
        arm = self._arm
        if arm.state.time >= self._gap_time + 0.1:
            skin = arm.kinematics.skin(arm.state.q, 0.0, WRIST)
            gap = float(self._obstacles.clearance(skin.points, skin.radii, WRIST_ROOM))
            self._cramped = gap < WRIST_ROOM and (self._cramped or gap < self._gap - 0.0003)
            self._gap, self._gap_time = gap, arm.state.time
        return not self._cramped and not is_stretched(arm.state.q) and room_in_joints(arm.state.q) > 0.02


@cache
def _steady_push() -> PoseDMP:
    """A stroke that lasts as long as a contact may: slow for as far as a lever goes, then quicker, for a door."""
    times = np.linspace(0, CONTACT_TIME, 401)
    distance = np.r_[0, np.cumsum(np.interp(times[1:], (4, 7), (0.035, 0.06)) * np.diff(times))]
    return PoseDMP.fit(Trajectory.of(times, pose(np.outer(distance, (0, 0, 1)))), weights=120)
