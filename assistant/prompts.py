"""The files in `prompts/`, found by path so that a user's own `prompts.py` can't hide them."""

import tomllib
from pathlib import Path

_FOLDER = Path(__file__).resolve().parents[1] / "prompts"

SYSTEM_PROMPT = (_FOLDER / "system.md").read_text(encoding="utf-8")
LANGUAGE, COMMANDS, REMARKS = (
    tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    for name in ("built_in", "commands", "remarks")
)
SET_ASIDE = _FOLDER / "set_aside.tsv"
MCP_INSTRUCTIONS = (_FOLDER / "mcp.md").read_text(encoding="utf-8")
GOAL_PROMPT = (_FOLDER / "goal.md").read_text(encoding="utf-8")
