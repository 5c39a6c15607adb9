"""From a goal picture to the calls of `act` that lead there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from PIL import Image

from tools.cell.errand import Order
from tools.cell.orders import check_order
from tools.cell.pictures import change_picture
from tools.cell.workplace import Workplace
from tools.errors import BadInput, SetupError
from tools.events import Picture, Result, Status
from tools.geometry.camera import Observation
from tools.perception.changes import Change, find_changes
from tools.perception.difference import difference
from tools.perception.sighting import Sighting
from tools.skills.judge import SUCCESS
from tools.vocabulary import ACTIONS, FITTINGS, split_name

UNRELATED = "I can't match that picture to what my camera sees"


@dataclass
class Reading:
    related: bool
    calls: list[dict[str, Any]] = field(default_factory=list)  # arguments of `act`
    unclear: list[str] = field(default_factory=list)  # differences that no call answers
    hidden: list[str] = field(default_factory=list)  # objects behind the arm in the goal


class GoalReader(Protocol):
    name: str

    def read(self, now: Image.Image, goal: Image.Image, words: str, objects: Sequence[str]) -> Reading:
        """Raises `SetupError` if it can't."""
        ...


def infer_goal(
    place: Workplace, goal: Image.Image, before: Image.Image | None, words: str, reader: GoalReader | None
) -> Result:
    """Nothing moves. Without a `reader`, or if it fails, the pictures are aligned and compared."""
    place.emit(Status("Comparing the pictures"))
    held = place.carrier.held
    view = place.clear_view()
    seen, result = place.everything_in(view), {"reader": "built-in"}
    reading = None
    if reader:
        try:
            now = before or Image.fromarray(place.arm.observe().colour if held else view.colour)
            reading, result["reader"] = reader.read(now, goal, words, [each.name for each in seen]), reader.name
        except SetupError as error:
            result["reader_failed"] = str(error)
    reading = reading or _compare(place, view, seen, goal, before)
    if not reading.related:
        return {"success": False, "calls": [], "reason": UNRELATED} | result
    calls = []
    for args in reading.calls:
        try:
            order = check_order(Order(**args), place)
            if order.action not in ACTIONS:
                raise BadInput("I do a taught action only when asked in words.")
            if absent := {order.object, order.target} - {None, *(each.name for each in seen)}:
                raise BadInput(f"I can't see a {absent.pop()}.")
        except BadInput as error:
            reading.unclear.append(f"it seems to need {str(args['action'])[:40]!r}, but: {error}".rstrip("."))
            continue
        named = {
            "object": " ".join([*order.which, str(order.object)]),
            "action": order.action,
            "target": order.target and " ".join([*order.target_which, order.target]),
            "at": order.at,
        }
        call = {key: value for key, value in named.items() if value}
        if call not in calls and not (order.action == "pick_up" and order.object == place.holding):
            calls.append(call)
    # The hand has to be free for the others, and what is to stay in it comes last.
    calls.sort(key=lambda call: call["action"] == "pick_up")
    return {"success": True, "calls": calls, "unclear": reading.unclear, "hidden": reading.hidden} | result


def _compare(
    place: Workplace, view: Observation, seen: list[Sighting], goal: Image.Image, before: Image.Image | None
) -> Reading:
    diff, earlier = difference(view, goal), difference(view, before) if before else None
    if diff is None or (before and earlier is None):
        return Reading(related=False)

    def openness(name: str) -> float:
        mask = next(each.mask for each in seen if each.name == name)
        judge = place.referee.judge(name, FITTINGS[name][0], view.points[mask & view.valid])
        return judge.progress() if judge.sure else 0.5

    changes = [each for each in find_changes(view, seen, diff) if not (each.slight and openness(each.object) > 0.5)]
    reading = Reading(related=True)
    if earlier:  # what differed just so in the "before" is not what the two pictures ask for
        same = {(change.object, change.kind) for change in find_changes(view, seen, earlier)}
        changes = [change for change in changes if (change.object, change.kind) not in same]
    for change in changes:
        if change.kind == "gone":
            reading.unclear.append(f"the {change.object} is gone from its place, and I can't tell where to")
        elif change.kind == "blurred":
            hint = "I see no water" if change.object == "faucet" else f"the {change.object} may have moved"
            reading.unclear.append(f"{hint}, but it is too coarse for me to be sure")
        elif call := _call_for(change, openness):
            reading.calls.append(call)
        else:
            reading.unclear.append(f"the {change.object} differs, but may stand half open, so I can't tell which way")
    differing = {split_name(change.object)[0] for change in changes}
    reading.hidden = [each.name for each in seen if diff.arm[each.mask].mean() > 0.5 and each.name not in differing]
    held = place.carrier.held
    if held and held.name not in differing and not diff.arm.any():
        reading.calls.append({"object": held.name, "action": "place"})  # the view is from before it was picked up
    if changes:
        where = np.any([change.where for change in changes], axis=0)
        caption = f"What differs in the goal: the {', the '.join(change.object for change in changes)}."
        place.emit(Picture("change", caption, change_picture(view.colour, diff.theirs, where)))
    return reading


def _call_for(change: Change, openness: Callable[[str], float]) -> dict[str, Any] | None:
    call: dict[str, Any] = {"object": change.object}
    if change.object not in FITTINGS:
        at = None if change.to is None else change.to.round(3).tolist()
        return call | {"action": "pick_up" if change.kind == "lifted" else "place", "target": change.target, "at": at}
    forward, back = FITTINGS[change.object]
    if change.kind != "other_state":
        return call | {"action": forward if change.kind == "running" else back}
    progress = openness(change.object)
    return None if 1 - SUCCESS < progress < SUCCESS else call | {"action": back if progress > 0.5 else forward}
