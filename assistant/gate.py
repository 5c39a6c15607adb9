"""Stands between a chat model and the arm, for one request."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from assistant.language.plan import Step
from assistant.remote_model import MALFORMED
from assistant.toolbox import TOOLS, Call, offered, refusal, without_persons_arguments
from tools.errors import BadInput
from tools.vocabulary import OBJECTS, ON_A_FAUCET, split_name

Runner = Callable[[str, dict[str, Any]], Call]
Motion = tuple[str, str, str, str]  # object, action, target and tool; empty where none is given
MOST_REPEATS = 2  # of one motion in a request


class Gate:
    """A model that is not `trusted` may not repeat a motion, nor do what the person's words forbid."""

    def __init__(self, run: Runner, trusted: bool, forbidden: Sequence[Step], only_asked: bool) -> None:
        self._run, self._trusted, self._only_asked = run, trusted, only_asked
        self._forbidden = [_motion(step.tool, step.args) for step in forbidden]
        self._motions: list[Motion] = []
        self._blocked_by: Call | None = None
        self.calls: list[Call] = []
        self.skipped: list[Step] = []
        self.looping = self._may_mend = False

    def next_message(self) -> None:
        self._may_mend = True

    def __call__(self, name: str, args: dict[str, Any]) -> Call:
        args, motion, blocker = without_persons_arguments(args), _motion(name, args), self._blocked_by
        moves = name not in TOOLS or TOOLS[name].moves
        # A call that was refused moved nothing, so the model may mend it, but not pass it over.
        if moves and blocker and self._may_mend and blocker.result.get("refused") and _mends(motion, blocker):
            self.calls.remove(blocker)
            self._blocked_by, self.skipped = None, []
        if moves and (self._blocked_by or self.looping):
            if motion not in self._motions:
                self.skipped.append(Step(name, args))
            return Call(name, args, refusal("An earlier step did not succeed. Do not try again; tell the person."))
        if (
            moves
            and not self._trusted
            and (motion in self._motions[-1:] or self._motions.count(motion) == MOST_REPEATS)
        ):
            self.looping = True
            return Call(name, args, refusal("This has been done already."))
        if name not in offered("chat"):
            call = Call(
                name, args, refusal(f"The model called {name[:40]!r}, which is none of: {', '.join(offered('chat'))}.")
            )
        elif MALFORMED in args:
            call = Call(
                name, args, refusal(f"The model's arguments for {name} were malformed: they must be a JSON object.")
            )
        elif moves and self._only_asked:
            call = Call(name, args, refusal(f"The model wanted to {Step(name, args)}, but you only asked a question."))
        elif not self._trusted and any(_matches(motion, ban) for ban in self._forbidden) and moves:
            call = Call(name, args, refusal(f"The model wanted to {Step(name, args)}, but you told me not to."))
        else:
            call = self._run(name, args)
        self.calls.append(call)
        if moves and not call.result.get("refused"):
            self._motions.append(motion)
        if moves and not call.result.get("success", True):  # one that is only planned has no outcome
            self._blocked_by, self._may_mend = call, False
        return call


def _motion(tool: str, args: dict[str, Any]) -> Motion:
    """The same for two calls that differ only in wording."""
    thing, target = _plain_name(args.get("object")), _plain_name(args.get("target"))
    action = "_".join(str(args.get("action") or "").lower().split())
    action = ON_A_FAUCET.get(action, action) if thing.endswith("faucet") else action
    if not thing and action not in ("place", "pour"):
        thing, target = target, ""
    return thing, action, target or "bowl" * (action == "pour"), tool


def _plain_name(words: object) -> str:
    with suppress(BadInput):
        name, which = split_name(str(words or ""))
        return " ".join([*which, name])
    return ""


def _matches(motion: Motion, ban: Motion) -> bool:
    return bool(ban[0] or ban[1]) and ban[0] in ("", motion[0]) and ban[1] in ("", motion[1])


def _mends(motion: Motion, refused: Call) -> bool:
    thing, action, *_ = _motion(refused.tool, refused.args)
    return thing in ("", motion[0]) or (action == motion[1] and thing not in OBJECTS)
