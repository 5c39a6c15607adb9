"""Plugs a learner of your own into Affordant's attempt loop, and compares it with the built-in search."""

import argparse
import tempfile
from typing import Any

import numpy as np

from assistant import Assistant, Outcome, Pinch, Workpiece


class FarthestFirst:
    """Grips the point furthest from the foot and from every earlier try, and goes on with whatever made progress."""

    def __init__(self, workpiece: Workpiece) -> None:
        self.workpiece, self.progress = workpiece, workpiece.progress
        self.avoid = [workpiece.points[workpiece.points[:, 2].argmin()]]
        self.helped: Outcome | None = None

    def ask(self) -> Pinch | None:
        points, touch = self.workpiece.points, self.helped and self.helped.touch
        if touch and touch.motion and touch.T_world_hand is not None:
            return Pinch(self.workpiece.tip_at(touch.T_world_hand[:3, 3]), "go_on", touch.motion.onward(0.05))
        distance = np.linalg.norm(points[:, None] - self.avoid, axis=2).min(axis=1)
        self.avoid.append(points[distance.argmax()])
        return Pinch(self.workpiece.tip_at(self.avoid[-1])) if distance.max() > 0.01 else None

    def tell(self, contact: Pinch, outcome: Outcome | None) -> None:
        """`outcome` is None if the arm could not get there."""
        self.helped = outcome if outcome and outcome.score > self.progress + 0.03 else None
        self.progress = outcome.score if outcome else self.progress


def turn_on(seed: int, method: str, max_attempts: int) -> dict[str, Any]:
    """In a fresh world, and with an empty memory, so that neither method has a head start."""
    with tempfile.TemporaryDirectory() as home, Assistant(scene="faucet", seed=seed, home=home) as robot:
        robot.add_method("mine", FarthestFirst)
        return robot.call("act", object="faucet", action="turn_on", method=method, max_attempts=max_attempts).result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faucets", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=95_000)
    parser.add_argument("--max-attempts", type=int, default=20)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.faucets)
    print("method  turned on  mean attempts  mean robot seconds  mean peak force (N)")
    for method in ("mine", "auto"):
        runs = [turn_on(seed, method, args.max_attempts) for seed in seeds]
        attempts, seconds, force = (
            np.mean([run[key] for run in runs]) for key in ("attempts", "robot_seconds", "peak_force")
        )
        done = f"{sum(run['success'] for run in runs)}/{len(runs)}"
        print(f"{method:<6} {done:>10} {attempts:>14.1f} {seconds:>19.0f} {force:>20.0f}")


if __name__ == "__main__":
    main()
