"""Takes each request to whatever answers it, and leaves it in the conversation with the records of its actions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PIL import Image

from assistant.consent import outcome_in
from assistant.conversation import Conversation
from assistant.goal_turn import pursue_goal
from assistant.history import Turn
from assistant.language.answers import means_yes, which_one
from assistant.language.plan import Situation, Step
from assistant.language.understanding import REPLIES, Reading
from assistant.language.wording import means_stop
from assistant.recorder import Recorder
from assistant.remote_model import ModelError
from assistant.report import NOT_MOVED, report
from assistant.rig import Rig
from assistant.toolbox import TOOLS, Call, refusal, run_tool
from assistant.turns import Reply, Request, acts_in, as_turn
from tools.cell.cell import Cell
from tools.events import Event, Listener, Writing
from tools.vocabulary import split_name

QUESTIONS = ("needs_confirmation", "needs_choice")  # in a result: the next words may be the answer
RECORDED = ("act", "practise", "rest")


class Dialogue:
    def __init__(
        self, rig: Rig, cell: Cell, respond: Callable[[Request], Reply], conversation: Conversation, on_event: Listener
    ) -> None:
        self._rig, self._cell, self.conversation = rig, cell, conversation
        self._respond, self._on_event = respond, on_event
        self.asked: Call | None = None  # a call that waits for the person's next words
        self._before: Reading | None = None
        self._recorder: Recorder | None = None

    def drop_questions(self) -> None:
        self.asked = self._before = None

    def hear(self, event: Event) -> None:
        if self._recorder:
            self._recorder.hear(event)
        self.conversation.show(event)
        self._on_event(event)

    def chat(self, text: str, pictures: Sequence[Image.Image], stopped: Callable[[], bool]) -> Reply:
        conversation, asked, before = self.conversation, self.asked, self._before
        self.asked = self._before = None
        for picture in pictures:
            conversation.say("user", "The uploaded picture", picture)
        if text.strip():
            conversation.say("user", text)
        conversation.save()
        run = partial(self._run, request=text or "a goal picture", stopped=stopped)
        if pictures:
            reply = Reply(*pursue_goal(text, pictures, run, self._situation(conversation.turns)))
        elif means_stop(text):
            reply = Reply(REPLIES["stopped"], [])
        elif answer := self._answer(asked, text):
            call = run(*answer)
            reply = Reply(report(call.tool, call.result), [call])
        else:
            turns = list(conversation.turns)
            request = Request(
                text, turns, self._situation(turns), run, before, stopped, lambda so_far: self.hear(Writing(so_far))
            )
            reply, self._before = self._respond(request), request.reading
        if stopped():
            self._before = None
        else:
            self.asked = next((call for call in reply.calls[::-1] if any(map(call.result.get, QUESTIONS))), None)
        conversation.remember(as_turn(f"(a goal picture) {text}" if pictures else text, reply))
        conversation.say("assistant", reply.text)
        if trouble := conversation.save():
            conversation.say("assistant", note := f"This is not saved in the history. {trouble}")
            return replace(reply, text=f"{reply.text} {note}")
        return reply

    def call(self, tool: str, args: dict[str, Any], stopped: Callable[[], bool]) -> Call:
        call = self._run(tool, args, None, stopped)
        said = report(tool, call.result)
        if tool in RECORDED:
            self.asked = self._before = None
            self.conversation.remember(as_turn(f"(a direct call of {tool})", Reply(said, [call])))
        if not (tool == "guide" and call.result["success"] and "click" not in args):  # a step of many says nothing
            self.conversation.say("assistant", said)
        trouble = self.conversation.save()
        return replace(call, result=call.result | {"not_recorded": trouble}) if trouble and tool in RECORDED else call

    def plan(self, text: str, pictures: Sequence[Image.Image], earlier: Sequence[str]) -> list[Call]:
        place, run = self._cell.place, partial(run_tool, self._cell, dry=True)
        turns, before, holding, unconfirmed = (
            list(self.conversation.turns),
            self._before,
            place.holding,
            place.unconfirmed,
        )
        listener, place.emit = place.emit, self._on_event
        try:
            for words in [*earlier, *([] if pictures else [text])]:
                request = Request(words, turns, replace(self._situation(turns), holding=holding), run, before)
                if (reply := self._respond(request)).error:
                    raise ModelError(reply.error)
                turns, before, calls = [*turns, as_turn(words, reply)], request.reading, reply.calls
                for act in acts_in(turns[-1]):
                    holding = act.get("object") if act["action"] == "pick_up" else None
            if pictures:
                calls = pursue_goal(text, pictures, run, self._situation(turns))[1]
        finally:
            place.unconfirmed, place.emit = unconfirmed, listener
        return [call for call in calls if not call.result.get("refused")]

    def _run(self, name: str, args: dict[str, Any], request: str | None, stopped: Callable[[], bool]) -> Call:
        if stopped() and name in TOOLS and (TOOLS[name].moves or name == "forget"):
            return Call(name, args, refusal("I was told to stop, so I did not start on this."))
        if consent := self._cell.place.consent:
            self._cell.place.arm.robot.let_go()  # so that each call needs consent of its own
            consent.begin(str(Step(name, args)) if name in RECORDED else "show you an action")
        if name not in RECORDED:
            return run_tool(self._cell, name, args)
        recorder, arm = Recorder(self._rig, request), self._cell.place.arm
        self._recorder, arm.on_step = recorder, recorder.step
        try:
            call = run_tool(self._cell, name, args)
        finally:
            self._recorder = arm.on_step = None
        if not call.result.get("refused"):
            self.conversation.keep(recorder.record(call))
            self.conversation.save()
        return call

    def _answer(self, asked: Call | None, text: str) -> tuple[str, dict[str, Any]] | None:
        """The call that the text makes, if it answers a question of ours. No model answers for the person."""
        if asked and (name := asked.result.get("needs_choice")) and (which := which_one(text, name)):
            role = "object" if split_name(name)[0] == asked.result["object"] else "target"
            return asked.tool, asked.args | {role: f"{which} {name}"}
        if asked and "needs_confirmation" in asked.result and means_yes(text, asked.tool == "forget"):
            return asked.tool, asked.args | {"confirm": True}
        awaiting = self._cell.place.awaiting
        if awaiting and not asked and (worked := outcome_in(text)) is not None:
            return "teach", {"action": awaiting[0], "worked": worked}
        return None

    def _situation(self, turns: Sequence[Turn]) -> Situation:
        place = self._cell.place
        return Situation(
            place.holding,
            place.lessons.names(),
            place.names.all(),
            [acts_in(each) for each in turns if _did_something(each)],
        )


def _did_something(turn: Turn) -> bool:
    """Or was refused. "Again" never reaches back past such a turn."""
    refused = turn[-1]["content"].endswith("." + NOT_MOVED)
    return refused or any(message.get("name") not in (None, "recall") for message in turn)
