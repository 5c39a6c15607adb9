"""Cuts normalised text into sentences and clauses, and takes the courtesies off each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from assistant.language.commands import Commands
from assistant.language.mentions import MARK
from assistant.language.wording import WORDS
from assistant.prompts import LANGUAGE

EARLIER = ("after", "once", "when", "as soon as", "not until", "having")  # what follows one happens first
LATER = ("before", "prior to")
EXCLUDING = ("without", "instead of", "rather than")
REASONS = ("so that", "because", "cause", "cuz", "cos", "since", "while", "except", *EXCLUDING)
_JOINTS = "|".join((*EARLIER, *LATER, *REASONS, "and", "then", "but", "though", "so", "or", "nor"))
_SPLIT = re.compile(
    rf"(,|\(|\)|\*| - |-?>|--|[\u2013\u2014\u2192&+]|(?<!be )(?<!ever )\b(?:{_JOINTS})\b(?! more| again| that\b))"
)
_ASKS_ANEW = (
    r" (?=(?:can|could|would|will) you \w|please (?:turn|open|close|shut|pick|put|pour)"
    rf"|i (?:need|want) (?:it|you|{MARK})"
    r"|(?:sorry|jk|nvm|no wait|wait no|actually|never mind|i mean|just kidding)\b)"
)
_QUESTION_WORDS = r"\b(how|what|why|when|where|which|who|whether)\b|^(is|are|was|does|did)\b"
_LEAD = re.compile(
    rf"(?:(?P<asking>{WORDS['asking']})|(?P<wanting>{LANGUAGE['wishes']['wanting'].replace('KNOWN', MARK)})"
    rf"|(?P<urging>{WORDS['urging']})|{WORDS['fillers']})(?: |$)"
)


@dataclass(frozen=True)
class Clause:
    joint: str  # to the one before; empty at the start of a sentence
    whole: str
    core: str  # from its verb on
    asks: bool  # it has a form such as "could you", which only a request has


@dataclass(frozen=True)
class Sentence:
    text: str
    clauses: list[Clause]


def sentences(text: str, commands: Commands) -> Iterator[Sentence]:
    text = re.sub(r"(?<![\w@])\d[.)](?= )|(?<!\S)[a-e]\)(?= )|\bstep \d+ ?[:.]?|^ *[-*\u2022] ", ";", text, flags=re.M)
    text = re.sub(r"\.{2,}", ",", text).replace("before that", "beforehand")
    for sentence in re.findall(r"[^.!?;:\n]+[.!?;:]*", text):
        pieces, clauses, joint = _SPLIT.split(sentence), list[Clause](), ""
        for before, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
            # Of ", and then" or "but before", the last word counts.
            joint = (
                before if before.strip().replace(" ", "").isalpha() or before == "*" else joint or "," * bool(before)
            )
            plain = " ".join(re.findall(r"[\w@]+", piece))
            for words in [plain] if re.search(_QUESTION_WORDS, plain) else re.split(_ASKS_ANEW, plain):
                for clause in _run_on(joint, words, commands) if words else ():
                    clauses.append(clause)
                    joint = ""
                joint = joint or "," * bool(clauses)
        yield Sentence(sentence.strip(), clauses)


def _run_on(joint: str, words: str, commands: Commands) -> Iterator[Clause]:
    """People leave out the commas between commands."""
    for gap in re.finditer(rf"(?:{MARK}|\bit)(?: (?:on|off|up|down|out|in|open|shut|first))?( )(?=\w)", words):
        head, rest = words[: gap.start(1)], words[gap.end(1) :]
        first = _clause(joint, head, commands)
        if not next(commands.readings(re.sub("^(dont|never) ", "", first.core)), None):
            continue
        second, *others = _run_on(",", rest, commands)
        starts = re.match(rf"\w+( \w+)? ({MARK}|it)", second.core) and not re.match(
            r"(on|off|up|in|into|out)\b", second.core
        )
        if starts and next(commands.readings(second.core), None):
            yield from (first, second, *others)
            return
        break
    yield _clause(joint, words, commands)


def _clause(joint: str, words: str, commands: Commands) -> Clause:
    core, asks, any_form = words, False, joint in (*EARLIER, *LATER)
    if any_form:
        core = re.sub(r"^(you|youve|youre|we|weve)( (have|done|finish|finished|first))*( with)? ", "", core)
    while (lead := _LEAD.match(core)) and not (lead.end() < len(core) and _is_taught(core, commands)):
        core = core[lead.end() :]
        asks, any_form = asks or bool(lead["asking"] or lead["wanting"]), any_form or bool(lead["asking"])
        if lead["wanting"]:
            core = f"have {core}"
            break
    if any_form:
        core = commands.plain_verb(core)
    if asks and core.startswith("@"):  # "I'd be glad if the tap were off"
        core = f"have {core}"
    return Clause(joint, words, core, asks)


def _is_taught(words: str, commands: Commands) -> bool:
    """A taught name may begin like a courtesy."""
    return words.split()[0] in commands.own_words and next(commands.readings(words), None) is not None
