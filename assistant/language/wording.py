"""From typed text to plain words."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache

from assistant.language.encoder import english_words
from assistant.prompts import LANGUAGE
from tools.errors import SetupError
from tools.vocabulary import OBJECTS, WHICH

WORDS = LANGUAGE["words"]
_NOUNS = {*re.findall(r"\w+", str(OBJECTS))}
_VERBS = {*re.findall(r"[a-z]{2,}", str([LANGUAGE[kind] for kind in ("actions", "idioms", "verbs", "practising")]))}
_KNOWN = {*re.findall(r"[a-z]{2,}", str({**LANGUAGE, "replies": ""}) + str(WHICH)), *_NOUNS}
# The only words that a slip is taken for, the likeliest first.
_MENDED = [*sorted(_NOUNS), *LANGUAGE["spelling"]["words"].split()]
_QUOTED = re.compile(
    r"""["\u201c\u00ab`](.*?)(?:["\u201d\u00bb`]|\Z)|(?<!\w)['\u2018](.*?)'(?!\w)|^ *>(.*?)$""", re.S | re.M
)
_CLOSER = re.compile(rf" ({WORDS['closers']})$")
_IRREGULAR = {
    "took": "take",
    "taken": "take",
    "ran": "run",
    "got": "get",
    "held": "hold",
    "slid": "slide",
    "gave": "give",
    "left": "leave",
    "kept": "keep",
}


def bare(text: str) -> str:
    """In lower case, with no punctuation."""
    return " ".join(re.findall(r"\w+", re.sub("['\u2019]", "", text.lower())))


def normalise(text: str, own_words: Collection[str] = ()) -> str:
    """Lower case, slips mended, and each quotation reduced to that word. Punctuation stays."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'").replace("@", " at ")
    text = re.sub(r"\b_+|_+\b", "", text)

    def unquote(match: re.Match[str]) -> str:
        words = bare("".join(filter(None, match.groups())))
        return words if words and {*words.split()} <= {*_NOUNS, *WHICH, "the"} else " quotation "

    text = re.sub(r"\b(?!lets?\b)(\w+)'s\b", r"\1 is", _QUOTED.sub(unquote, text)).replace("'", "")
    own = tuple(own_words)
    text = re.sub(r"[^\S\n]+", " ", re.sub(r"[a-z]{3,}", lambda word: spell(word[0], own), text)).strip()
    for pattern, plain in LANGUAGE["rewrites"].items():
        text = re.sub(rf"\b({pattern})(?!\w)", plain, text)
    return text


@lru_cache(4096)
def spell(word: str, own_words: tuple[str, ...] = ()) -> str:
    """Mends one slip in a word that matters here, unless what was typed is English too."""
    if word in _KNOWN or word.removesuffix("s") in _NOUNS or word in own_words or len(word) > 16:
        return word
    typed, wanted = re.sub(r"(.)\1\1+", r"\1", word), (*_MENDED, *own_words)
    halves = (f"{word[:i]} {word[i:]}" for i in range(2, len(word) - 1) if word[:i] in wanted and word[i:] in wanted)
    mended = next((other for other in wanted if _one_slip(typed, other)), None) or next(halves, None)
    with suppress(SetupError):  # with no word list, it may be a word
        if mended and word not in english_words() and (mended in _NOUNS or base_form(word) == word):
            return mended
    return word


def _one_slip(typed: str, word: str) -> bool:
    """In a short word, a wrong letter makes another word more often than a slip."""
    at = next((i for i, (a, b) in enumerate(zip(typed, word, strict=False)) if a != b), min(len(typed), len(word)))
    a, b = typed[at:], word[at:]
    swapped, dropped = a[1:2] + a[:1] + a[2:] == b, a == b[1:]
    added = a[1:] == b and (len(word) > 3 or typed[at - 1] == a[:1])
    return (
        swapped or dropped or added or (len(word) > 4 and a[1:] == b[1:]) or (len(word) > 5 and sorted(a) == sorted(b))
    )


def base_form(word: str, own_words: Collection[str] = ()) -> str:
    """Of "opening" or "lifted", if it is a verb that is known here."""
    if not (match := re.fullmatch(r"(\w{2,}?)(ing|ed)", word)):
        return _IRREGULAR.get(word, word)
    stem = match[1]
    forms = (f"{stem}e", stem, stem[:-1] if stem[-1] == stem[-2] else "", f"{stem[:-1]}y" if stem[-1] == "i" else "")
    return next((form for form in forms if form in _VERBS or form in own_words), word)


def without_closers(clause: str) -> str:
    while closer := _CLOSER.search(clause, max(len(clause) - 30, 0)):  # one pattern for them all would backtrack
        clause = clause[: closer.start()]
    return clause


def trim(clause: str) -> str:
    """Without the courtesies at either end."""
    return without_closers(re.sub(rf"^(({WORDS['asking']}|{WORDS['fillers']}) )+", "", clause))


def has(kind: str, words: str) -> bool:
    return bool(re.search(rf"\b({WORDS[kind]})\b", words))


def is_just(kind: str, words: str) -> bool:
    return bool(re.fullmatch(WORDS[kind], words))


def means_stop(text: str, working: bool = False) -> bool:
    """While the arm is `working`, a needless stop costs far less than a missed one."""
    words = re.sub(r"\b(s+t+o+p+|stpo|sotp|tsop|stp)\b", "stop", bare(text[:2000]))
    return is_just("stop", trim(words)) or (working and has("alarm", words.replace("dont stop", "")))
