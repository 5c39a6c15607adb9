"""Checks what `act` is asked for, before anything moves."""

from dataclasses import replace

from tools.affordance.search import INGREDIENTS
from tools.cell.errand import Order
from tools.cell.workplace import Workplace
from tools.errors import BadInput, UnknownName
from tools.skills.lessons import action_name
from tools.vocabulary import (
    ACTIONS,
    HANDLING,
    METHODS,
    OBJECTS,
    ON_A_FAUCET,
    SINK,
    TABLE,
    VESSELS,
    known_action,
    plain,
    split_name,
)

# What the benchmarks compare against.
FITTING_BASELINES = ("uniform", *(f"auto-{ingredient}" for ingredient in INGREDIENTS))
HANDLING_BASELINES = ("replay", "auto-kdap")


def check_method_name(name: str) -> None:
    if name in (*METHODS, *FITTING_BASELINES, *HANDLING_BASELINES):
        raise BadInput(f"The method {name!r} is built in. Give yours another name.")


def check_order(asked: Order, place: Workplace) -> Order:
    """With every name as the robot has it. Raises `BadInput` if this can't be asked of the robot."""
    action, lessons, names = action_name(asked.action), place.lessons, place.names.all()
    if asked.target and not asked.object and action not in ("place", "pour"):  # small models mix the two up
        asked = replace(asked, object=asked.target, target=None)
    if asked.at and (action != "place" or (asked.target and plain(asked.target) not in TABLE)):
        raise BadInput("Only place on the table takes a position.")
    if asked.target and action not in ("place", "pour"):
        raise BadInput(f"The action {action} takes no target, but got {asked.target!r}.")
    if action in lessons.names():
        part = lessons.load(action).part
        name, which = split_name(asked.object or part.object, names) if part else (None, ())
        return Order(name, action, max_attempts=asked.max_attempts, which=which)
    if action not in (*ACTIONS, *ON_A_FAUCET):
        raise UnknownName("action", asked.action, (*ACTIONS, *lessons.names()))
    if not (words := asked.object or (place.holding if action in ("place", "pour") else None)):
        raise BadInput("I am not holding anything." if action == "place" else f"Say which object to {plain(action)}.")
    name, which = split_name(words, names)
    action = known_action(name, action)
    methods = ("auto", "kdap") if action in HANDLING else (*METHODS, *place.own_methods)
    if asked.method not in methods + (HANDLING_BASELINES if action in HANDLING else FITTING_BASELINES):
        raise UnknownName(f"method for {action}:" if asked.method in METHODS else "method", asked.method, methods)
    on_table = not asked.target or plain(asked.target) in TABLE
    target, target_which = (None, ()) if on_table else split_name(str(asked.target), names)
    target = SINK if plain(asked.target or "") == SINK else target
    if action == "pour":
        target = "bowl" if not asked.target and name != "bowl" else target
        if not target or (target in OBJECTS and target not in VESSELS):
            raise BadInput(
                f"I pour only into one of: {', '.join(other for other in (*VESSELS, SINK) if other != name)}."
            )
    if (target, target_which) == (name, which):
        raise BadInput(f"The target must be another object than the {name}.")
    if action == "place" and target in ("faucet", SINK):
        raise BadInput("I can't put anything on the faucet or in the sink.")
    return replace(asked, object=name, action=action, target=target, which=which, target_which=target_which)
