"""A plot of each measured column of a table of trials, by group."""

import io
import math
from collections.abc import Collection, Iterator, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Plot

from assistant.bench.figures import share
from assistant.bench.table import Row


def column_plots(rows: Sequence[Row], inputs: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """Each column's name, and a PNG file."""
    for column in dict.fromkeys(column for row in rows for column in row if column not in inputs):
        groups: dict[str, list[float]] = {}
        for row in rows:
            if isinstance(cell := row.get(column), int | float) and math.isfinite(cell):
                groups.setdefault(row["group"], []).append(cell)
        if groups:
            yield column, _plot(column, groups)


def _plot(column: str, groups: dict[str, list[float]]) -> bytes:
    with matplotlib.rc_context({"text.parse_math": False}):  # a name with dollar signs is still a name
        plot = Plot(figsize=(5.6, 1.0 + 0.3 * len(groups)), layout="constrained")
        axes = plot.subplots()
        yes_or_no = all(isinstance(cell, bool) for cells in groups.values() for cell in cells)
        (_shares if yes_or_no else _spreads)(axes, list(groups.values()))
        axes.set_yticks(range(len(groups)), [f"{name:.32} ({len(cells)})" for name, cells in groups.items()])
        axes.set(title=column.replace("_", " "), ylim=(len(groups) - 0.5, -0.5))
        plot.savefig(png := io.BytesIO(), format="png", dpi=100)
    return png.getvalue()


def _shares(axes: Axes, groups: list[list[float]]) -> None:
    for i, cells in enumerate(groups):
        figure = share("", list(map(bool, cells)))
        axes.barh(i, figure.value or 0, 0.6, color="#9cc3e6")
        axes.plot(figure.interval or (), (i, i), color="black")
    axes.set(xlim=(0, 1.02), xlabel="share, with its 95% interval")


def _spreads(axes: Axes, groups: list[list[float]]) -> None:
    jitter = np.random.default_rng(0)
    for i, cells in enumerate(groups):
        axes.plot(cells, i + jitter.uniform(-0.25, 0.25, len(cells)), ".", color="C0", alpha=0.5)
        axes.plot([np.median(cells)] * 2, (i - 0.4, i + 0.4), color="black")
    axes.set(xlabel="each trial, and the median")
