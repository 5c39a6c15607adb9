"""The steps of one request as they are gathered, and what "it", "again" and "the same" mean among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from assistant.language.commands import Command, affords
from assistant.language.mentions import MARK, Mentions
from assistant.language.wording import WORDS, is_just
from tools.vocabulary import ACTIONS, FITTINGS, ON_A_FAUCET, POURERS, TABLE

_PLACE = rf"\b(in|into|inside|on|onto|over|under|behind|down|towards?|through) ((the|my|an?) (?P<where>\w+)|{MARK})"
_FOR_A_WHILE = r"\b(until|till|for (\w+ ){1,2}(seconds?|secs?|minutes?|mins?)|for \d+\w*)\b"  # it would stay on
_OPPOSITES = {"turn_on": "turn_off", "open": "close", "pick_up": "place"}
OPPOSITE = _OPPOSITES | {back: forward for forward, back in _OPPOSITES.items()}


@dataclass(frozen=True)
class Situation:
    holding: str | None = None
    taught: Sequence[str] = ()
    named: Sequence[str] = ()  # objects
    done: Sequence[Sequence[dict[str, Any]]] = ()  # for each earlier request that had any, the arguments of its acts


@dataclass(frozen=True)
class Step:
    tool: str
    args: dict[str, Any] = field(default_factory=dict)
    sure: bool = True
    lacks_object: bool = False
    tail: str = field(default="", compare=False)  # words that came after the command
    rank: float = 0  # steps run by rank, and then in the order said

    @property
    def moves(self) -> bool:
        return self.tool in ("act", "practise", "rest")

    def __str__(self) -> str:
        if self.tool == "rest":
            return "go home"
        action = self.args.get("action", "")
        words = ["practise" * (self.tool == "practise"), "pour from" if action == "pour" else action.replace("_", " ")]
        words += [f"the {self.args['object']}"] if "object" in self.args else []
        words += (
            [f"{'into' if action == 'pour' else 'on'} the {self.args['target']}"]
            if "target" in self.args and not self.lacks_object
            else []
        )
        return " ".join(filter(None, words)) or self.tool


class Plan:
    def __init__(self, situation: Situation, mentions: Mentions, mentioned: Sequence[str]) -> None:
        self._situation, self._mentions = situation, mentions
        self._earlier = [args for request in situation.done for args in request]
        self.mentioned = [*(args["object"] for args in self._earlier if "object" in args), *mentioned]
        self.steps: list[Step] = []
        self._mentioned_before = len(self.mentioned)

    @property
    def holding(self) -> str | None:
        """Once the steps so far are done."""
        acts = [step.args for step in self.steps if step.tool == "act"]
        if not acts:
            return self._situation.holding
        return acts[-1].get("object") if acts[-1]["action"] == "pick_up" else None

    def notice(self, clause: str) -> None:
        """What a remark is about may be the next "it", even if it is nothing that the arm knows."""
        if subject := re.match(r"(?:the|my|that|our) ((?:\w+ ){1,2}?)(?:is|was|has|keeps|looks|needs)\b", clause):
            self.mentioned.append(subject[1].strip())
        marks = [self._mentions[mark] for mark in re.findall(MARK, clause)[::-1]]
        acted_on = self.steps[-1].args.get("object") if self.steps else None
        self.mentioned += sorted(marks, key=lambda words: words == acted_on)

    def resolve(self, command: Command, tool: str = "act", strictly: bool = False) -> list[Step]:
        """If `strictly`, there are none unless the object is one that could take the action."""
        action, thing = command.action, command.thing
        pronoun = is_just("pronouns", thing or "") or (thing is None and action in ACTIONS)
        target_named = self._named(command.target or "")
        things = self._referents(thing, action, but=target_named) if pronoun else [self._named(thing)] if thing else []
        if action == "pour" and thing == "it" and not self.holding and (last := self.more()):
            # What has been poured is now in the other vessel.
            things = [last[0].args.get("target", "bowl")] if last[0].args.get("object") == target_named else things
        if strictly and (thing or pronoun) and not (things and affords(self._mentions.name(things[0]), action)):
            return []
        args: dict[str, Any] = ({"action": action} if action else {}) | command.extra
        if command.target:
            others = [each for each in self.mentioned[::-1] if each not in things and each != "faucet"]
            target = next(iter(others), None) if is_just("pronouns", command.target) else target_named
            args |= {"target": target} if target else {}
        # A place that was said but not read must not give way to the usual one.
        place = re.search(_PLACE, command.tail) if action in ("pour", "place") and not command.target else None
        elsewhere = place is not None and (action == "pour" or place["where"] not in TABLE)
        elsewhere = elsewhere or (action == "turn_on" and bool(re.search(_FOR_A_WHILE, command.tail)))
        elsewhere = elsewhere or bool(re.search(r"you \w+ first", f"{thing}{command.tail}"))  # not the latest
        sure = command.sure and not elsewhere and thing not in self._mentions.generic
        step = Step(tool, args, sure, lacks_object=pronoun and tool != "recall", tail=command.tail)
        return [self.complete(step, each) for each in things] or [step]

    def complete(self, step: Step, thing: str) -> Step:
        args = {"object": thing} | step.args | {"object": thing}
        if self._mentions.name(thing) == "faucet" and "action" in args:
            args["action"] = ON_A_FAUCET.get(args["action"], args["action"])
        return replace(step, args=args, lacks_object=False)

    def add(self, steps: list[Step], rank: float) -> None:
        """A step said twice over is one, and "open and close the drawer" gives both verbs its object."""
        if self.steps and self.steps[-1].lacks_object and "object" in steps[0].args:
            self.steps[-1] = self.complete(self.steps[-1], steps[0].args["object"])
        if self.steps and not self.steps[-1].sure and self.steps[-1].args.items() < steps[0].args.items():
            del self.steps[-1]  # a hint, which this spells out
        said = [(step.tool, step.args) for step in self.steps]
        new, once = (steps[0].tool, steps[0].args), steps[0].args.get("action") in ACTIONS or not steps[0].moves
        if once and len(steps) == 1 and new in (said if rank < 0 else said[-1:]):
            del self.steps[-1 - said[::-1].index(new)]
        self.steps += [replace(step, rank=rank) for step in steps]

    def drop(self, forbidden: list[Step]) -> None:
        for ban in forbidden:
            named = {key: value for key, value in ban.args.items() if key in ("object", "action")}
            self.steps = [step for step in self.steps if not named.items() <= step.args.items()]

    def retract(self, everything: bool) -> None:
        """The last motion, or all of them."""
        kept = 0 if everything else len(self.steps) - 1
        dropped = [step.args.get("object") for step in self.steps[kept:] if step.moves]
        self.steps = [step for i, step in enumerate(self.steps) if i < kept or not step.moves]
        self.mentioned[self._mentioned_before :] = [
            each for each in self.mentioned[self._mentioned_before :] if each not in dropped
        ]

    def in_order(self) -> list[Step]:
        return sorted(self.steps, key=lambda step: step.rank)

    def again(self) -> list[Step]:
        if self.steps:
            return [step for step in self.steps[-1:] if step.moves]
        return [Step("act", dict(args)) for request in self._situation.done[-1:] for args in request]

    def more(self) -> list[Step]:
        return [step for step in self.again()[-1:] if step.args.get("action") == "pour"]

    def undone(self) -> list[Step]:
        last = self.again()[::-1]
        if not all(step.args.get("action") in OPPOSITE and "object" in step.args for step in last):
            return []
        return [Step("act", {"object": step.args["object"], "action": OPPOSITE[step.args["action"]]}) for step in last]

    def likewise(self, mark: str, target: str | None) -> list[Step]:
        """The last action, on another object."""
        if not (last := self.again()[-1:]) or not (action := last[0].args.get("action")):
            return []
        name = self._mentions.name(self._mentions[mark])
        on_furniture = {own: word for word, own in ON_A_FAUCET.items()}.get(action, action)
        action = action if affords(name, action) else on_furniture
        if action == "place" and not (target or "target" in last[0].args or self.steps):  # it is on the table already
            action = "pick_up"
        if not affords(name, action) or "object" not in last[0].args:
            return []
        kept = {key: value for key, value in last[0].args.items() if key in ("target", "method")}
        return self.resolve(Command(action, mark, target, extra=kept), last[0].tool)

    def _named(self, words: str) -> str:
        return self._mentions[words] if words.startswith("@") else re.sub(rf"^(({WORDS['determiners']}) )+", "", words)

    def _referents(self, pronoun: str | None, action: str, but: str) -> list[str]:
        """The latest object that can take the action. "It" is never an object from long ago."""
        recent = [each for each in dict.fromkeys(self.mentioned[::-1]) if each != but][:4]
        fitting = [each for each in recent if affords(self._mentions.name(each), action)]
        if action in ("open", "close") and set(fitting) & (set(FITTINGS) - {"faucet"}) and fitting[0] != recent[0]:
            fitting = [each for each in fitting if each != "faucet"]
        if pronoun in ("them", "both", "them both"):
            return fitting[:2][::-1]
        held = self.holding
        if action == "place" and not held and (last := [step.args for step in self.steps if "object" in step.args]):
            return [last[-1]["object"]]
        if action == "place" and not held and len(self.mentioned) == self._mentioned_before and (past := self.more()):
            return [past[0].args["object"]] if "object" in past[0].args else []  # not the vessel poured into
        if held and (action == "place" or (action == "pour" and held in POURERS) or "holding" in (pronoun or "")):
            return [held]
        if pronoun is None and action not in ("turn_on", "turn_off") and len(self.mentioned) == self._mentioned_before:
            return []
        if "other" in (pronoun or ""):
            return fitting[1:2]
        return fitting[:1]
