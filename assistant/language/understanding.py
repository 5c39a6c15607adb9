"""From a request, and what went before it, to the steps that it asks for.

Only a clause that has the form of a request moves the arm. What is in doubt becomes a question.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from assistant.language.clauses import EARLIER, EXCLUDING, LATER, REASONS, Clause, Sentence, sentences
from assistant.language.commands import Commands
from assistant.language.doubt import in_doubt
from assistant.language.mentions import MARK, Mentions
from assistant.language.plan import Plan, Situation, Step
from assistant.language.prohibitions import banned, denies
from assistant.language.steps import AMENDS, ClauseSteps
from assistant.language.wording import WORDS, bare, has, is_just, means_stop, normalise, trim, without_closers
from assistant.prompts import LANGUAGE
from tools.errors import BadInput
from tools.vocabulary import OBJECTS

REPLIES = LANGUAGE["replies"]
MOST_STEPS = 10
_PUT_OFF = 0.5  # the rank of a "before you X" until the rest of its sentence is read
_HELP = f"{REPLIES['identity']} {REPLIES['abilities']}"
_PREPARING = re.compile(WORDS["preparing"].replace("KNOWN", MARK))
_SUBJECT = re.compile(rf"({WORDS['subjects']})\b".replace("KNOWN", MARK))


@dataclass
class Reading:
    steps: list[tuple[str, dict[str, Any]]] = field(default_factory=list)  # tools and their arguments
    reply: str = f"{REPLIES['not_understood']} {_HELP}"  # for when there are no steps
    pending: list[Step] = field(default_factory=list)  # what the reply asks about
    mentioned: list[str] = field(default_factory=list)  # objects, the latest last
    forbidden: list[Step] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # commands that were not understood


def understand(text: str, situation: Situation, before: Reading | None = None, guessing: bool = True) -> Reading:
    """`before` is the reading of the request before, which may have ended in a question.

    Without `guessing`, the encoder is not used.
    """
    return _Reader(situation, before or Reading(), guessing).read(text)


def check_unused(name: str) -> None:
    """A taught action must not take over words that already mean something."""
    words = name.replace("_", " ")
    readings = [understand(text, Situation(), guessing=False) for text in (words, f"{words} the mug")]
    steps = [step for reading in readings for step in reading.steps]
    if means_stop(words) or any(tool != "act" or args.get("object") in OBJECTS for tool, args in steps):
        raise BadInput(f"{words!r} already means something to me. Choose another name, such as my {words}.")


class _Reader:
    def __init__(self, situation: Situation, before: Reading, guessing: bool) -> None:
        self._situation, self._asked, self._guessing = situation, before.pending, guessing
        self._mentions = Mentions(situation.named)
        self._commands = Commands(self._mentions, situation.taught)
        self._plan, self._reading = Plan(situation, self._mentions, before.mentioned), Reading()
        self._steps = ClauseSteps(self._plan, self._commands, self._mentions, guessing)
        self._context: list[str] = []  # the words around the commands, each of which is an X there
        self._gap = False  # a step was left out, on which later ones may depend
        self._quoting = False  # the last sentence announced someone's words
        self._amending: str | None = None  # "retractions" or "corrections", until it is known what replaces a step

    def read(self, text: str) -> Reading:
        plan, reading = self._plan, self._reading
        whole = re.fullmatch(r'["\u201c]([^"\u201c\u201d]*)["\u201d]', text.strip())  # perhaps pasted from the docs
        words = normalise(whole[1] if whole else text, self._commands.own_words)
        for name in self._situation.taught:  # as one word, a name such as "lift and shake" is not split
            words = re.sub(rf"\b{'[ _-]'.join(map(re.escape, name.split('_')))}\b", name, words)
        marked = self._mentions.mark(words)
        if "?" in text or not self._answers(bare(words), marked):
            for sentence in sentences(marked, self._commands):
                self._read_sentence(sentence)
        if self._amending == "retractions":
            self._decline()
        elif self._amending and re.search(rf"\b({WORDS['afterthoughts']})\W*$", words):
            del plan.steps[-2:-1]
        steps = plan.in_order()
        reading.mentioned, moving = plan.mentioned[-3:], [step for step in steps if step.moves]
        if means_stop(text):
            reading.reply = REPLIES["stopped"]
        elif len(steps) > MOST_STEPS:
            reading.reply = REPLIES["too_many"].format(MOST_STEPS)
        elif lacking := next((step for step in steps if step.lacks_object), None):
            steps = [replace(step, sure=step.sure and not (whole or self._in_doubt())) for step in steps]
            question = "empty_hand" if lacking.args.get("action") == "place" else "which"
            reading.pending, reading.reply = steps, REPLIES[question].format(lacking)
        elif moving and (whole or not all(step.sure for step in moving) or self._in_doubt()):
            reading.pending, reading.reply = steps, REPLIES["unsure"].format(", then ".join(map(str, moving)))
        else:
            # "Forget the drawer, open the cabinet" is not about the memory.
            reading.steps = [(step.tool, step.args) for step in steps if not (moving and step.tool == "forget")]
        return reading

    def _in_doubt(self) -> bool:
        return in_doubt(self._mentions.unmark(" ".join(self._context)), self._guessing)

    def _answers(self, words: str, marked: str) -> bool:
        """Takes the text as the answer to our question, if that is all that it is."""
        if not self._asked:
            return False
        lacking = next((step for step in self._asked if step.lacks_object), None)
        named = re.fullmatch(rf"((i meant?|use|from|with) )?({MARK})", trim(" ".join(re.findall(r"[\w@]+", marked))))
        if lacking and named:
            found = self._plan.complete(lacking, self._mentions[named[3]])
            self._plan.steps = [found if step is lacking else step for step in self._asked]
        elif not lacking and re.fullmatch(rf"(({WORDS['yes']}) ?)+", words) and words != "thanks":
            self._plan.steps = [replace(step, sure=True) for step in self._asked]
        elif re.fullmatch(rf"(({WORDS['no']}|thanks) ?)+", words):
            self._reading.reply = REPLIES["declined"]
        else:
            return False
        return True

    def _read_sentence(self, sentence: Sentence) -> None:
        plan, clauses = self._plan, sentence.clauses
        first, hedged = len(plan.steps), False
        quoting, self._quoting = self._quoting, False
        mood = "told" if quoting else "free"  # how a command with no form of asking is to be taken here
        main, rank = 0, 0.0  # commands in main clauses, and the rank of the next
        aside = False  # a few unknown words have come between commands, and may take the first one back
        for i, clause in enumerate(clauses):
            joint = clause.joint
            if joint in ("so", "but") or (mood in ("narrated", "denied") and joint not in ("and", "then", "or", "nor")):
                mood = "listed" if mood == "narrated" and joint == "," and self._narrates(clauses[i - 1]) else "free"
            rank = _rank(clause) or rank
            hedged |= joint == "and" and main > 0 and is_just("threats", clause.whole)
            if i + 1 < len(clauses) and clauses[i + 1].joint == "and" and _PREPARING.fullmatch(clause.core):
                plan.notice(clause.whole)
                continue
            self._context.append(f"{joint} {clause.whole}" * (joint not in EXCLUDING or not main))
            hedged = (hedged and joint not in ("so", "but")) or (has("hedges", clause.core) and not _is_remark(clause))
            if self._amends(clause):
                mood = "told" if clause.core == "dont" and not plan.steps and i + 1 < len(clauses) else mood
                continue
            steps = [] if joint in REASONS else self._steps.of(clause, len(plan.steps) > first, bool(self._amending))
            if steps:
                self._context[-1] = f"{joint} {'please ' * clause.asks}X{without_closers(steps[0].tail)}"
            if denies(clause, bool(steps), after_denial=mood == "denied"):
                self._forbid(clause)
                self._context[-1] = f"{joint} {clause.whole}"
                mood = "denied" if mood != "told" and not is_just("sparing", clause.core) else mood
            elif steps and joint in (*EARLIER, *LATER) and steps[0].moves:
                place = len(plan.steps) if joint in LATER or not main else first
                plan.steps[place:place] = [
                    replace(step, rank=_PUT_OFF * (joint in LATER and not main)) for step in steps
                ]
            elif steps and steps[0].moves and (mood == "told" or (mood == "narrated" and not clause.asks)):
                self._reading.reply = REPLIES["not_now"]
            elif steps:
                doubted = (mood in ("listed", "denied") and not clause.asks) or (
                    (joint == "or" or (aside and joint == ",")) and len(plan.steps) > first
                )
                self._add(
                    [replace(step, sure=step.sure and not (doubted and not self._amending)) for step in steps],
                    clause,
                    rank,
                )
                main, rank, aside = main + steps[0].moves, 0, False
                mood = "narrated" if not steps[0].moves and _SUBJECT.match(clause.core) else mood
            else:
                hedged |= joint in EARLIER and bool(clause.core)
                aside |= main > 0 and joint in (",", "or") and _is_aside(clause)
                if joint not in EXCLUDING:
                    self._doubt_if_renamed(clause)
                mood = "told" if has("reporting", clause.core) else self._after_remark(clause, mood, main)
            plan.notice(re.sub(rf"\bnot {MARK}", "", clause.whole))
        self._context.append(re.sub(r".*?([.!?;:]?)$", r"\1", sentence.text, count=1))
        self._quoting = sentence.text.endswith(":") and (mood == "told" or hedged)
        self._settle(sentence, first, hedged or not main)

    def _settle(self, sentence: Sentence, first: int, void: bool) -> None:
        """What the sentence as a whole says of the steps from `first` on."""
        plan, asks = self._plan, any(clause.asks for clause in sentence.clauses)
        new = plan.steps[first:]
        if void and any(step.moves for step in new):
            self._reading.reply = REPLIES["not_now"]
            new, self._gap = [step for step in new if not step.moves], True
        elif sentence.text.endswith("?") and not (
            asks or re.search(r"\b(please|ok|okay|you|for me|more|again)\W*$", sentence.text)
        ):
            new = [replace(step, sure=False) for step in new]
        last = [replace(step, rank=0) for step in new if step.rank == _PUT_OFF]
        plan.steps[first:] = [*(step for step in new if step.rank != _PUT_OFF), *last]

    def _after_remark(self, clause: Clause, mood: str, commands_so_far: int) -> str:
        if clause.joint in (*EARLIER, *LATER, *REASONS) or mood == "told":
            return mood
        if is_just("identity", without_closers(clause.whole)):
            self._reading.reply = _HELP
        elif "thanks" in clause.whole.split():
            self._reading.reply = REPLIES["thanks"]
        elif is_just("again", clause.whole) or is_just("undo", clause.whole):
            self._reading.reply = REPLIES["nothing_yet"]
        if clause.core and _SUBJECT.match(clause.whole):
            return "narrated"
        if re.search(MARK, clause.core) and (clause.asks or clause.joint in ("and", "then") or not commands_so_far):
            self._reading.left_out.append(self._mentions.unmark(clause.core))
        return mood

    def _doubt_if_renamed(self, clause: Clause) -> None:
        """Another object that could take the last command, alone or with a word of choosing, may be the one meant."""
        steps, words = self._plan.steps, without_closers(clause.core)
        alone = re.fullmatch(rf"(?!{_SUBJECT.pattern})(\w+ ){{1,2}}{MARK}|{MARK}( \w+)?", words)
        for mark in re.findall(MARK, words) if steps and (alone or has("choosing", clause.whole)) else ():
            if self._plan.likewise(mark, None) and self._mentions[mark] not in steps[-1].args.values():
                steps[-1] = replace(steps[-1], sure=False)

    def _narrates(self, clause: Clause) -> bool:
        """As "I open the drawer, ..." or "did you open the drawer, ..." do, so that the list may go on."""
        words = clause.whole.split()
        tails = (" ".join(words[i:]) for i in range(1, min(len(words), 6)) if "@" not in words[i])
        commands = (next(self._commands.readings(tail), None) for tail in tails)
        return not has("negation", clause.whole) and any(
            each and (each.thing or "").startswith("@") for each in commands
        )

    def _amends(self, clause: Clause) -> bool:
        """Notes a "no, wait" or an "I mean". True if the clause says no more than that."""
        fixing = rf"(({WORDS['corrections']})( |$))+"
        words = without_closers(re.sub(f"^{fixing}", "", clause.core))
        if clause.joint not in ("and", "then") and (
            is_just("retractions", words) or is_just("retractions", clause.whole)
        ):
            self._amending = "retractions"
            return True
        in_its_place = re.search(rf"\w (instead|{WORDS['afterthoughts']})$", clause.core)
        replaces = clause.joint == "*" or (in_its_place and clause.joint != "and")
        if replaces or AMENDS.match(clause.core) or re.match(fixing, re.sub("^that is (?=.)", "", clause.core)):
            self._amending = self._amending or "corrections"
        return bool(clause.core) and not words

    def _forbid(self, clause: Clause) -> None:
        bans = self._plan.resolve(command) if (command := banned(clause, self._commands)) else []
        self._plan.drop(bans)
        self._reading.forbidden += bans
        self._reading.reply = REPLIES["declined"]

    def _add(self, steps: list[Step], clause: Clause, rank: float) -> None:
        adds = re.search(r"\b(also|too|as well|first|beforehand)\b", clause.whole) or clause.joint == "then" or rank
        if self._amending and not adds and steps[0].moves:
            self._plan.retract(everything=bool(re.search(r"\b(only|just)\b", clause.whole)))
        undecided = self._amending and clause.joint == "then"  # "wave, no, then go home"
        self._amending = None if steps[0].moves else self._amending
        follows_gap = self._gap or (self._reading.left_out and clause.joint in ("and", "then"))
        told_of = re.match(r"you (?!can|may|should|must|need|have)", clause.whole) and re.search(
            r"\b(too \w+|so|very|\w+ly|well|better|like)\b", clause.whole
        )
        self._plan.add(
            [replace(step, sure=step.sure and not (follows_gap or told_of or undecided)) for step in steps], rank
        )

    def _decline(self) -> None:
        self._plan.steps = [step for step in self._plan.steps if not step.moves]
        self._reading.reply = REPLIES["declined"]


def _is_remark(clause: Clause) -> bool:
    """Such as "I'll explain later", whose time is not the command's."""
    return clause.joint in REASONS or bool(
        _SUBJECT.match(clause.core) and not re.search(r"\b(if|unless)\b", clause.core)
    )


def _is_aside(clause: Clause) -> bool:
    words = without_closers(f" {clause.core}").split()
    return 0 < len(words) < 6 and not re.search(MARK, clause.core)


def _rank(clause: Clause) -> float:
    """Below 0 for what is to come first, and above for what is to come last."""
    if re.search(
        r"^(\w+ )?(first(ly)?|(start|begin)( off)? (by|with))\b|\bfirst( please)?$|\bbeforehand\b", clause.whole
    ):
        return -1
    return (
        1 if re.search(r"^(the )?(last(ly)?|finally|(finish|end)( off| up)? (by|with))\b|\blast$", clause.whole) else 0
    )
