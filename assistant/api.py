"""The Python interface. The page, the command and the MCP server are built on it."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from PIL import Image

from assistant.conversation import Conversation
from assistant.dialogue import Dialogue
from assistant.history import History
from assistant.home import home_folder
from assistant.language.encoder import guesser
from assistant.language.wording import means_stop
from assistant.real_rig import RealRig
from assistant.remote_model import remote_model, without_keys
from assistant.report import report
from assistant.rig import Rig, SimulatedRig
from assistant.shared_strokes import SharedStrokes
from assistant.toolbox import MAX_REQUEST, Call, offered, without_persons_arguments
from assistant.turns import Reply
from assistant.vision_reader import VisionReader
from tools.affordance.memory import Memory
from tools.cell.cell import Cell
from tools.cell.orders import check_method_name
from tools.cell.own_learners import MakeLearner
from tools.cell.workplace import Helpers, Workplace
from tools.errors import BadInput, SetupError, Stopped, UnknownName
from tools.events import Event, Listener, Status
from tools.perception.eyes import check_finder
from tools.perception.photos import Photo, read_photo
from tools.skills.person import Approval, Approve, Ask

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

    from assistant.agent import Agent

CAMERAS = ("fixed", "wrist", "audience")

Done = TypeVar("Done")


class Assistant:
    """A Panda that can be talked to. It does one thing at a time; a second caller waits.

    `on_event` hears of masks, attempts and progress as they happen. With `pace`, the arm moves at that multiple of
    real time instead of as fast as the simulator can go. `home` is the folder for what is remembered between runs.

    With `robot`, a cell file, the arm is real. It then moves only when `approve` says so, and puts to `ask` what it
    can't tell by itself.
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
        robot: str | Path | Rig | None = None,
        approve: Approve | None = None,
        ask: Ask | None = None,
    ) -> None:
        self.approve, self.ask = approve, ask
        self.home, self.on_event, self._pace, self._finder = home_folder(home), on_event, pace, finder
        check_finder(finder)
        self._memory, self.history = Memory(self.home), History(self.home)
        self._remote = remote_model(model, base_url)
        self._agent: Agent | None = None
        self._worker = ThreadPoolExecutor(1, "arm")
        self._stops, self._began_at, self.working = 0, 0, False
        self._own_methods: dict[str, MakeLearner] = {}
        self._set_up(
            RealRig(robot, seed) if isinstance(robot, str | Path) else robot or SimulatedRig(scene, seed, pace), seed
        )

    @property
    def conversation(self) -> Conversation:
        return self._dialogue.conversation

    @property
    def model(self) -> str:
        return self._remote.name if self._remote else "built-in"

    @property
    def stopping(self) -> bool:
        """Whether the request that is running has been stopped, so that a question of it needs no answer."""
        return self._stops != self._began_at

    def chat(self, text: str, images: Sequence[Photo] = ()) -> Reply:
        if means_stop(text[:MAX_REQUEST], self.working):
            self.stop()
        stops, pictures = self._stops, _check_request(text, images)  # a stop may come while they are decoded
        return self._drive(lambda stopped: self._dialogue.chat(_storable(text), pictures, stopped), stops)

    def plan(self, text: str, images: Sequence[Photo] = (), earlier: Sequence[str] = ()) -> list[Call]:
        """The calls that `chat` would make, after the requests in `earlier`. Nothing moves or is remembered."""
        pictures = _check_request(text, images)
        for words in earlier:
            _check_length(words)
        return self._in_turn(lambda: self._dialogue.plan(_storable(text), pictures, earlier))

    def call(self, tool: str, /, **args: Any) -> Call:
        """One tool call, with no language model."""
        return self._drive(lambda stopped: self._dialogue.call(tool, args, stopped), self._stops)

    def add_method(self, name: str, learner: MakeLearner) -> None:
        """Makes `act(..., method=name)` operate a fitting with the ask-and-tell object `learner(workpiece)`."""
        check_method_name(name)
        self._own_methods[name] = learner

    def langchain_tools(self) -> list["BaseTool"]:
        """For an agent of your own. Each returns its result as JSON, with the measured outcome in words as `report`.

        After a `stop` they refuse to move, so that the agent can't go on by itself. Get new ones then.
        """
        from assistant.agent import langchain_tool

        stops = self._stops

        def runner(name: str) -> Callable[..., str]:
            def run(**args: Any) -> str:
                args = without_persons_arguments(args)
                result = self._drive(lambda stopped: self._dialogue.call(name, args, stopped), stops).result
                return json.dumps(result | {"report": report(name, result)})

            return run

        return [langchain_tool(name, runner(name)) for name in offered("chat")]

    def snapshot(self, camera: str = "fixed") -> Image.Image:
        """From any thread, even while the arm moves."""
        if camera not in CAMERAS:
            raise UnknownName("camera", camera, CAMERAS)
        return self.rig.picture(camera)

    def stop(self) -> None:
        """Halt the arm and drop every request made so far. From any thread."""
        self._stops += 1
        self._dialogue.drop_questions()
        self._cell.place.arm.robot.stop()

    def reset(self) -> None:
        """The scene as it began, and a new conversation. The memory and the history stay."""

        def afresh() -> None:
            self.rig.reset()
            if not self.rig.limits:  # a real arm still holds what it held
                self._cell.place.start_afresh()
            self._converse(None)

        self.stop()
        self._in_turn(afresh)

    def load(self, scene: str | Path, seed: int = 0) -> None:
        """Another scene, and a new conversation."""
        if self.rig.limits:
            raise BadInput("A real arm has no scenes to load.")
        old, new = self.rig, SimulatedRig(scene, seed, self._pace)
        self.stop()
        self._in_turn(lambda: self._set_up(new, seed))
        old.close()

    def use_model(self, model: str | None, base_url: str | None = None, api_key: str | None = None) -> None:
        """The conversation goes on with another chat model. With `api_key` None, the key is OPENAI_API_KEY."""
        remote = remote_model(model, base_url, api_key)

        def switch() -> None:
            self._remote, self._agent = remote, None
            self._cell.goal_reader = VisionReader(remote) if remote else None

        self._in_turn(switch)

    def resume(self, conversation: str | None) -> None:
        """Go on with a conversation of `history`, or with None begin a new one. The scene stays as it is."""
        self._in_turn(lambda: self._converse(conversation))

    def save_world(self, folder: str | Path) -> None:
        """Writes `world.mjb` and `qpos.npy`, for scoring."""
        self.rig.save_world(Path(folder))

    def example_goals(self) -> dict[str, Image.Image]:
        """Goal pictures for the scene as it began, by what they show. They are only drawn; nothing moves."""
        return self.rig.example_goals()

    def remembered(self) -> dict[str, Any]:
        """`attempts` by object and action, `taught` actions and `names`. From any thread."""
        place = self._cell.place
        return {"attempts": self._memory.summary(), "taught": place.lessons.names(), "names": place.names.all()}

    def warm_up(self) -> None:
        """Load the models now instead of during the first request."""
        import_module("assistant.agent")
        self._cell.place.eyes  # noqa: B018
        with suppress(SetupError):  # the patterns work without it
            if not self._remote:
                guesser(lambda text: self._dialogue.hear(Status(text)))

    def close(self) -> None:
        self.stop()
        self._worker.shutdown()
        self.rig.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _set_up(self, rig: Rig, seed: int) -> None:
        helpers = Helpers(self._approve, lambda question: self.ask(question) if self.ask else None, self._see)
        place = Workplace(rig, self._memory, seed, lambda event: self._dialogue.hear(event), self._finder, helpers)
        place.own_methods = self._own_methods
        recent = lambda name: self.history.records(name=name, most=3)  # noqa: E731
        self.rig, self._cell = rig, Cell(place, VisionReader(self._remote) if self._remote else None, recent)
        if type(rig) is SimulatedRig:
            self._cell.share = partial(SharedStrokes, rig.robot)
        self._converse(None)

    def _approve(self, asked: Approval) -> bool | int:
        if not self.approve:
            raise Stopped("a real arm moves only when a person approves, and I have nobody to ask")
        answer = self.approve(asked)
        if self.stopping:
            raise Stopped
        return answer

    def _see(self, question: str, picture: Image.Image) -> bool | None:
        return VisionReader(self._remote).answer(question, picture) if self._remote else None

    def _converse(self, key: str | None) -> None:
        self._dialogue = Dialogue(
            self.rig,
            self._cell,
            lambda request: self._ready_agent().respond(request),
            Conversation(self.history, key),
            self._emit,
        )

    def _ready_agent(self) -> "Agent":
        """LangChain takes most of a second to import, and only a request in words needs it."""
        from assistant.agent import Agent

        self._agent = self._agent or Agent(self._remote)
        return self._agent

    def _emit(self, event: Event) -> None:
        if self.on_event:
            self.on_event(event)

    def _drive(self, work: Callable[[Callable[[], bool]], Done], stops: int) -> Done:
        """Gives `work` the arm, and a way to ask if it was stopped. Only the first `stops` are lifted."""

        def driving() -> Done:
            self._cell.place.arm.robot.resume()
            if self._stops != stops:
                self._cell.place.arm.robot.stop()
            self.working, self._began_at = True, stops
            try:
                return work(lambda: self._stops != stops)
            finally:
                self._cell.place.arm.robot.let_go()
                self.working = False

        return self._in_turn(driving)

    def _in_turn(self, work: Callable[[], Done]) -> Done:
        """On the one worker thread, which leaves the caller free to hear Ctrl-C."""
        try:
            future = self._worker.submit(work)
        except RuntimeError:
            raise BadInput("This Assistant has been closed.") from None
        try:
            return future.result()
        except KeyboardInterrupt:
            self.stop()
            wait([future])
            raise


def _storable(text: str) -> str:
    return without_keys(text).encode(errors="replace").decode()


def _check_request(text: str, images: Sequence[Photo]) -> list[Image.Image]:
    """The pictures, read."""
    images = [images] if isinstance(images, str | Path | Image.Image) else images
    if len(images) > 2:
        raise BadInput(f"I take a goal picture, or a before and a goal, but not {len(images)} pictures.")
    if not text.strip() and not images:
        raise BadInput('The request is empty. Try "turn on the faucet".')
    _check_length(text)
    return list(map(read_photo, images))


def _check_length(text: str) -> None:
    if len(text) > MAX_REQUEST:
        raise BadInput(f"The request has {len(text):,} characters; the limit is {MAX_REQUEST:,}.")
