"""Reads a request by the patterns in `prompts/built_in.toml`.

Only a clause that matches a pattern from end to end moves the arm, so what is not understood does nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from assistant.prompts import LANGUAGE
from assistant.wording import WORDS, clauses, has, means_stop, sentences, spell, trim
from tools.errors import BadInput
from tools.vocabulary import FITTINGS, OBJECTS, ON_A_FAUCET, object_named, split_name

REPLIES = LANGUAGE["replies"]
_THING = r"(?P<thing>\w+(?: \w+){0,3}?)"
_TARGET = _THING.replace("thing", "target")
_HELP = f"{REPLIES['identity']} {REPLIES['abilities']}"
_HARMLESS = ("look", "recall")

Step = tuple[str, dict[str, Any]]  # a tool and its arguments


@dataclass
class Reading:
    steps: list[Step] = field(default_factory=list)
    reply: str = f"{REPLIES['not_understood']} {_HELP}"  # for when there are no steps


@dataclass(frozen=True)
class Situation:
    holding: str | None = None
    taught: Sequence[str] = ()
    named: Sequence[str] = ()  # objects


def understand(text: str, topic: str | None, situation: Situation | None = None) -> Reading:
    """`topic` is the object that "it" would mean, unless that is to be put down or poured and something is held."""
    reading, situation = Reading(), situation or Situation()
    for taught in situation.taught:  # as one word, a name such as "lift and shake" is neither split nor hedged
        text = re.sub(rf"\b{'[ _-]'.join(map(re.escape, taught.split('_')))}\b", taught, text, flags=re.IGNORECASE)
    text = re.sub(
        r"(?<!put )(?<!place )(?<!move )\bthe (\w+( can)?) on (?:the|your) (left|right)\b",
        r"the \3 \1",
        text,
        flags=re.IGNORECASE,
    )
    quoted_before = False
    for sentence in sentences(text):
        hedged = quoted_before or has("hedges", sentence.replace("after that", ""))
        quoted_before = hedged and sentence.endswith(":")
        negated = narrating = False
        for joint, clause in clauses(sentence):
            if re.fullmatch(WORDS["sparing"], trim(clause)):
                reading.reply = REPLIES["declined"]
                continue
            # "Don't X and Y" may forbid both, and "don't, please, X" does forbid X.
            negated = has("negation", clause) or (negated and joint not in ("but", "instead", "just"))
            retracted = re.fullmatch(WORDS["retractions"], clause)
            held = None if any(tool == "act" for tool, _ in reading.steps) else situation.holding
            step = (
                None
                if retracted
                else _taught(clause, topic, situation.taught, situation.named) or _step(trim(clause), topic, held)
            )
            narrating = (narrating and joint in ("and", "then")) or (
                not step and bool(re.match(rf"({WORDS['subjects']})\b", clause))
            )
            named = [name for word in clause.split() if (name := object_named(word)) and word != "can"]
            topic = (step[1].get("object") if step else None) or (named[-1] if named else topic)
            if retracted or (negated and any(s[0] not in _HARMLESS for s in reading.steps)):
                reading.steps, reading.reply = [], REPLIES["declined"]
            if step and step[0] in _HARMLESS:
                reading.steps.append(step)
            elif negated:
                reading.reply = REPLIES["declined"]
            elif step and (hedged or narrating):
                reading.reply = REPLIES["not_now"]
            elif step:
                reading.steps.append(step)
            elif has("thanks", clause):
                reading.reply = REPLIES["thanks"]
            elif re.fullmatch(WORDS["identity"], clause):
                reading.reply = _HELP
    if means_stop(text):
        reading.reply = REPLIES["stopped"]
    return reading


def check_unused(name: str) -> None:
    """A taught action must not take over words that already mean something."""
    words = name.replace("_", " ")
    steps = [step for text in (words, f"{words} the mug") for step in understand(text, None).steps]
    if means_stop(words) or any(tool != "act" or args.get("object") in OBJECTS for tool, args in steps):
        raise BadInput(f"{words!r} already means something to me. Choose another name, such as my {words}.")


def _taught(clause: str, topic: str | None, names: Sequence[str], objects: Sequence[str]) -> Step | None:
    for name in sorted(names, key=len, reverse=True):
        verb, *rest = (re.escape(re.sub(r"[a-z]+", lambda word: spell(word[0]), part)) for part in name.split("_"))
        alone, on_object = (
            [
                p.replace("NAME", "[ _]".join([verb, *rest])).replace("VERB", verb).replace("REST", " ".join(rest))
                for p in patterns
            ]
            for patterns in LANGUAGE["taught"].values()
        )
        for words in (clause, trim(clause)):  # a name may begin or end like a courtesy
            if any(re.fullmatch(pattern, words) for pattern in alone):
                return "act", {"action": name}
            if (thing := _match(on_object, words, topic)) and split_name(thing)[0] in (*OBJECTS, *objects):
                return "act", {"object": thing, "action": name}
    return None


def _step(clause: str, topic: str | None, held: str | None) -> Step | None:
    if any(re.fullmatch(pattern, clause) for pattern in LANGUAGE["resting"]["patterns"]):
        return "rest", {}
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
            args = _action(named["rest"], topic, held)
            return ("act", args | {"method": method}) if args else None
    args = _action(clause, topic, held)
    return ("act", args) if args else None


def _action(clause: str, topic: str | None, held: str | None = None) -> dict[str, Any] | None:
    for action, patterns in LANGUAGE["actions"].items():
        if not (match := _first_match(patterns, clause)):
            continue
        thing = _noun(match["thing"], (held if action in ("place", "pour") else None) or topic)
        args = {
            "object": thing,
            "action": ON_A_FAUCET.get(action, action) if split_name(thing)[0] == "faucet" else action,
        }
        if action == "place" and thing in FITTINGS and re.fullmatch(WORDS["pronouns"], match["thing"]):
            del args["object"]  # "it" can only be what is held
        if target := match.groupdict().get("target"):
            args["target"] = _noun(target, topic)
        return args
    return None


def _match(patterns: list[str], clause: str, topic: str | None) -> str | None:
    """The object that the first matching pattern speaks of."""
    match = _first_match(patterns, clause)
    return _noun(match["thing"], topic) if match else None


def _first_match(patterns: list[str], clause: str) -> re.Match[str] | None:
    matches = (
        re.fullmatch(pattern.replace("THING", _THING).replace("TARGET", _TARGET), clause) for pattern in patterns
    )
    return next(filter(None, matches), None)


def _noun(words: str, topic: str | None) -> str:
    if re.fullmatch(WORDS["pronouns"], words):
        return topic or "faucet"
    phrase = re.sub(rf"^(({WORDS['determiners']}|running|open) )+", "", words)
    names = {object_named(word) for word in phrase.split()}  # "water tap" names one thing twice
    if names == {"cabinet", "drawer"}:
        return "drawer"
    return object_named(phrase) or (names.pop() if len(names) == 1 else None) or phrase
