"""Reads a request by the patterns in `prompts/built_in.toml`.

Only a clause that matches a pattern from end to end moves the arm, so what is not understood does nothing.
"""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from assistant.prompts import LANGUAGE
from tools.vocabulary import AFFORDS, OBJECTS, ON_A_FAUCET, object_named

WORDS, REPLIES = LANGUAGE["words"], LANGUAGE["replies"]
_THING = r"(?P<thing>\w+(?: \w+){0,3}?)"
_KNOWN = sorted({*re.findall(r"[a-z]{3,}", str({**LANGUAGE, "replies": ""}) + str(OBJECTS))})
_HELP = f"{REPLIES['identity']} {REPLIES['abilities']}"
_HARMLESS = ("look", "recall")

Step = tuple[str, dict[str, Any]]  # a tool and its arguments


@dataclass
class Reading:
    steps: list[Step] = field(default_factory=list)
    reply: str = f"{REPLIES['not_understood']} {_HELP}"  # for when there are no steps


def understand(text: str, topic: str | None) -> Reading:
    """`topic` is the object that "it" would mean."""
    reading = Reading()
    quoted_before = False
    for sentence in _sentences(text):
        hedged = quoted_before or _has("hedges", sentence.replace("after that", ""))
        quoted_before = hedged and sentence.endswith(":")
        negated = False
        for joint, clause in _clauses(sentence):
            if re.fullmatch(WORDS["sparing"], _trim(clause)):
                reading.reply = REPLIES["declined"]
                continue
            # "Don't X and Y" may forbid both, and "don't, please, X" does forbid X.
            negated = _has("negation", clause) or (negated and joint not in ("but", "instead", "just"))
            retracted = re.fullmatch(WORDS["retractions"], clause)
            step = None if retracted else _step(_trim(clause), topic)
            named = [name for word in clause.split() if (name := object_named(word)) and word != "can"]
            topic = (step[1].get("object") if step else None) or (named[-1] if named else topic)
            if retracted or (negated and any(s[0] not in _HARMLESS for s in reading.steps)):
                reading.steps, reading.reply = [], REPLIES["declined"]
            if step and step[0] in _HARMLESS:
                reading.steps.append(step)
            elif negated:
                reading.reply = REPLIES["declined"]
            elif step and hedged:
                reading.reply = REPLIES["not_now"]
            elif step:
                reading.steps.append(step)
            elif _has("thanks", clause):
                reading.reply = REPLIES["thanks"]
            elif re.fullmatch(WORDS["identity"], clause):
                reading.reply = _HELP
    if means_stop(text):
        reading.reply = REPLIES["stopped"]
    return reading


def means_stop(text: str) -> bool:
    return bool(re.fullmatch(WORDS["stop"], _trim(" ".join(re.findall(r"\w+", text.lower())))))


def means_yes(text: str) -> bool:
    return bool(re.fullmatch(rf"(({WORDS['yes']}) ?)+", " ".join(re.findall(r"\w+", text.lower()))))


def _sentences(text: str) -> list[str]:
    text = text.lower().strip().replace("\u2019", "'")
    if whole := re.fullmatch(r'["\u201c]([^"\u201c\u201d]*)["\u201d]', text):
        text = whole[1]  # pasted from the docs, quotation marks and all
    text = re.sub(r"""["\u201c`].*?["\u201d`]|(?<!\w)['\u2018].*?'(?!\w)""", " quotation ", text, flags=re.DOTALL)
    text = re.sub(r"[a-z]+", lambda word: _spell(word[0]), text.replace("'", ""))
    return [sentence.strip() for sentence in re.findall(r"[^.!?;:\n]+:?", text)]


def _clauses(sentence: str) -> list[tuple[str, str]]:
    """Each clause, with the word that joins it to the one before."""
    pieces = ["", *re.split(r"(,|\b(?:and|then|but|instead|just|after that)\b)", sentence)]
    clauses = [
        (joint, " ".join(re.findall(r"\w+", words))) for joint, words in zip(pieces[::2], pieces[1::2], strict=True)
    ]
    return [(joint, clause) for joint, clause in clauses if clause]


def _spell(word: str) -> str:
    """Mends swapped letters, and in long words other slips. One wrong letter in a short word makes another word."""
    if word in _KNOWN:
        return word
    swapped = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))
    near = get_close_matches(word, list(OBJECTS), n=1, cutoff=0.82) if 5 <= len(word) <= 12 else []
    return next((other for other in swapped if other in _KNOWN), near[0] if near else word)


def _trim(clause: str) -> str:
    clause = re.sub(rf"^(({WORDS['openers']}) )+", "", clause)
    return re.sub(rf"( ({WORDS['closers']}))+$", "", clause)


def _has(kind: str, words: str) -> bool:
    return bool(re.search(rf"\b({WORDS[kind]})\b", words))


def _step(clause: str, topic: str | None) -> Step | None:
    if any(re.fullmatch(pattern, clause) for pattern in LANGUAGE["looking"]["everything"]):
        return "look", {}
    if thing := _match(LANGUAGE["looking"]["one"], clause, topic):
        return "look", {"object": thing}
    for tool, patterns in LANGUAGE["memory"].items():
        if any(re.fullmatch(pattern, clause) for pattern in patterns["everything"]):
            return tool, {}
        if thing := _match(patterns["one"], clause, topic):
            return tool, {"object": thing}
    if practice := re.fullmatch(rf"{LANGUAGE['practising']['prefix']}( (?P<rest>.*))?", clause):
        rest = practice["rest"] or "it"
        thing = _match(["THING"], rest, topic)
        args = _action(rest, topic) or ({"object": thing} if thing else None)
        return ("practise", args) if args else None
    for method, pattern in LANGUAGE["methods"].items():
        if named := re.fullmatch(rf"(?P<rest>.*) {pattern}", clause):
            args = _action(named["rest"], topic)
            return ("act", args | {"method": method}) if args else None
    args = _action(clause, topic)
    return ("act", args) if args else None


def _action(clause: str, topic: str | None) -> dict[str, Any] | None:
    for action, patterns in LANGUAGE["actions"].items():
        if thing := _match(patterns, clause, topic):
            return {"object": thing, "action": ON_A_FAUCET.get(action, action) if thing == "faucet" else action}
    return None


def _match(patterns: list[str], clause: str, topic: str | None) -> str | None:
    """The object that the first matching pattern speaks of."""
    for pattern in patterns:
        if match := re.fullmatch(pattern.replace("THING", _THING), clause):
            if re.fullmatch(WORDS["pronouns"], match["thing"]):
                return topic or next(iter(AFFORDS))
            phrase = re.sub(rf"^(({WORDS['determiners']}|running) )+", "", match["thing"])
            names = {object_named(word) for word in phrase.split()}  # "water tap" names one thing twice
            if names == {"cabinet", "drawer"}:
                return "drawer"
            return object_named(phrase) or (names.pop() if len(names) == 1 else None) or phrase
    return None
