"""Keeps the picture of one object, and of what is around it, up to date while the arm works on it."""

from collections.abc import Callable

import numpy as np

from tools.affordance.learner import PITCH
from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample, in_box, near, pieces
from tools.geometry.planes import Plane
from tools.geometry.pose import UP, Array, Mask, exp, frame, pose, transform, unit
from tools.geometry.registration import register_views
from tools.motion.arm import Arm
from tools.motion.kinematics import MOVING
from tools.motion.obstacles import Obstacles
from tools.motion.transit import plan_route
from tools.perception.mounted import wall_under
from tools.robot import panda
from tools.skills.retreat import go_home

# Where to put the wrist camera, best first: degrees round from the arm's side of the object, and degrees up.
VIEWPOINTS = ((65, 45), (50, 50), (35, 55), (15, 65), (0, 80))


class Survey:
    """`points` (n, 3) is the object's surface, and `obstacles` is everything seen."""

    def __init__(self, arm: Arm, view: Observation, mask: Mask) -> None:
        self._arm, self.view, self._first_view = arm, view, view
        self.points = downsample(view.points[mask & view.valid], PITCH)
        swing = max(0.13, 0.8 * np.ptp(self.points[:, :2], axis=0).max())  # how far a part may be, or come to be
        self.wall = wall_under(view, mask)  # that it is mounted on, if it is a small control
        swing = 0.6 * np.ptp(self.wall.height(self.points)) if self.wall else swing  # its neighbours are close
        self._low, self._high = self.points.min(axis=0) - swing, self.points.max(axis=0) + swing
        others = view.points[in_box(view.points, self._low - (0, 0, 9), self._high) & view.valid & ~mask]
        self.support = _support_height(self.points, others)
        self._background = downsample(self._within(others), PITCH)
        self._background = self._background[~near(self._background, self.points, 2 * PITCH)]
        if not self.wall:
            self._adopt_fittings()
        self._views = [view]
        self.obstacles = Obstacles(self._views, self.points, limits=arm.limits)

    @property
    def wrist_looks(self) -> int:
        return len(self._views) - 1

    def look_closer(self, held: Array | None = None) -> None:
        """Add the wrist camera's view: first of the side that the fixed camera can't see, the next time of the other.

        With `held`, a pose from which the hand once gripped the object, look at that place first.
        """
        if (T_hand_camera := self._arm.cameras.T_hand_camera) is None:
            return
        centre, size = (self.points.min(axis=0) + self.points.max(axis=0)) / 2, np.ptp(self.points, axis=0).max()
        to_base = unit(-centre * (1, 1, 0))
        side = np.sign(np.cross(self.view.T_world_camera[:3, 3] - centre, to_base)[2] or 1) * (-1) ** self.wrist_looks
        looks = [
            (
                centre,
                exp(UP * side * np.radians(swing)) @ to_base + UP * np.tan(np.radians(rise)),
                max(0.3, 1.15 * size),
            )
            for swing, rise in VIEWPOINTS
        ]
        if held is not None and not self.wrist_looks:
            looks = [(held[:3, 3], UP * lift - held[:3, 2], 0.3) for lift in (0.7, 2.0)] + looks
        for target, direction, distance in looks:
            T_world_camera = pose(target + unit(direction) * distance, frame(-direction, 0.01 * to_base - UP))
            q = self._arm.kinematics.solve_anew(T_world_camera @ np.linalg.inv(T_hand_camera))
            if q is not None and self._is_roomy(q) and (route := self.route_to(q)):
                self._arm.width = panda.MAX_WIDTH
                self._arm.travel(route)
                close = self._in_line(self._arm.observe("wrist"))
                self._take([*self._views, close], held)
                return

    def look_again(self, held: Array | None = None) -> None:
        """Something has moved: get the arm out of the way and start afresh."""
        self.go_home()
        self.view = self._arm.observe()
        self._take([self.view], held)

    def keep_what_moved(self, held: Array | None) -> None:
        """Look again, and leave out the inside that a door has laid bare: keep what is where there was air."""
        self.look_again(held)
        moved = self._first_view.behind_surface(self.points) < -0.01
        if moved.sum() > 100:
            self.points = self.points[moved]

    def widen(self) -> None:
        """Take in the short posts that stand nearby: a tap's handles may be fitted apart from its spout."""

        def is_post(piece: Array) -> bool:
            foot = piece[piece[:, 2] < piece[:, 2].min() + 0.015]
            return bool(0.025 < np.ptp(piece[:, 2]) < 0.13 and np.ptp(foot[:, :2], axis=0).max() < 0.055)

        if not self.wall:
            self._adopt(0.13, is_post)
            self._take(self._views, None)

    def route_to(self, q: Array, width: float = panda.MAX_WIDTH, persist: bool = False) -> list[Array] | None:
        return plan_route(self._arm.kinematics, self.obstacles, self._arm.q, q, width, persist)

    def go_home(self) -> None:
        go_home(self._arm, self.obstacles)

    def follow_part(self, part: Array, T_now_before: Array) -> None:
        """A part (n, 3) has been moved. Until the next look, keep clear of where it must be now."""
        moved = transform(T_now_before, part)
        self.obstacles = self.obstacles.without(part).including(moved)
        self.points = np.r_[self.points[~near(self.points, part, PITCH / 2)], moved]

    def _in_line(self, close: Observation) -> Observation:
        """Real cameras are a centimetre or two out. The arm sets the fixed one right, and that the wrist's."""
        if not (error := self._arm.cameras.calibration_error):
            return close
        if not self.wrist_looks:
            if (T := self._arm.correct_fixed_camera()) is None:  # of two views from the wrist, the near one errs less
                T = register_views(self.view, close, self.points, error)
            self.view, self.points, self._background = (
                self.view.moved(T),
                transform(T, self.points),
                transform(T, self._background),
            )
            self.support = float(transform(T, np.r_[self.points[:, :2].mean(axis=0), self.support][None])[0, 2])
            self._views, self.wall = [self.view], self.wall and self.wall.moved(T)
        return close.moved(register_views(close, self.view, self.points, error / 2))

    def _adopt_fittings(self) -> None:
        """Something small that hangs in the air next to the object is part of it, whatever the mask says."""
        lowest = self.support + 0.02
        largest = max(0.2, np.ptp(self.points, axis=0).max())  # a large thing has a large handle
        self._adopt(0.035, lambda piece: piece[:, 2].min() > lowest and np.ptp(piece, axis=0).max() < largest)

    def _adopt(self, within: float, belongs: Callable[[Array], bool | np.bool_]) -> None:
        piece = pieces(self._background, 3 * PITCH)
        adopted = np.zeros(len(piece), bool)
        for i in np.unique(piece[near(self._background, self.points, within)]):
            adopted |= (piece == i) & belongs(self._background[piece == i])
        self.points, self._background = np.r_[self.points, self._background[adopted]], self._background[~adopted]

    def _is_roomy(self, q: Array) -> bool:
        skin = self._arm.kinematics.skin(q, panda.MAX_WIDTH, MOVING)
        return bool(
            self.obstacles.clearance(skin.points, skin.radii, 0.03) > 0.02
            and not self.obstacles.hidden_share(skin.points)
        )

    def _take(self, views: list[Observation], held: Array | None) -> None:
        """The object is whatever joins on to its known surface, or to the part last held, and was not background."""
        seen = downsample(np.concatenate([self._within(view.cloud) for view in views]), PITCH)
        known = near(seen, self.points, PITCH)
        if held is not None:
            known |= np.linalg.norm(seen - held[:3, 3], axis=1) < 0.02
        keep = known | ~near(seen, self._background, 2 * PITCH)
        seen, known = seen[keep], known[keep]
        piece = pieces(seen, 3 * PITCH)
        if known.any():
            self.points = seen[np.isin(piece, piece[known])]
        self._views, self.obstacles = views, Obstacles(views, self.points, limits=self._arm.limits)

    def _within(self, points: Array) -> Array:
        points = points[in_box(points, self._low, self._high)]
        return points[(self.wall or Plane(UP, self.support)).height(points) > 1.5 * PITCH]


def _support_height(points: Array, others: Array) -> float:
    """The level that an object stands on: the highest large one under it. Its own foot may be hidden."""
    low, high = points.min(axis=0) - 0.06, points.max(axis=0) + 0.06
    under = others[np.all((others[:, :2] > low[:2]) & (others[:, :2] < high[:2]), axis=1), 2]
    levels, counts = np.unique(np.round(under[under < points[:, 2].min() + 0.015] / PITCH), return_counts=True)
    return float(levels[counts > 0.2 * counts.max()].max() * PITCH if len(levels) else points[:, 2].min())
