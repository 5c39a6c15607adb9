"""The objects that the robot can recognise, and what it can do to them."""

from tools.errors import BadInput, UnknownName

OBJECTS = {
    "faucet": ("tap", "spigot", "mixer", "water", "sink", "valve"),
    "drawer": (),
    "mug": ("cup",),
    "jug": ("pitcher",),
    "bowl": (),
    "plate": ("dish",),
    "bottle": (),
    "can": ("tin",),
    "sponge": (),
}
AFFORDS = {"faucet": ("turn_on", "turn_off")}
ACTIONS = ("turn_on", "turn_off")
METHODS = ("auto", "cem")
_SAME_ACTION = {"turn": "turn_on", "open": "turn_on", "close": "turn_off"}


def object_named(words: str) -> str | None:
    word = " ".join(words.lower().replace("_", " ").split()).removeprefix("the ")
    return next((name for name, others in OBJECTS.items() if word == name or word in others), None)


def known_object(words: str) -> str:
    if name := object_named(words):
        return name
    raise UnknownName("object", words, OBJECTS)


def known_task(object_words: str, action_words: str) -> tuple[str, str]:
    """The object's and the action's own names, if the one affords the other."""
    name, action = known_object(object_words), "_".join(action_words.lower().split())
    if name in AFFORDS:
        action = _SAME_ACTION.get(action, action)
    if action not in ACTIONS:
        raise UnknownName("action", action_words, ACTIONS)
    if action not in AFFORDS.get(name, ()):
        able = [other for other, actions in AFFORDS.items() if action in actions]
        raise BadInput(f"I can't {action.replace('_', ' ')} a {name}. That works on: {', '.join(able)}.")
    return name, action
