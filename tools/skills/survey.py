"""Keeps the picture of one object, and of what is around it, up to date while the arm works on it."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from tools.affordance.tips import PITCH
from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample, near, neighbour_graph
from tools.geometry.pose import UP, Array, Mask, exp, frame, pose, unit
from tools.motion.arm import Arm
from tools.motion.obstacles import Obstacles
from tools.motion.transit import plan_route
from tools.robot import panda
from tools.skills.retreat import go_home

SWING = 0.13  # m: how far beyond its first outline a part may be, or come to be


class Survey:
    """`points` (n, 3) is the object's surface, and `obstacles` is everything seen."""

    def __init__(self, arm: Arm, view: Observation, mask: Mask) -> None:
        self._arm, self.view = arm, view
        self.points = downsample(view.points[mask & view.valid], PITCH)
        self._low, self._high = self.points.min(axis=0) - SWING, self.points.max(axis=0) + SWING
        self._low[2] = np.quantile(self.points[:, 2], 0.01) + PITCH
        self._background = downsample(self._within(view.points[view.valid & ~mask]), PITCH)
        self._background = self._background[~near(self._background, self.points, 2 * PITCH)]
        self._views = [view]
        self.obstacles = Obstacles(self._views, self.points)

    def look_closer(self) -> None:
        """Add the wrist camera's view of the side that the fixed camera can't see."""
        centre, radius = (self.points.min(axis=0) + self.points.max(axis=0)) / 2, np.ptp(self.points, axis=0).max() / 2
        to_camera = self.view.T_world_camera[:3, 3] - centre
        toward_camera = unit(to_camera * (1, 1, 0))
        side = np.sign(np.cross(toward_camera, -centre)[2]) or 1  # swing round past the arm's base
        for swing, rise in ((95, 45), (75, 50), (60, 60), (30, 70)):
            direction = exp(UP * side * np.radians(swing)) @ toward_camera + UP * np.tan(np.radians(rise))
            eye = centre + unit(direction) * max(0.3, 2.3 * radius)
            T_world_camera = pose(eye, frame(-direction, -UP))
            q = self._arm.kinematics.solve_anew(T_world_camera @ np.linalg.inv(panda.T_HAND_CAMERA))
            if q is not None and (route := self.route_to(q)):
                self._arm.width = panda.MAX_WIDTH
                self._arm.travel(route)
                self._take([*self._views, self._arm.observe("wrist")])
                return

    def look_again(self, closer: bool = True) -> None:
        """Something has moved: get the arm out of the way and start afresh."""
        self.go_home()
        self.view = self._arm.observe()
        self._take([self.view])
        if closer:
            self.look_closer()

    def route_to(self, q: Array, width: float = panda.MAX_WIDTH) -> list[Array] | None:
        return plan_route(self._arm.kinematics, self.obstacles, self._arm.q, q, width)

    def go_home(self) -> None:
        go_home(self._arm, self.obstacles)

    def _take(self, views: list[Observation]) -> None:
        """The object is whatever joins on to its known surface and was not background at first."""
        seen = downsample(np.concatenate([self._within(view.points[view.valid]) for view in views]), PITCH)
        known = near(seen, self.points, PITCH)
        keep = known | ~near(seen, self._background, 2 * PITCH)
        seen, known = seen[keep], known[keep]
        _, piece = connected_components(neighbour_graph(seen, 3 * PITCH))
        if known.any():
            self.points = seen[np.isin(piece, piece[known])]
        self._views, self.obstacles = views, Obstacles(views, self.points)

    def _within(self, points: Array) -> Array:
        return points[np.all((points > self._low) & (points < self._high), axis=1)]
