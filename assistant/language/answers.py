"""Reads the person's answers to our own questions. No model answers for them, and what is in doubt is no answer."""

import re

from assistant.language.plan import Situation
from assistant.language.understanding import understand
from assistant.language.wording import WORDS, bare
from tools.vocabulary import WHICH, split_name


def means_yes(text: str, forgetting: bool = False) -> bool:
    """To "shall I forget it?", "forget it" is a yes. To anything else it is a no."""
    return (
        bare(text) != "thanks"
        and "?" not in text
        and bool(re.fullmatch(rf"(({WORDS['yes']}{'|forget (it|them)' * forgetting}) ?)+", bare(text)))
    )


def verdict(text: str) -> bool | None:
    """The answer to "did it work?", if the text begins with one and asks for nothing."""
    words = bare(re.split(r"[,.!;]", text)[0])
    if understand(text, Situation()).steps or re.search(r"\b(but|except|though)\b|\?", text.lower()):
        return None
    if re.fullmatch(rf"(({WORDS['no']}) ?)+", words):
        return False
    return True if re.fullmatch(rf"((yes|y|yeah|yep|{WORDS['worked']}) ?)+", words) else None


def which_one(text: str, name: str) -> str | None:
    """What an answer such as "the left one" adds to the object's name, if that is all that it says."""
    words = [word for word in bare(text).split() if word not in ("the", "one", "on", "please")]
    which, noun = [word for word in words if word in WHICH], " ".join(word for word in words if word not in WHICH)
    fits = not noun or split_name(noun[:80])[0] == split_name(name)[0]
    return " ".join(which) if which and fits and "?" not in text else None
