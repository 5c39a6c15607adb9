"""Finds the objects that a text names, and puts a mark such as @0 in the place of each."""

import re
from collections.abc import Sequence

from assistant.language.wording import WORDS
from tools.vocabulary import OBJECTS, SINK, WHICH, object_named, split_name

MARK = r"@\d+"
WATER = r"@0\d+"  # water itself, which is the faucet's to turn on but a jug's to pour
_NEAR = "(that is )?(next to|beside|near|by|behind|under|below|above|close to|(in front|(to the )?(left|right)) of)"
_SMALL_WORDS = r"\w{1,3}|\w*s|this|that|with|from|into|onto|then|over|open|close|shut|turn|pour|pick|please|grab|lift"
_AMBIGUOUS = r"(door|can|pot|glass|water|valve|dish|tin|sink|mixer)\b"  # a fridge door is no cabinet
_CONTENTS = rf"{WATER}|(?!({WORDS['determiners']}|course|it|them|yours?|mine)\b)[a-z]+"  # "the can of beans"
_HELD = r"youre holding|in your (hand|gripper)|you (just )?(picked up|\w+ed|hold)( earlier| before)?|over there"


class Mentions:
    def __init__(self, named: Sequence[str]) -> None:
        self._named, self._found = named, list[str]()
        self.generic: set[str] = set()  # marks of a whole kind, as in "can you open drawers?"
        nouns = sorted({*named, *OBJECTS, *(other for others in OBJECTS.values() for other in others)}, key=len)[::-1]
        noun = "|".join(map(re.escape, nouns))
        before = rf"(?P<det>(?:{WORDS['determiners']}) )?(?P<words>(?:(?:{'|'.join(WHICH)}|{WORDS['adjectives']}) )*)"
        familiar = "|".join((noun, WORDS["adjectives"], *WHICH, _SMALL_WORDS))
        strange = rf"\b((?:the|my|our|your) )(?:(?!(?:{familiar})\b)\w+ ){{1,2}}"
        self._described = re.compile(rf"{strange}(?=(?!{_AMBIGUOUS})({noun})\b)")
        side = r"(?: (?:that is )?(?:on|to) (?:the|your) (?P<side>left|right)\b(?! of))?"
        part = "(?: (?:is )?(?:door|handle|lever|knob|valve|supply|drawer|tap|faucet))*"
        self._phrase = re.compile(rf"\b{before}(?P<noun>{noun})(?P<plural>(?<!water)s)?\b(?P<part>{part}){side}")

    def __getitem__(self, mark: str) -> str:
        """The words that choose it, then its own name."""
        return self._found[int(mark[1:])]

    def mark(self, text: str) -> str:
        text = re.sub(
            r"\b(the )?(door|handle|lever|flow) (of|on|to|from) (?=(the )?(cabinet|cupboard|drawer|tap|faucet))",
            "",
            text,
        )
        text = self._described.sub(r"\1", text)
        text = self._phrase.sub(self._mark, text)
        text = re.sub(rf"({WATER}) (from|at|out of|in|coming (from|out of)) ({MARK})", self._water_of, text)
        text = re.sub(rf"({MARK}) of ({_CONTENTS})", r"\1", text)
        return re.sub(rf"({MARK})( ({_NEAR} ({MARK}|you|me|the (?!handle)\w+)|(that )?({_HELD})))+", r"\1", text)

    def add(self, words: str) -> str:
        self._found.append(words)
        return f"@{len(self._found) - 1}"

    def unmark(self, text: str) -> str:
        return re.sub(MARK, lambda mark: f"the {self[mark[0]]}", text)

    def name(self, words: str) -> str:
        return split_name(words, self._named)[0]

    def is_known(self, words: str) -> bool:
        return self.name(words) in (*OBJECTS, *self._named)

    def _water_of(self, match: re.Match[str]) -> str:
        return match[1] if self.name(self[match[4]]) == "faucet" else match[0]

    def _mark(self, match: re.Match[str]) -> str:
        noun, words, kept = match["noun"], match["words"].split(), ""
        before, after = match.string[: match.start()], match.string[match.end() :]
        if not match["det"]:
            if (
                noun == "can"
                and not words
                and re.match(r" (you|i|we|the|it|a|be|\w+ the|see|\w+ it|put|stop)\b|\w", after)
            ):
                return match[0]
            if noun == "can" and re.search(r"\b(you|i|we|it|he|she|they) $", before):
                return match[0]
            if noun in ("water", "tap") and not words and re.match(r" (the|my|it|on the)\b", after):
                return match[0]  # a verb
            if re.match(_AMBIGUOUS, noun) and noun != "water" and re.search(r"\b(the|my|an?) \w+ $", before):
                return match[0]
            # With no article before them, "open" and "empty" are verbs.
            verbs = max((i + 1 for i, word in enumerate(words) if word not in WHICH or word == "back"), default=0)
            kept, words = "".join(f"{word} " for word in words[:verbs]), words[verbs:]
        elif match["det"] == "that " and re.search(r"\b(ensure|sure|it) $", before):
            kept = "that "
        name = noun if noun in self._named else "drawer" if "drawer" in match["part"] else object_named(noun)
        if noun == SINK and not match["part"] and re.search(r"\b(in|into|inside|down|over) $", before):
            name = SINK
        side = [] if re.search(r"\b(put|place|move|set) $", before) else [match["side"]]
        self._found.append(" ".join([*(word for word in (*side, *words) if word in WHICH), str(name)]))
        if not match["det"] and (match["plural"] or noun == "drawers"):
            self.generic.add(f"@{len(self._found) - 1}")
        water = "0" * (noun == "water" and match["part"] in ("", " supply"))
        return f"{kept}@{water}{len(self._found) - 1}" + (
            f" on the {match['side']}" if match["side"] and not side else ""
        )
