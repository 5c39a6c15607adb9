import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant import BadInput, PoseDMP, Trajectory
from tools.geometry.pose import exp, pose
from tools.motion.coupling import ALONG_ARC
from tools.motion.dmp import REACH, minimum_jerk


def vectors(limit):
    return st.tuples(*[st.floats(-limit, limit)] * 3).map(np.array)


poses = st.builds(lambda position, turn: pose(position, exp(turn)), vectors(1), vectors(3.2))


def curve(turn=1.0):
    times = np.linspace(0, 3, 300)
    s = minimum_jerk(times / 3)
    positions = np.c_[0.3 * s, 0.1 * np.sin(2 * np.pi * s), 0.2 * np.sin(np.pi * s)]
    return Trajectory.of(times, pose(positions, exp(np.c_[0.3 * np.sin(np.pi * s), 0 * s, turn * s])))


CURVE = PoseDMP.fit(curve())


@pytest.mark.parametrize("turn", [1.0, np.pi, 4.5, 7.0])
def test_replays_its_demonstration_even_past_half_a_turn(turn):
    shown = curve(turn)
    flipped = Trajectory(shown.times, shown.positions, shown.xyzw * np.where(np.arange(300) % 7, 1, -1)[:, None])
    start, goal = shown.poses()[[0, -1]]
    replay = PoseDMP.fit(flipped).rollout(start, goal, period=3 / 299)
    np.testing.assert_allclose(replay.poses(), shown.poses(), atol=0.002)


@given(poses, poses)
def test_runs_smoothly_from_any_start_to_any_goal(start, goal):
    path = CURVE.rollout(start, goal).poses()
    np.testing.assert_allclose(path[[0, -1]], [start, goal], atol=1e-6)
    assert np.abs(np.diff(path, axis=0)).max() < 0.1


@given(poses, vectors(1e-4))
def test_keeps_its_shape_when_the_goal_is_at_the_start(start, offset):
    path = CURVE.rollout(start, start @ pose(offset))
    assert 0.15 < np.linalg.norm(path.positions - start[:3, 3], axis=1).max() < 0.3


@given(poses)
def test_moves_with_its_task(T):
    goal = pose((0.1, 0.2, 0), exp((0, 0.5, 0)))
    np.testing.assert_allclose(CURVE.rollout(T, T @ goal).poses(), T @ CURVE.rollout(pose(), goal).poses(), atol=1e-6)


def test_a_reach_is_straight():
    positions = REACH.rollout(pose(), pose((0.2, 0, 0))).positions
    assert np.all(np.diff(positions[:, 0]) >= 0) and not positions[:, 1:].any()


def test_time_must_rise():
    with pytest.raises(BadInput, match="rise"):
        PoseDMP.fit(Trajectory.of([0, 0], pose(np.zeros((2, 3)))))


def test_coupling_yields_sideways_and_never_backward():
    shift, turn = ALONG_ARC.offsets(np.array([1.0, 0, 0]), force=np.array([-30.0, 10, 0]))
    assert shift[0] == 0 and shift[1] > 0 and (turn @ (1, 0, 0))[1] > 0


@given(vectors(1).filter(lambda axis: np.linalg.norm(axis) > 0.1), st.floats(-1e-3, 1e-3))
def test_takes_one_smooth_way_round_near_half_a_turn(axis, excess):
    goal = pose(rotation=exp(axis / np.linalg.norm(axis) * (np.pi + excess)))
    for dmp in (REACH, PoseDMP.fit(curve(np.pi))):
        path = dmp.rollout(pose(), goal, duration=3).poses()
        np.testing.assert_allclose(path[-1], goal, atol=1e-6)
        assert np.abs(np.diff(path, axis=0)).max() < 0.1
