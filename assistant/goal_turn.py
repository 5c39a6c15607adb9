"""A request that comes with a goal picture: read it, carry out its calls, and look again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from assistant.gate import Runner
from assistant.language.plan import Situation
from assistant.language.understanding import understand
from assistant.language.wording import WORDS, bare, has, normalise, trim
from assistant.prompts import LANGUAGE
from assistant.report import report
from assistant.toolbox import Call
from tools.vocabulary import OBJECTS, split_name

REPLIES, PATTERNS = LANGUAGE["replies"], LANGUAGE["picture"]


@dataclass
class Wish:
    """What the words that came with a picture allow."""

    moves: bool = True
    only: set[tuple[str, str | None]] = field(default_factory=set)  # if any: objects, each with its action if named
    spared: set[str] = field(default_factory=set)

    def allows(self, step: dict[str, Any]) -> bool:
        name = split_name(step["object"])[0]
        return name not in self.spared and (not self.only or bool(self.only & {(name, None), (name, step["action"])}))


def pursue_goal(
    text: str, pictures: Sequence[Image.Image], run: Runner, situation: Situation
) -> tuple[str, list[Call]]:
    """With two pictures, the first is the "before"."""
    wish, asked = read_wish(text, situation), {"goal": pictures[-1], "words": text}
    calls = [run("infer_goal", asked | ({"before": pictures[0]} if len(pictures) > 1 else {}))]
    said, needed = [report("infer_goal", calls[0].result)], calls[0].result.get("calls", [])
    if not (steps := list(filter(wish.allows, needed)) if wish.moves else []):
        return " ".join([*said, REPLIES["held_back"] if needed else ""]).strip(), calls
    for step in steps:
        calls.append(run("act", step))
        said.append(report("act", calls[-1].result))
        if not calls[-1].result.get("success", True):  # one that is only planned has no outcome
            break
    if calls[-1].result.get("success"):
        calls.append(check := run("infer_goal", asked))
        left = [step["object"] for step in check.result.get("calls", [])]
        if not check.result["success"] or (check.result["unclear"] and not left):
            said.append(REPLIES["not_checked"])
        else:
            said.append(REPLIES["still_differs"].format(", the ".join(left)) if left else REPLIES["matches"])
    return " ".join(said), calls


def read_wish(text: str, situation: Situation) -> Wish:
    """A picture by itself is a request. With words it stays one only if every clause of them is understood as one."""
    wish = Wish(moves=bool(bare(text)) or not text.strip())
    for clause in filter(None, map(bare, re.split(r"[,.!?;:\n]|\bbut\b", normalise(text)))):
        for kind in ("excepting", "only"):
            if (match := re.fullmatch(PATTERNS[kind], clause)) and (names := _objects(match["things"], situation)):
                wish.spared |= names if kind == "excepting" else set()
                wish.only |= {(name, None) for name in names if kind == "only"}
                clause = match["wish"]
                break
        if not clause or any(
            re.fullmatch(pattern, words) for pattern in PATTERNS["wishes"] for words in (clause, trim(clause))
        ):
            continue
        plain_request = re.sub(r" (like|as) (in )?(this|the)( picture| photo| image)?$", "", clause)
        acts = [args for tool, args in understand(plain_request, situation).steps if tool == "act" and "object" in args]
        wish.only |= {(split_name(args["object"])[0], args["action"]) for args in acts}
        wish.moves &= bool(acts) and not has("negation", clause)
    # "Like this?" asks, and "can you make it like this?" requests.
    wish.moves &= "?" not in text or bool(re.match(WORDS["asking"], bare(text)))
    return wish


def _objects(words: str, situation: Situation) -> set[str]:
    """Of "the drawer and the red mug". Empty unless every one is known."""
    names = {split_name(each[:80] or "?", situation.named)[0] for each in words.split(" and ")}
    return names if names <= {*OBJECTS, *situation.named} else set()
