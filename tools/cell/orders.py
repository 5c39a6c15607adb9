"""Checks what `act` is asked for, before anything moves."""

from dataclasses import astuple

from tools.affordance.search import INGREDIENTS
from tools.cell.errand import Order
from tools.errors import BadInput, UnknownName
from tools.skills.lessons import Lessons, action_name
from tools.vocabulary import ACTIONS, HANDLING, METHODS, ON_A_FAUCET, TABLE, VESSELS, known_object, known_task, plain

# What the benchmarks compare against.
FITTING_BASELINES = ("uniform", *(f"auto-{ingredient}" for ingredient in INGREDIENTS))
HANDLING_BASELINES = ("replay", "auto-kdap")


def check_order(asked: Order, lessons: Lessons, holding: str | None) -> Order:
    """With every name as the robot has it. Raises `BadInput` if this can't be asked of the robot."""
    object, action, target, method, max_attempts, at = astuple(asked)
    if at and (action != "place" or (target and plain(target) not in TABLE)):
        raise BadInput("Only place on the table takes a position.")
    if (action := action_name(action)) in lessons.names():
        if target:
            raise BadInput(f"The action {action} takes no target, but got {target!r}.")
        part = lessons.load(action).part
        return Order(known_object(object or part.object) if part else None, action, None, "auto", max_attempts)
    if action not in (*ACTIONS, *ON_A_FAUCET):
        raise UnknownName("action", asked.action, (*ACTIONS, *lessons.names()))
    if not (object := object or (holding if action in ("place", "pour") else None)):
        raise BadInput("I am not holding anything." if action == "place" else f"Say which object to {plain(action)}.")
    name, action = known_task(object, action)
    methods = ("auto", "kdap") if action in HANDLING else METHODS
    if method not in methods + (HANDLING_BASELINES if action in HANDLING else FITTING_BASELINES):
        raise UnknownName(f"method for {action}:" if method in METHODS else "method", method, methods)
    return Order(name, action, _target(name, action, target), method, max_attempts, at)


def _target(name: str, action: str, words: str | None) -> str | None:
    if action == "pour" and not words and name != "bowl":
        return "bowl"
    if action != "pour" and (not words or (action == "place" and plain(words) in TABLE)):
        return None
    if action not in ("place", "pour"):
        raise BadInput(f"The action {action} takes no target, but got {words!r}.")
    if action == "pour" and (not words or plain(words) in TABLE or known_object(words) not in VESSELS):
        raise BadInput(f"I pour only into one of: {', '.join(other for other in VESSELS if other != name)}.")
    if (target := known_object(str(words))) == name:
        raise BadInput(f"The target must be another object than the {name}.")
    if target == "faucet":
        raise BadInput("I can't put anything on the faucet or in the sink.")
    return target
