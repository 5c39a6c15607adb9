"""What a suite is asked to measure."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Setup:
    scenes: Sequence[Path]
    full: bool
    first_seed: int
    out: Path
    model: str | None = None
    base_url: str | None = None
    requests: Path | None = None
