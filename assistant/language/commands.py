"""Reads one clause as a command: what is to be done, and to what."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from assistant.language.encoder import OTHER, guesser
from assistant.language.mentions import MARK, WATER, Mentions
from assistant.language.wording import WORDS, base_form, has, is_just, without_closers
from assistant.prompts import COMMANDS, LANGUAGE
from tools.errors import SetupError
from tools.vocabulary import ACTIONS, AFFORDS, FITTINGS, ON_A_FAUCET, TABLE

SURE, LIKELY = 0.62, 0.35  # of the encoder's score: enough to act, and enough to ask
_PRONOUN = rf"(?:{WORDS['pronouns']})(?= |$)"
_NO_NOUN = "on|off|up|down|out|in|to|for|me|you|yourself|and|or|of|is|some"
_STRANGE = rf"(?:(?:{WORDS['determiners']}) )?(?!(?:{_NO_NOUN})\b)\w+(?: \w+){{0,2}}?"
_VERBS = {
    example.split()[0]
    for classes in COMMANDS.values()
    for listed in classes.values()
    for example in re.split("; |\n", listed.strip())
}
_TAIL = rf"(?P<tail> (?:{WORDS['tails']}|{WORDS['closers']})\b.*)?".replace("KNOWN", MARK)


@dataclass(frozen=True)
class Command:
    action: str
    thing: str | None = None  # a mark, a pronoun, or the words of an unknown name
    target: str | None = None
    sure: bool = True
    extra: dict[str, Any] = field(default_factory=dict)  # further arguments
    tail: str = ""  # the words that came after it


@lru_cache(2048)
def compiled(pattern: str, strange: bool = False, tail: bool = True) -> re.Pattern[str]:
    """With `strange`, THING may be an object that is not known, if nothing more follows."""
    for name, verbs in LANGUAGE["verbs"].items():
        pattern = pattern.replace(name, verbs)
    thing = f"{MARK}|{_PRONOUN}" + f"|{_STRANGE}" * strange
    target = rf"{MARK}|{_PRONOUN}|(?:the |a |my )?(?!{MARK})\w+(?: \w+)??"
    pattern = pattern.replace("THING", f"(?P<thing>{thing})").replace("TARGET", f"(?P<target>{target})")
    pattern = pattern.replace("FEW", r"[\w@]+(?: [\w@]+){0,4}?").replace("KNOWN", MARK).replace("WATER", WATER)
    return re.compile(pattern + _TAIL * tail)


def affords(name: str, action: str) -> bool:
    """An unknown object may afford anything, and anything may take a taught action."""
    own = ON_A_FAUCET.get(action, action) if name == "faucet" else action
    return action not in ACTIONS or own in AFFORDS.get(name, ACTIONS)


class Commands:
    def __init__(self, mentions: Mentions, taught: Sequence[str]) -> None:
        self._mentions, self._taught = mentions, sorted(taught, key=len, reverse=True)
        self.own_words = tuple(word for name in taught for word in name.split("_"))

    def readings(self, clause: str) -> Iterator[Command]:
        """By the patterns, the likeliest first. The clause begins with its verb."""
        for method, pattern in LANGUAGE["methods"].items():
            if (shorter := re.sub(rf" {pattern}\b", "", clause)) != clause:
                yield from (replace(each, extra={"method": method}) for each in self.readings(shorter))
                return
        yield from self._taught_readings(clause)
        for table, strange in (("actions", False), ("idioms", False), ("actions", True)):
            words = without_closers(clause) if strange else clause
            for action, patterns in LANGUAGE[table].items():
                for match in filter(None, (compiled(each, strange, not strange).fullmatch(words) for each in patterns)):
                    thing = match["thing"]
                    if action == "pour" and thing == "it" and re.search(f"from {MARK}", words):
                        continue
                    if action == "pour" and match.groupdict().get("target") and not self._target(match["target"]):
                        continue
                    if strange or not thing.startswith("@") or self._fits(thing, action):
                        parts = match.groupdict()
                        yield Command(action, thing, self._target(parts.get("target")), tail=parts.get("tail") or "")
        if terse := compiled(LANGUAGE["wishes"]["terse"], tail=False).fullmatch(without_closers(clause)):
            state = "shut" if terse["state"] == "close" else terse["state"]
            yield from self.readings(f"have {terse['thing']} {state}") if terse["thing"].startswith("@") else ()

    def unfinished(self, clause: str) -> Command | None:
        """A verb with no object, as in "open and close the drawer" or "fill the bowl"."""
        words = without_closers(clause)
        if match := compiled(
            r"(fill|refill|top up|fill up|pour( FEW)? (in|into)) TARGET( up)?( with \S+)?", tail=False
        ).fullmatch(words):
            return Command("pour", None, self._target(match["target"]))
        words = re.sub(
            r"^(back )?(on|off)$", r"turn \2", re.sub(rf"^pour( me| us)? ({WATER}|some( \w+)?|a drink)$", "pour", words)
        )
        plain = re.fullmatch(
            r"(turn|switch|shut) (on|off)|(open|close)( up)?|shut|pick up|lift|grab|grasp|pour|(put|set) (down|back)",
            words,
        )
        return replace(next(self.readings(f"{words} it")), thing=None) if plain else None

    def guess(self, clause: str, topic: str | None, asks: bool) -> Command | None:
        """By the encoder, for an imperative that no pattern knows. `topic` is the mark of what "it" would be.

        Unless the clause `asks`, a first word that no example begins with may be no verb at all.
        """
        words, marks = without_closers(clause), re.findall(MARK, clause)
        verb = words.split()[0]
        if "it" in words.split()[1:2] and topic:
            words, marks = words.replace(" it", f" {topic}", 1), [topic, *marks]
        if (
            not marks
            or is_just("subjects", verb)
            or verb.startswith("@")
            or re.search("([aeiou].*ing|[^e]ed|[^s]s|^done|^for)$", verb)
            or base_form(verb) != verb
            or re.match("let (me|us) (?!see|in)", words)
            or has("reporting", verb)
        ):
            return None
        if words.split().index(marks[0]) > 5 or not compiled(f"FEW {marks[0]}").fullmatch(words):
            return None
        for taught in self._taught:  # "knock it over" may be "tip over"
            rest = " ".join(taught.split("_")[1:])
            if rest and words.removeprefix(verb) in (f" {rest} {marks[0]}", f" {marks[0]} {rest}"):
                return Command(taught, marks[0], sure=False)
        name = self._mentions.name(self._mentions[marks[0]])
        kind = "faucet" if name == "faucet" else "drawer" if name in FITTINGS else "jug"
        with suppress(SetupError):  # with no model, it is simply not understood
            scores = guesser().actions(kind, self._mentions.unmark(words.replace(marks[0], "X")))
            action = max(scores, key=scores.__getitem__)
            if action != OTHER and scores[action] > LIKELY and affords(name, action):
                target = marks[1] if len(marks) > 1 and action in ("place", "pour") else None
                direct = re.match(rf"\w+( ({_NO_NOUN}|back|open|shut))* {marks[0]}(?! from @)", words)
                sure = scores[action] > SURE and bool(direct) and (asks or verb in _VERBS)
                return Command(action, marks[0], target, sure)
        return None

    def plain_verb(self, clause: str) -> str:
        verb, _, rest = clause.partition(" ")
        return f"{base_form(verb, self.own_words)} {rest}".strip()

    def _fits(self, mark: str, action: str) -> bool:
        return affords(self._mentions.name(self._mentions[mark]), action)

    def _target(self, words: str | None) -> str | None:
        nowhere = (*TABLE, "surface", "ground", "side", "place", "spot", "its", "there", "here", "where")
        return None if not words or set(words.split()) & set(nowhere) else words

    def _taught_readings(self, clause: str) -> Iterator[Command]:
        for name in self._taught:
            verb, *rest = map(re.escape, name.split("_"))
            doing = f"{verb.removesuffix('e')}ing"
            spelled = "[ _]".join([f"(?:{verb}|{doing}(?= thing)|(?<=by ){doing})", *rest])
            for kind in ("on_object", "alone"):
                for pattern in LANGUAGE["taught"][kind]:
                    pattern = pattern.replace("NAME", spelled).replace("VERB", verb).replace("REST", " ".join(rest))
                    if match := compiled(pattern).fullmatch(clause):
                        yield Command(name, match.groupdict().get("thing"), tail=match["tail"] or "")
