"""The Python interface. The page and the command are built on it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from PIL import Image

from assistant.agent import Agent
from assistant.answers import means_yes, verdict, which_one
from assistant.built_in_model import BuiltInModel
from assistant.chat_models import chat_model
from assistant.goal_turn import pursue_goal
from assistant.home import home_folder
from assistant.report import report
from assistant.toolbox import TOOLS, Call, refusal, run_tool
from assistant.understanding import Situation
from assistant.vision_reader import VisionReader
from assistant.wording import means_stop
from tools.affordance.memory import Memory
from tools.cell.cell import Cell
from tools.cell.workplace import Workplace
from tools.errors import BadInput, UnknownName
from tools.events import Event, Listener
from tools.perception.eyes import check_finder
from tools.perception.photos import Photo, read_photo
from tools.robot.sim.referee import SimulatorReferee
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator
from tools.vocabulary import split_name

MAX_REQUEST = 2000  # characters
QUESTIONS = ("needs_confirmation", "needs_choice")  # in a result: the next words may be the answer
CAMERAS = ("fixed", "wrist", "audience")


@dataclass(frozen=True)
class Reply:
    text: str
    calls: list[Call]

    @property
    def failed(self) -> bool:
        return any(call.moves and not (call.result["success"] or "needs_verdict" in call.result) for call in self.calls)


class Assistant:
    """A simulated Panda that can be talked to. It does one thing at a time; a second caller waits.

    `on_event` hears of masks, attempts and progress as they happen. With `pace`, the arm moves at that multiple of
    real time instead of as fast as the simulator can go. `home` is the folder for what is remembered between runs.
    """

    def __init__(
        self,
        scene: str | Path = "kitchen",
        seed: int = 0,
        home: str | Path | None = None,
        model: str | None = None,
        base_url: str | None = None,
        on_event: Listener | None = None,
        pace: float | None = None,
        finder: str = "auto",
    ) -> None:
        self.home = home_folder(home)
        self.on_event = on_event
        check_finder(finder)
        memory = Memory(self.home)
        talker = chat_model(model, base_url)
        self._agent = Agent(talker)
        reader = None if isinstance(talker, BuiltInModel) else VisionReader(talker, str(model))
        self._simulator = Simulator(load_scene(scene, seed))
        self._simulator.pace = pace
        place = Workplace(self._simulator, SimulatorReferee(self._simulator), memory, seed, self._emit, finder)
        self._cell = Cell(place, reader)
        self._busy = threading.Lock()
        self._stops = 0
        self._asked: Call | None = None  # a call that waits for the person's next words

    def chat(self, text: str, images: Sequence[Photo] = ()) -> Reply:
        pictures = _check_request(text, images)
        if means_stop(text):
            self.stop()
        with self._request() as stops:
            asked, self._asked = self._asked, None
            if not pictures and (answer := self._answer(asked, text)):
                call = run_tool(self._cell, *answer)
                self._asked = call if any(map(call.result.get, QUESTIONS)) else None
                self._agent.note(text, said := report(call.tool, call.result), [call])
                return Reply(said, [call])

            def run(name: str, args: dict[str, Any]) -> Call:
                if self._stops != stops and TOOLS[name].moves:
                    return Call(name, args, refusal("I was told to stop, so I did not start on this."))
                return run_tool(self._cell, name, _unconfirmed(args))

            if pictures:
                reply = Reply(*pursue_goal(text, pictures, run, self._situation()))
                self._agent.note(f"(a goal picture) {text}", reply.text, reply.calls)
            else:
                reply = Reply(*self._agent.respond(text, run, self._situation()))
            self._asked = next((call for call in reply.calls[::-1] if any(map(call.result.get, QUESTIONS))), None)
            return reply

    def plan(self, text: str, images: Sequence[Photo] = ()) -> list[Call]:
        """The calls that `chat` would make. Nothing moves or is remembered."""
        pictures = _check_request(text, images)

        def run(name: str, args: dict[str, Any]) -> Call:
            return run_tool(self._cell, name, _unconfirmed(args), dry=True)

        with self._busy:
            asked_about = self._cell.place.unconfirmed
            if pictures:
                _, calls = pursue_goal(text, pictures, run, self._situation())
            else:
                _, calls = self._agent.respond(text, run, self._situation(), remember=False)
            self._cell.place.unconfirmed = asked_about
        return [call for call in calls if not call.result.get("refused")]

    def call(self, tool: str, /, **args: Any) -> Call:
        """One tool call, with no language model."""
        with self._request():
            return run_tool(self._cell, tool, args)

    def snapshot(self, camera: str = "fixed") -> Image.Image:
        """From any thread, even while the arm moves."""
        if camera not in CAMERAS:
            raise UnknownName("camera", camera, CAMERAS)
        return self._simulator.picture(camera)

    def stop(self) -> None:
        """Halt the arm and drop every request made so far. From any thread."""
        self._stops, self._asked = self._stops + 1, None
        self._simulator.stop()

    def reset(self) -> None:
        """The scene and the conversation as they began. The memory stays."""
        self.stop()
        with self._busy:
            self._simulator.reset()
            self._cell.place.start_afresh()
            self._agent.forget()
            self._asked = None

    def save_world(self, folder: str | Path) -> None:
        """Writes `world.mjb` and `qpos.npy`, for scoring."""
        self._simulator.save_world(Path(folder))

    def example_goals(self) -> dict[str, Image.Image]:
        """Goal pictures for the scene as it began, by what they show. They are only drawn; nothing moves."""
        return self._simulator.example_goals()

    def warm_up(self) -> None:
        """Load the vision models now instead of during the first request."""
        self._cell.place.eyes  # noqa: B018

    def close(self) -> None:
        self.stop()
        with self._busy:
            self._simulator.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _emit(self, event: Event) -> None:
        if self.on_event:
            self.on_event(event)

    def _answer(self, asked: Call | None, text: str) -> tuple[str, dict[str, Any]] | None:
        """The call that the text makes, if it answers a question of ours. No model answers for the person."""
        if asked and (name := asked.result.get("needs_choice")) and (which := which_one(text, name)):
            role = "object" if split_name(name)[0] == asked.result["object"] else "target"
            return asked.tool, asked.args | {role: f"{which} {name}"}
        if asked and "needs_confirmation" in asked.result and means_yes(text, asked.tool == "forget"):
            return asked.tool, asked.args | {"confirm": True}
        awaiting = self._cell.place.awaiting
        if awaiting and not asked and (worked := verdict(text)) is not None:
            return "teach", {"action": awaiting[0], "worked": worked}
        return None

    def _situation(self) -> Situation:
        return Situation(self._cell.place.holding, self._cell.place.lessons.names(), self._cell.place.names.all())

    @contextmanager
    def _request(self) -> Iterator[int]:
        """Takes the arm. Only a stop that came before the request is lifted."""
        stops = self._stops
        with self._busy:
            self._simulator.resume()
            if self._stops != stops:
                self._simulator.stop()
            yield stops


def _unconfirmed(args: dict[str, Any]) -> dict[str, Any]:
    """Only the person can confirm."""
    return {key: value for key, value in args.items() if key != "confirm"}


def _check_request(text: str, images: Sequence[Photo]) -> list[Image.Image]:
    """The pictures, read."""
    images = [images] if isinstance(images, str | Path | Image.Image) else images
    if len(images) > 2:
        raise BadInput(f"I take a goal picture, or a before and a goal, but not {len(images)} pictures.")
    if not text.strip() and not images:
        raise BadInput('The request is empty. Try "turn on the faucet".')
    if len(text) > MAX_REQUEST:
        raise BadInput(f"The request has {len(text):,} characters; the limit is {MAX_REQUEST:,}.")
    return list(map(read_photo, images))
