"""The objects that the robot can recognise, and what it can do to them."""

from tools.errors import BadInput, UnknownName

OBJECTS = {
    "faucet": ("tap", "spigot", "mixer", "water", "sink", "valve"),
    "drawer": ("drawers",),
    "cabinet": ("door", "cupboard", "cabinet door", "cupboard door"),
    "mug": ("cup", "beaker", "tumbler", "glass"),
    "jug": ("pitcher",),
    "watering can": (),
    "teapot": ("kettle", "tea pot", "pot"),
    "bowl": (),
    "plate": ("dish",),
    "bottle": (),
    "can": ("tin",),
    "sponge": (),
}
FITTINGS = {"faucet": ("turn_on", "turn_off"), "drawer": ("open", "close"), "cabinet": ("open", "close")}
POURERS = ("mug", "jug", "watering can", "teapot")
VESSELS = (*POURERS, "bowl")
HANDLING = ("pick_up", "place", "pour")
AFFORDS: dict[str, tuple[str, ...]] = {
    name: FITTINGS.get(name, HANDLING if name in VESSELS else HANDLING[:2]) for name in OBJECTS
}
STATE_AFTER = {"turn_on": "on", "turn_off": "off", "open": "open", "close": "closed"}
ACTIONS = (*STATE_AFTER, *HANDLING)
METHODS = ("auto", "cem", "kdap")
TABLE = ("table", "counter", "countertop", "worktop")
ON_A_FAUCET = {"turn": "turn_on", "open": "turn_on", "close": "turn_off"}


def plain(words: str) -> str:
    return " ".join(words.lower().replace("_", " ").split()).removeprefix("the ")


def object_named(words: str) -> str | None:
    word = plain(words)
    return next((name for name, others in OBJECTS.items() if word == name or word in others), None)


def known_object(words: str) -> str:
    if name := object_named(words):
        return name
    raise UnknownName("object", words, OBJECTS)


def known_task(object_words: str, action_words: str | None) -> tuple[str, str]:
    """The object's and the action's own names, if the one affords the other. No action means its first."""
    name = known_object(object_words)
    action = AFFORDS.get(name, ACTIONS)[0] if action_words is None else "_".join(action_words.lower().split())
    if name == "faucet":
        action = ON_A_FAUCET.get(action, action)
    if action not in ACTIONS:
        raise UnknownName("action", action_words, ACTIONS)
    if action not in AFFORDS.get(name, ()):
        able = [other for other, actions in AFFORDS.items() if action in actions]
        raise BadInput(f"I can't {action.replace('_', ' ')} a {name}. That works on: {', '.join(able)}.")
    return name, action
