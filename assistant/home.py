"""The folder for all that is remembered."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home_folder(given: str | Path | None) -> Path:
    return Path(given or os.environ.get("AFFORDANT_HOME") or user_data_path("affordant")).expanduser().resolve()
