"""Cuts typed text into sentences, clauses and plain words."""

import re
from difflib import get_close_matches

from assistant.prompts import LANGUAGE
from tools.vocabulary import OBJECTS, WHICH

WORDS = LANGUAGE["words"]
_KNOWN = sorted({*re.findall(r"[a-z]{3,}", str({**LANGUAGE, "replies": ""}) + str(OBJECTS) + str(WHICH))})


def bare(text: str) -> str:
    """In lower case, with no punctuation."""
    return " ".join(re.findall(r"\w+", re.sub("['\u2019]", "", text.lower())))


def means_stop(text: str) -> bool:
    return bool(re.fullmatch(WORDS["stop"], trim(bare(text))))


def sentences(text: str) -> list[str]:
    text = text.lower().strip().replace("\u2019", "'")
    if whole := re.fullmatch(r'["\u201c]([^"\u201c\u201d]*)["\u201d]', text):
        text = whole[1]  # pasted from the docs, quotation marks and all
    text = re.sub(r"""["\u201c`].*?["\u201d`]|(?<!\w)['\u2018].*?'(?!\w)""", " quotation ", text, flags=re.DOTALL)
    text = re.sub(r"[a-z]+", lambda word: spell(word[0]), text.replace("'", ""))
    return [sentence.strip() for sentence in re.findall(r"[^.!?;:\n]+:?", text)]


def clauses(sentence: str) -> list[tuple[str, str]]:
    """Each clause, with the word that joins it to the one before."""
    pieces = ["", *re.split(r"(,|\b(?:and|then|but|instead|just|after that)\b)", sentence)]
    clauses = [
        (joint, " ".join(re.findall(r"\w+", words))) for joint, words in zip(pieces[::2], pieces[1::2], strict=True)
    ]
    return [(joint, clause) for joint, clause in clauses if clause]


def spell(word: str) -> str:
    """Mends swapped letters, and in long words other slips. One wrong letter in a short word makes another word."""
    if word in _KNOWN:
        return word
    swapped = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))
    near = get_close_matches(word, list(OBJECTS), n=1, cutoff=0.82) if 5 <= len(word) <= 12 else []
    return next((other for other in swapped if other in _KNOWN), near[0] if near else word)


def trim(clause: str) -> str:
    clause = re.sub(rf"^(({WORDS['openers']}) )+", "", clause)
    return re.sub(rf"( ({WORDS['closers']}))+$", "", clause)


def has(kind: str, words: str) -> bool:
    return bool(re.search(rf"\b({WORDS[kind]})\b", words))
