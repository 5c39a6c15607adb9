"""Reads a person's typed answers to a real arm's questions. What is in doubt is no consent."""

import io
import re
from contextlib import suppress

from platformdirs import user_cache_path

from assistant.language.answers import means_yes, verdict
from assistant.language.wording import bare
from tools.errors import BadInput
from tools.skills.person import MOST_AT_ONCE, Approval
from tools.storage import write_whole

PATIENCE = 300.0  # s, after which no answer is a no
APPROVING = f"Say yes, no, or a number of attempts up to {MOST_AT_ONCE}."
JUDGING = "Say yes, partly or no."


def in_words(asked: Approval) -> str:
    """For where no picture can be shown: the contact's place, and a file that has the picture."""
    text = asked.text + (f" That is at x, y, z = {', '.join(map(str, asked.contact))} m." if asked.contact else "")
    if asked.picture:
        asked.picture.save(png := io.BytesIO(), "PNG")
        with suppress(BadInput):
            write_whole(file := user_cache_path("affordant") / "planned.png", png.getvalue())
            text += f" See {file}."
    return text


def approval_in(text: str) -> int:
    """Attempts."""
    if number := re.fullmatch(r"(yes |ok )?(up to )?([0-9]{1,3})( attempts?| tries)?", bare(text)):
        return int(number[3]) * (int(number[3]) <= MOST_AT_ONCE and not re.search(r"[-?.,]\d|\?", text))
    return int(means_yes(text))


def outcome_in(text: str) -> float | None:
    if re.fullmatch(
        r"(only )?(partly|partially|half|halfway|a (little|bit)|somewhat|almost|nearly|not (fully|quite))", bare(text)
    ):
        return 0.5
    return None if (worked := verdict(text)) is None else float(worked)
