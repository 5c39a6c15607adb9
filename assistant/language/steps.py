"""The steps that one clause would ask for, if it is a request."""

import re
from dataclasses import replace

from assistant.language.clauses import EARLIER, LATER, Clause
from assistant.language.commands import Commands, compiled
from assistant.language.mentions import MARK, Mentions
from assistant.language.plan import Plan, Step
from assistant.language.questions import other_tool
from assistant.language.wording import WORDS, has, is_just, trim, without_closers
from assistant.prompts import LANGUAGE
from tools.vocabulary import FITTINGS

AMENDS = re.compile(rf"(({WORDS['corrections']}|no(?! more| need| \w+ing)|wait) )+")
_TIMES = {"twice": 2, "two times": 2, "2 times": 2, "thrice": 3, "three times": 3, "3 times": 3}


class ClauseSteps:
    def __init__(self, plan: Plan, commands: Commands, mentions: Mentions, guessing: bool) -> None:
        self._plan, self._commands, self._mentions, self._guessing = plan, commands, mentions, guessing

    def of(self, clause: Clause, follows: bool, amending: bool) -> list[Step]:
        """The surest way to read it that fits. `follows` says that its sentence has had a step."""
        lead = AMENDS.match(clause.core) or re.match("beforehand ", clause.core)
        words = trim(clause.core[lead.end() :]) if lead else clause.core
        steps = (
            self._put_inside(words)
            or self._by_patterns(words)
            or self._of_other_tools(clause, follows)
            or self._from_before(clause, words)
            or self._incomplete(words)
            or self._shared(clause, trim(words), follows or amending, amending)
            or self._hinted(clause, trim(words))
            or self._guessed(clause, words)
        )
        return steps * max([1, *(times for said, times in _TIMES.items() if said in words)])

    def _by_patterns(self, words: str) -> list[Step]:
        readings = (self._plan.resolve(command, strictly=True) for command in self._commands.readings(words))
        return next(filter(None, readings), [])

    def _put_inside(self, words: str) -> list[Step]:
        """With something in the hand, "put it in" is not about the drawer."""
        put = re.fullmatch(rf"(put|place|pop|stick) (it|{MARK}) (in|inside)( there)?", without_closers(words))
        steps = self._by_patterns(f"put {put[2]} in that") if put and (put[2] != "it" or self._plan.holding) else []
        return [replace(step, sure=step.args.get("target") in (*FITTINGS, "bowl")) for step in steps]

    def _of_other_tools(self, clause: Clause, follows: bool) -> list[Step]:
        if clause.core == "let go" and follows and self._plan.steps[-1].args.get("action") == "place":
            return []
        other = other_tool(clause, self._commands)
        return self._plan.resolve(other[1], tool=other[0]) if other else []

    def _from_before(self, clause: Clause, words: str) -> list[Step]:
        wordings = (words, trim(words), clause.whole, without_closers(clause.whole))
        for kind, steps in (("again", self._plan.again), ("more", self._plan.more), ("undo", self._plan.undone)):
            if any(is_just(kind, each) for each in wordings):
                return steps()
        return []

    def _incomplete(self, words: str) -> list[Step]:
        """With no object, which is asked for; or with one that can't take the action, which the tool explains."""
        command = next(self._commands.readings(words), None) or self._commands.unfinished(trim(words))
        return self._plan.resolve(command) if command else []

    def _shared(self, clause: Clause, words: str, follows: bool, amending: bool) -> list[Step]:
        """An object or a place alone, whose verb was said before."""
        plan, cue = (
            self._plan,
            re.search(r"^(now|next|then|this time)\b|\b(too|as well|also|next|same|likewise|ditto)\b", clause.whole),
        )
        named = re.fullmatch(rf"(({WORDS['likewise']}) )?(?P<thing>{MARK})( (in|into|on) (?P<target>{MARK}))?", words)
        if named and (follows or cue or clause.joint in ("and", "then")):
            steps = plan.likewise(named["thing"], named["target"])
            return [replace(step, sure=step.sure and clause.joint not in (*EARLIER, *LATER)) for step in steps]
        last = plan.steps[-1].args if follows and plan.steps else {}
        where = compiled("(back )?(on|onto|in|into) TARGET", tail=False).fullmatch(words)
        if where and (where["target"].startswith("@") or "table" in words):
            if amending and last.get("action") in ("place", "pour") and "object" in last:
                thing = self._mentions.add(last["object"])
                return self._by_patterns(f"{last['action']} {thing} in {where['target']}")
            if plan.holding and not follows:
                return self._by_patterns(f"put it in {where['target']}")
        if (
            last
            and clause.joint in ("and", "then")
            and re.match(rf"{MARK} (turned|switched|opened|closed|shut)", words)
        ):
            return self._by_patterns(f"have {words}")  # "I'd like the jug emptied and the tap turned on"
        if last and clause.joint in ("and", "then") and re.fullmatch("(back )?(in|out)|back (down|up)", words):
            return self._by_patterns(f"have it {words.removeprefix('back ')}")
        return []

    def _hinted(self, clause: Clause, words: str) -> list[Step]:
        if not (hint := compiled(LANGUAGE["wishes"]["hints"], tail=False).fullmatch(words)):
            return []
        thing, verb, rest = hint["thing"], hint["verb"], hint["rest"]
        steps = self._by_patterns(self._commands.plain_verb(f"{verb} {thing}{rest}"))
        return [
            replace(step, sure="please" in clause.whole) for step in steps or self._by_patterns(f"have {thing} {verb}")
        ]

    def _guessed(self, clause: Clause, words: str) -> list[Step]:
        if not (self._guessing and words) or has("negation", clause.core) or is_just("sparing", words):
            return []
        known = filter(self._mentions.is_known, self._plan.mentioned[-1:])
        command = self._commands.guess(words, next(map(self._mentions.add, known), None), clause.asks)
        return self._plan.resolve(command) if command else []
