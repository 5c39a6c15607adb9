"""Memory over many actions in one conversation."""

import tempfile
from itertools import cycle, islice

import numpy as np

from assistant.api import Assistant
from assistant.bench.figures import Figure, at_most, share
from assistant.bench.meters import resident, watching

ROUND = (
    *("turn on the faucet", "turn it off") * 8,
    *("open the drawer", "close it", "pick up the mug", "put it down"),
)


def endurance(seed: int, actions: int) -> list[Figure]:
    after, worked = [], []
    with tempfile.TemporaryDirectory() as home, Assistant("kitchen", seed, home) as robot, watching() as readings:
        for request in islice(cycle(ROUND), actions):
            worked.append(not robot.chat(request).failed)
            after.append(resident())
    fifths = [np.median(each) for each in np.array_split(after, 5)]
    return [
        share(f"of {actions} actions with no reset, reported done", worked),
        at_most("their peak MB, with the renderer", max(readings), 3000),
        at_most("MB more in their last fifth than in the second", fifths[-1] - fifths[1], 50),
    ]
