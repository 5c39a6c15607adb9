"""The clauses that are no `act`: looking, remembering, forgetting, practising and resting."""

import re

from assistant.language.clauses import Clause
from assistant.language.commands import Command, Commands, compiled
from assistant.language.mentions import MARK
from assistant.language.wording import without_closers
from assistant.prompts import LANGUAGE


def other_tool(clause: Clause, commands: Commands) -> tuple[str, Command] | None:
    """The tool, and its arguments as a command. Its action is empty unless one is to be practised."""
    wordings = dict.fromkeys(map(without_closers, (clause.core, clause.whole)))

    def match(patterns: list[str], strange: bool = False) -> re.Match[str] | None:
        found = (compiled(each, strange, tail=False).fullmatch(words) for each in patterns for words in wordings)
        return next(filter(None, found), None)

    if match(LANGUAGE["resting"]["patterns"]):
        return "rest", Command("")
    for tool, patterns in {"look": LANGUAGE["looking"], **LANGUAGE["memory"]}.items():
        if match(patterns["everything"]):
            return tool, Command("")
        if found := match(patterns["one"], strange=tool == "look"):
            return tool, Command("", found["thing"])
    if match(LANGUAGE["past"]["patterns"]):
        return "recall", Command("", next(iter(re.findall(MARK, clause.whole)), None), extra={"recent": True})
    if found := match([rf"{LANGUAGE['practising']['prefix']}( (?P<rest>.*))?"]):
        rest = commands.plain_verb(found["rest"] or "it")
        if (
            command := Command("", rest)
            if compiled("THING", tail=False).fullmatch(rest)
            else next(commands.readings(rest), None)
        ):
            return "practise", command
    return None
