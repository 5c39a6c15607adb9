"""What every `Robot` must do. Subclass `RobotContract` in a pytest file, and give it a fixture named `robot`.

The tests move the arm by up to 0.3 rad from where it stands, and close its fingers, so it needs free air all round.
"""

import threading

import numpy as np

from tools.errors import Stopped
from tools.geometry.pose import Array, log
from tools.motion.dmp import minimum_jerk
from tools.motion.kinematics import Kinematics
from tools.robot.interface import CONTROL_PERIOD, ArmState, Robot

NUDGE = np.array([0.15, 0.05, -0.1, 0.05, 0.1, 0.1, -0.15])  # rad
OPEN = 0.06  # m


class RobotContract:
    def test_its_state_agrees_with_the_kinematics(self, robot: Robot) -> None:
        state = robot.state()
        off = np.linalg.inv(Kinematics().forward(state.q)) @ state.T_world_hand
        assert np.linalg.norm(off[:3, 3]) < 0.002 and np.linalg.norm(log(off[:3, :3])) < 0.01
        assert np.linalg.norm(state.force) < 8 and state.torque.shape == (3,) and 0 <= state.width < 0.082

    def test_it_follows_a_path_and_keeps_time(self, robot: Robot) -> None:
        start = _hold(robot, robot.state().q, 2)
        end = _travel(robot, start.q + NUDGE)
        assert np.abs(end.q - start.q - NUDGE).max() < 0.01 and end.time - start.time > 0.95 * 70 * CONTROL_PERIOD
        assert np.abs(_travel(robot, start.q).q - start.q).max() < 0.01

    def test_a_compliant_hand_follows_too(self, robot: Robot) -> None:
        start = robot.state().q
        for goal in (start + NUDGE / 3, start):
            there = _travel(robot, goal, compliant=True).T_world_hand
            assert np.linalg.norm((there - Kinematics().forward(goal))[:3, 3]) < 0.005

    def test_the_fingers_grip_and_open(self, robot: Robot) -> None:
        q = robot.state().q
        for width in (0.0, OPEN):
            states = (robot.step(q, width) for _ in range(250))
            assert any(abs(state.width - width) < 0.002 and not state.fingers_busy for state in states)

    def test_a_stop_from_another_thread_halts_it_until_it_resumes(self, robot: Robot) -> None:
        start = robot.state().q
        for q in _path(start, start + 2 * NUDGE)[:25]:
            moving = robot.step(q, OPEN)
        (stopper := threading.Thread(target=robot.stop)).start()
        stopper.join()
        assert _is_stopped(robot, start + NUDGE)
        halted = robot.state().q
        assert _is_stopped(robot, start) and np.abs(halted - moving.q).max() < 0.12
        robot.resume()
        assert np.abs(robot.state().q - halted).max() < 0.01
        assert np.abs(_travel(robot, start).q - start).max() < 0.01

    def test_a_target_that_jumps_is_not_jumped_to(self, robot: Robot) -> None:
        start = _hold(robot, robot.state().q, 2)
        after = robot.step(start.q + 2 * NUDGE, OPEN)
        assert np.abs(after.q - start.q).max() < 2.7 * (after.time - start.time)
        _hold(robot, start.q, 25)


def _path(start: Array, goal: Array) -> Array:
    return start + np.outer(minimum_jerk(np.linspace(0, 1, 50)), goal - start)


def _travel(robot: Robot, goal: Array, compliant: bool = False) -> ArmState:
    for q in _path(robot.state().q, goal):
        robot.step(q, OPEN, compliant)
    return _hold(robot, goal, 20, compliant)


def _hold(robot: Robot, q: Array, steps: int, compliant: bool = False) -> ArmState:
    return [robot.step(q, OPEN, compliant) for _ in range(steps)][-1]


def _is_stopped(robot: Robot, q: Array) -> bool:
    try:
        robot.step(q, OPEN)
    except Stopped:
        return True
    return False
