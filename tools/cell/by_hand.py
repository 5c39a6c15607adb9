"""Records a demonstration while a person guides a real arm. Nothing is sent to the arm."""

import time

import numpy as np

from tools.cell.workplace import Workplace
from tools.errors import BadInput, GaveUp
from tools.events import Status
from tools.motion.dmp import Trajectory
from tools.motion.guarded import Guarded
from tools.motion.recordings import Recording
from tools.robot.interface import CONTROL_PERIOD, ArmState

MOVED = 0.01  # rad
PAUSE, LONGEST = 2.0, 120.0  # s


def record_by_hand(place: Workplace, on_part: bool) -> Recording:
    """From its first motion until it has been still for a pause."""
    robot, start = place.arm.robot, "the part in the picture" if on_part else "where the motion starts"
    if not isinstance(robot, Guarded):
        raise BadInput("Only a real arm can be guided by hand. In the simulator, use the page's Teach panel.")
    robot.let_go()
    if place.ask(f"Press the guiding buttons, and bring the hand to {start}. Is it there?") != 1:
        raise GaveUp("nobody told me that the hand was at the start")
    place.emit(Status(f"Guide the hand now. I stop recording when it has been still for {PAUSE:g} s"))
    states: list[ArmState] = [robot.state()]
    anchor, first, last, until = states[0], None, 0, time.monotonic() + LONGEST
    while first is None or states[-1].time - anchor.time < PAUSE:
        time.sleep(CONTROL_PERIOD / 2)
        robot.raise_if_stopped()
        if time.monotonic() > until:
            raise GaveUp(f"the demonstration did not end within {LONGEST:g} s, or the arm's readings stopped")
        if (state := robot.state()).time > states[-1].time:
            states.append(state)
        if np.abs(state.q - anchor.q).max() > MOVED:
            anchor, last, first = state, len(states), len(states) if first is None else first
    kept = states[max(first - 25, 0) : last + 25]
    return Recording(
        Trajectory.of(np.array([each.time for each in kept]), np.array([each.T_world_hand for each in kept])), {}
    )
