"""The files in `prompts/`, found by path so that a user's own `prompts.py` can't hide them."""

import tomllib
from pathlib import Path

_FOLDER = Path(__file__).resolve().parents[1] / "prompts"

SYSTEM_PROMPT = (_FOLDER / "system.md").read_text(encoding="utf-8")
LANGUAGE = tomllib.loads((_FOLDER / "built_in.toml").read_text(encoding="utf-8"))
GOAL_PROMPT = (_FOLDER / "goal.md").read_text(encoding="utf-8")
