"""`affordant bench scale`: the same trials on one worker and on two."""

from contextlib import closing
from dataclasses import replace

from assistant.bench.figures import Figure, at_least, share
from assistant.bench.meters import timed
from assistant.bench.setup import Setup
from assistant.bench.trials import Run, Trial, run_in_order
from assistant.runner.runner import Runner, current_runner, record

QUICK, FULL = 16, 60  # trials


def bench_scale(setup: Setup) -> list[Figure]:
    trials = [[Trial("faucet", setup.first_seed + i)] for i in range(FULL if setup.full else QUICK)]
    (serial, start_one, one), (parallel, start_two, two) = _timed(trials, 1), _timed(trials, 2)
    return [
        Figure("trials a minute, one worker", round(60 * len(trials) / one, 1), runs=len(trials)),
        Figure("trials a minute, two workers", round(60 * len(trials) / two, 1), runs=len(trials)),
        at_least("throughput of two workers over one", one / two, 1.7),
        Figure("the same, with the workers' start", round((start_one + one) / (start_two + two), 4)),
        Figure("the same for a bare loop, which is what the machine allows", round(2 * _bare(1) / _bare(2), 4)),
        share("trials equal to the serial run's", [a == b for a, b in zip(serial, parallel, strict=True)], 1.0),
    ]


def _bare(workers: int) -> float:
    """Seconds that a loop takes while so many run. Two virtual cores may be halves of one."""
    with closing(Runner(workers, current_runner().cluster)) as runner:
        return max(runner.map(_loop, [30_000_000] * workers, "a bare loop"))


def _loop(count: int) -> float:
    return timed(lambda: sum(map(len, map(str, range(count)))))[0]


def _timed(trials: list[list[Trial]], workers: int) -> tuple[list[list[Run]], float, float]:
    """The runs, without their timings; the seconds to start the workers; and the seconds of the trials."""
    group = f"{workers} at once"
    with closing(Runner(workers, current_runner().cluster)) as runner:  # with no journal, as a resumed run has no time
        idle = [[Trial("faucet", actions=())]] * workers
        starting, _ = timed(lambda: runner.map(run_in_order, idle, "loading the models"))
        seconds, results = timed(lambda: runner.map(run_in_order, trials, group))
    record(group, results)
    return [[replace(run, seconds=0) for run in runs] for runs in results], starting, seconds
