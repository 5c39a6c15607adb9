"""Our DMP beside movement_primitives: `python -m benchmarks.dmp CLEAN.csv UNEVEN.csv`.

It needs `pip install movement_primitives pytransform3d`, which compiles C.
"""

import sys
import timeit
from pathlib import Path

import numpy as np
from movement_primitives.dmp import CartesianDMP
from scipy.spatial.transform import Rotation, Slerp

from tools.cell.teaching import replay_errors
from tools.motion.dmp import PoseDMP, Trajectory
from tools.motion.recordings import read_recording
from tools.skills.lessons import fit_closely

WEIGHTS, STEPS = 30, 1000


def ours(shown: Trajectory) -> Trajectory:
    return PoseDMP.fit(shown, WEIGHTS).at(shown.times, shown.poses()[0])


def as_taught(shown: Trajectory) -> Trajectory:
    return fit_closely(shown).at(shown.times, shown.poses()[0])


def theirs(shown: Trajectory) -> Trajectory:
    times, rows = shown.times - shown.times[0], np.c_[shown.positions, np.roll(shown.xyzw, 1, axis=1)]
    dmp = CartesianDMP(execution_time=times[-1], dt=times[-1] / (STEPS - 1), n_weights_per_dim=WEIGHTS)
    dmp.imitate(times, rows)
    dmp.configure(start_y=rows[0], goal_y=rows[-1])
    times, rows = dmp.open_loop()
    return Trajectory(times + shown.times[0], rows[:, :3], np.roll(rows[:, 3:], -1, axis=1))


def sampled(path: Trajectory, times: np.ndarray) -> Trajectory:
    within = times.clip(path.times[0], path.times[-1])
    positions = np.transpose([np.interp(within, path.times, axis) for axis in path.positions.T])
    return Trajectory(times, positions, Slerp(path.times, Rotation.from_quat(path.xyzw))(within).as_quat())


def main() -> None:
    clean, uneven = (read_recording(Path(name)).trajectory for name in sys.argv[1:])
    even = sampled(clean, np.linspace(clean.times[0], clean.times[-1], STEPS))
    for replay in (theirs, ours, as_taught):
        seconds = min(timeit.repeat(lambda: replay(even), number=1, repeat=15))  # noqa: B023
        print(f"{replay.__name__}: fit and rollout of {STEPS} steps in {1000 * seconds:.1f} ms")
        for label, shown in (("clean", clean), ("uneven clock", uneven)):
            gaps, angles = replay_errors(shown, sampled(replay(shown), shown.times))
            mm, degrees = 1000 * np.sqrt(np.mean(gaps**2)), np.degrees(np.sqrt(np.mean(angles**2)))
            print(f"  {label}: {mm:.1f} mm and {degrees:.2f} degrees RMS, {1000 * gaps.max():.1f} mm at most")


if __name__ == "__main__":
    main()
