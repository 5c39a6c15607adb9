"""Clauses that say what not to do."""

import re

from assistant.language.clauses import Clause
from assistant.language.commands import Command, Commands
from assistant.language.mentions import MARK
from assistant.language.wording import WORDS, is_just

_DENIAL = re.compile(rf"(\w+ ){{0,3}}?({WORDS['negation']})\b(?! wait)")
_BAN = re.compile(r"\b(dont|never|mustnt|shouldnt|not|nor|neither|avoid)\b")
_MANNER = re.compile(r"\b(slam|yank|drop|bang|throw|spill|hard|fast|too)\b")  # says how, not whether
_SPARED = re.compile(rf"(not|(dont|never) (touch|move|use)|hands off|leave(?=.*(alone|be)$)) (?P<thing>{MARK})")


def denies(clause: Clause, reads_as_command: bool, after_denial: bool) -> bool:
    words = clause.core
    if after_denial and clause.joint in ("or", "nor"):
        return True
    if reads_as_command:
        return bool(_DENIAL.match(words) and re.search(r"\b(not|never|dont)\b", words))
    return bool(_DENIAL.match(words) or is_just("sparing", words)) and not re.match(r"no (?!\w+ing|need|more)", words)


def banned(clause: Clause, commands: Commands) -> Command | None:
    """What a denial rules out, if that is plain. With no action, it is anything done to the object."""
    words = clause.core.split()
    tails = (commands.plain_verb(" ".join(words[i:])) for i in range(min(len(words), 7)))
    command = next((each for tail in tails for each in commands.readings(tail)), None)
    if command and _BAN.search(f"{clause.joint} {clause.core}") and not _MANNER.search(clause.core):
        return command
    return Command("", spared["thing"]) if (spared := _SPARED.match(clause.core)) else None
