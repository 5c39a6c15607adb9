"""A measured figure beside its target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest


@dataclass(frozen=True)
class Figure:
    name: str
    value: float | None  # None if there was nothing to measure
    target: float | None = None
    met: bool | None = None
    interval: tuple[float, float] | None = None  # 95%
    runs: int | None = None

    def __str__(self) -> str:
        value = "-" if self.value is None else f"{self.value:.4g}"
        interval = f"[{self.interval[0]:.4g}, {self.interval[1]:.4g}]" if self.interval else ""
        verdict = "" if self.target is None else f"target {self.target:g}: {'met' if self.met else 'MISSED'}"
        return (
            f"{self.name:<72} {value:>7} {interval:<16} {f'n={self.runs}' if self.runs else '':<6} {verdict}".rstrip()
        )


def share(name: str, outcomes: Sequence[bool], at_least: float | None = None) -> Figure:
    """With Wilson's interval."""
    if not outcomes:
        return Figure(name, None, at_least, None if at_least is None else False)
    value = float(np.mean(outcomes))
    low, high = binomtest(int(np.sum(outcomes)), len(outcomes)).proportion_ci(method="wilson")
    met = None if at_least is None else value >= at_least
    return Figure(name, round(value, 4), at_least, met, (round(low, 4), round(high, 4)), len(outcomes))


def mean(name: str, values: Sequence[float], at_most: float | None = None, above: float | None = None) -> Figure:
    """With a bootstrap interval."""
    target = above if at_most is None else at_most
    if not values:
        return Figure(name, None, target, None if target is None else False)
    value = float(np.mean(values))
    low, high = np.quantile(np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1), (0.025, 0.975))
    met = None if target is None else value > target if at_most is None else value <= target
    return Figure(name, round(value, 4), target, met, (round(float(low), 4), round(float(high), 4)), len(values))


def at_most(name: str, value: float, target: float) -> Figure:
    return Figure(name, round(float(value), 4), target, bool(value <= target))


def at_least(name: str, value: float, target: float) -> Figure:
    return Figure(name, round(float(value), 4), target, bool(value >= target))
