"""`affordant bench real`: the simulator as a real cell would be, beside the same trials with the true judge."""

import json
import tempfile
from dataclasses import asdict, replace
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np

from assistant.bench.boards import calibration_error
from assistant.bench.figures import Figure, at_most, mean, share
from assistant.bench.real_trials import run_as_real
from assistant.bench.setup import Setup
from assistant.bench.trials import Run, Trial, in_parallel, run_in_order
from assistant.bench.variations import vary


def bench_real(setup: Setup) -> list[Figure]:
    rng, seeds = (
        np.random.default_rng(setup.first_seed),
        range(setup.first_seed, setup.first_seed + (30 if setup.full else 8)),
    )
    with tempfile.TemporaryDirectory() as folder:
        given = islice(cycle(rng.permutation(len(setup.scenes))), len(seeds) * 2 // 3)
        rows = {
            "generated faucets": [Trial(("kitchen", "faucet")[seed % 2], seed) for seed in seeds],
            "given scenes": [
                Trial(str(vary(setup.scenes[k], Path(folder), rng, i % 2 == 1)), seeds[i]) for i, k in enumerate(given)
            ],
            "drawers and doors": [
                Trial("kitchen", seed, ("drawer", "cabinet")[seed % 2], ("open", "close"))
                for seed in seeds[: len(seeds) // 2]
            ],
        }
        trials = list(chain(*rows.values()))
        felt = in_parallel(
            run_as_real, [replace(trial, actions=2 * trial.actions) for trial in trials], "as a real cell"
        )
        true = in_parallel(run_in_order, [[trial] for trial in trials], "with the true judge")
    every = list(chain(*felt))
    (setup.out / "real.json").write_text(json.dumps(list(map(asdict, every)), indent=1))
    alone = [each.run for each in every if not each.questions]
    known = [each for each in every if each.known and each.run.trial.object == "faucet"]
    figures = [
        share("claimed successes that are true", [each.run.success for each in every if each.run.claimed], 0.99),
        share("the same, of those claimed with no question", [run.success for run in alone if run.claimed], 0.99),
        share("true successes that it recognises", [each.run.claimed for each in every if each.run.success], 0.9),
        share("actions on a known faucet with no question", [not each.questions for each in known], 0.9),
        mean("questions in a first action", [each.questions for each in every if not each.known]),
    ]
    for name, row in ((name, row) for name, row in rows.items() if row):
        where = [trials.index(trial) for trial in row]
        figures += _compared(name, [[each.run for each in felt[i][:2]] for i in where], [true[i] for i in where])
    errors = np.array(in_parallel(calibration_error, seeds[: len(seeds) // 3], "calibration"))
    return [
        *figures,
        at_most("calibration on rendered boards: largest error, mm", errors[:, 0].max(), 2),
        at_most("calibration on rendered boards: largest error, degrees", errors[:, 1].max(), 0.3),
    ]


def _compared(name: str, felt: list[list[Run]], true: list[list[Run]]) -> list[Figure]:
    """There and back with an empty memory. A way back that was never tried counts as a failure."""
    figures, rates = [], []
    for judge, pairs in (("true judge", true), ("camera and forces", felt)):
        outcomes = [i < len(pair) and pair[i].success for pair in pairs for i in range(2)]
        attempts = [run.attempts for pair in pairs for run in pair if run.success]
        figures += [
            share(f"{name}, {judge}: success", outcomes),
            mean(f"{name}, {judge}: attempts of the successes", attempts),
        ]
        rates.append(np.mean(outcomes))
    return [*figures, at_most(f"{name}: points of success lost", 100 * (rates[0] - rates[1]), 10)]
