"""Stands between a chat model and the arm, for one request."""

from collections.abc import Callable, Sequence
from typing import Any

from assistant.language.plan import Step
from assistant.remote_model import MALFORMED
from assistant.toolbox import TOOLS, Call, offered, refusal, without_persons_arguments
from tools.vocabulary import ON_A_FAUCET, split_name

Runner = Callable[[str, dict[str, Any]], Call]
MOST_REPEATS = 2  # of one motion in a request


class Gate:
    """A model that is not `trusted` may not repeat a motion, nor do what the person's words forbid."""

    def __init__(self, run: Runner, trusted: bool, forbidden: Sequence[Step] = ()) -> None:
        self._run, self._trusted = run, trusted
        self._forbidden = [_motion(step.tool, step.args) for step in forbidden]
        self._motions: list[tuple[str, ...]] = []
        self._blocked_by: Call | None = None
        self.calls: list[Call] = []
        self.skipped: list[Step] = []
        self.looping = False

    def next_message(self) -> None:
        """A call that was refused moved nothing, so the model may mend it."""
        if self._blocked_by and self._blocked_by.result.get("refused"):
            self._blocked_by, self.skipped = None, []

    def __call__(self, name: str, args: dict[str, Any]) -> Call:
        args, motion, moves = (
            without_persons_arguments(args),
            _motion(name, args),
            name not in TOOLS or TOOLS[name].moves,
        )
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
        elif not self._trusted and motion in self._forbidden:
            call = Call(name, args, refusal(f"The model wanted to {Step(name, args)}, but you told me not to."))
        else:
            call = self._run(name, args)
        self.calls.append(call)
        if moves and not call.result.get("refused"):
            self._motions.append(motion)
        if moves and not call.result.get("success", True):  # one that is only planned has no outcome
            self._blocked_by = call
        return call


def _motion(tool: str, args: dict[str, Any]) -> tuple[str, ...]:
    """The same for two calls that differ only in wording."""
    name, which = split_name(str(args.get("object") or "").strip(" _")[:80] or "nothing")
    action = "_".join(str(args.get("action")).lower().split())
    return tool, name, *which, ON_A_FAUCET.get(action, action) if name == "faucet" else action, str(args.get("target"))
