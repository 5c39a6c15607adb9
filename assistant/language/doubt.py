"""Whether the words around a command may show that it is a story, a title or taken back."""

import re
from contextlib import suppress

from assistant.language.clauses import EARLIER, LATER
from assistant.language.encoder import guesser
from assistant.language.wording import WORDS
from assistant.prompts import LANGUAGE
from tools.errors import SetupError

REQUEST = 0.6  # of the encoder's score, below which it asks first
_COURTESIES = "|".join(("X", WORDS["asking"], WORDS["fillers"], WORDS["closers"], *EARLIER, *LATER, "beforehand"))


def in_doubt(context: str, guessing: bool) -> bool:
    """`context` is the text with an X for each command. Without `guessing`, only the patterns are asked."""
    context = re.sub(r" (?=[,.!?;:])", "", " ".join(context.split()))
    if not re.search(r"\w", re.sub(rf"\b({_COURTESIES})\b", "", context)):
        return False
    with suppress(SetupError):  # with no encoder, it has to ask
        hinted = any(re.search(pattern, context) for pattern in LANGUAGE["doubts"]["patterns"])
        return hinted or (guessing and guesser().is_request(context) < REQUEST)
    return True
