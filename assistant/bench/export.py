"""Writes a run's trials as CSV, and its figures and plots into one page that needs no other file."""

import base64
import time
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Template

from assistant.bench.column_plots import column_plots
from assistant.bench.figures import Figure
from assistant.bench.table import inputs_of, rows_of, write_csv
from assistant.runner.fingerprints import code_version
from assistant.runner.runner import Finished
from assistant.runner.values import plain
from tools.errors import BadInput


def export(name: str, figures: Sequence[Figure], finished: Sequence[Finished], out: Path, began: float) -> None:
    """`report.html` has the latest run of each name in `out`, with the pictures NAME*.png drawn since `began`."""
    rows, sections = rows_of(finished), out / ".report"
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    macros = vars(Template(template, autoescape=True, trim_blocks=True, lstrip_blocks=True).module)
    try:
        write_csv(rows or plain(figures), out / f"{name}.csv")
        drawn = [path for path in sorted(out.glob(f"{name}*.png")) if path.stat().st_mtime >= began - 2]
        pictures = [*((path.stem, path.read_bytes()) for path in drawn), *column_plots(rows, inputs_of(finished))]
        plots = [(title, base64.b64encode(png).decode()) for title, png in pictures]
        section = macros["section"](name, time.strftime("%Y-%m-%d %H:%M"), code_version(), len(rows), figures, plots)
        sections.mkdir(exist_ok=True)
        (sections / f"{name}.html").write_text(section, encoding="utf-8", errors="replace")
        latest_first = sorted(sections.glob("*.html"), key=lambda path: -path.stat().st_mtime)
        page = macros["page"]([path.read_text(encoding="utf-8") for path in latest_first])
        (out / "report.html").write_text(page, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"Can't write to {error.filename or out}: {error.strerror}.") from error
