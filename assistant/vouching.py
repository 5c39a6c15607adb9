"""Decides what of a chat model's own words the person may read. They are never the account of what the arm did."""

import re
from collections.abc import Sequence

from assistant.prompts import LANGUAGE
from assistant.report import account
from assistant.toolbox import Call

STILL = "The arm did not move."
_CLAIM, _CALL = (re.compile(LANGUAGE["prose"][kind], re.IGNORECASE) for kind in ("claim", "call"))


def draft(prose: str) -> str:
    """As much of an unfinished answer as is sure to be no claim."""
    return "" if _CLAIM.search(prose) or _CALL.search(prose) else "".join(prose.rsplit(None, 4)[:-4])


def vouched(prose: str, calls: Sequence[Call], last_measured: str, asked_to_move: bool) -> str:
    """Where it was `asked_to_move` and did not, only a question of its own can be no claim."""
    if any(call.moves or call.tool == "forget" or call.result.get("refused") for call in calls):
        return account(calls)
    if _CALL.search(prose):
        return f"The model wrote a tool call as text, which I don't run. Is tool calling on in its server? {STILL}"
    if _CLAIM.search(prose) or (asked_to_move and not re.fullmatch(r"[^.!]*\?\s*", prose)):
        measured = account(calls) or last_measured
        return f"{STILL} {measured} I have left out the model's words, which no measurement backs."
    return f"{prose.strip() or account(calls) or 'The chat model gave no answer.'} ({STILL})"
