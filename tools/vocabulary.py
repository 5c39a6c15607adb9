"""The objects that the robot can recognise, and what it can do to them."""

from collections.abc import Collection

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
SINK = "sink"  # as a target; as the object of an action, the word means its faucet
TABLE = ("table", "counter", "countertop", "worktop")
HUES = {  # degrees round the colour wheel
    "red": (-25, 18),
    "orange": (12, 45),
    "yellow": (40, 75),
    "green": (68, 178),
    "blue": (170, 262),
    "purple": (250, 315),
    "pink": (300, 345),
}
COLOURS = (*HUES, "brown", "black", "grey", "white")
_WHICH = {
    "left": ("leftmost",),
    "right": ("rightmost",),
    "nearest": ("near", "nearer", "closest", "closer", "front"),
    "furthest": ("far", "further", "farther", "farthest", "back", "rear"),
    "largest": ("large", "larger", "big", "bigger", "biggest"),
    "smallest": ("small", "smaller", "little"),
    "grey": ("gray", "silver"),
    "purple": ("violet",),
}
WHICH = {word: word for word in COLOURS} | {word: own for own, others in _WHICH.items() for word in (own, *others)}
ON_A_FAUCET = {"turn": "turn_on", "open": "turn_on", "close": "turn_off"}


def plain(words: str) -> str:
    return " ".join(words.lower().replace("_", " ").split()).removeprefix("the ")


def object_named(words: str) -> str | None:
    word = plain(words)
    return next((name for name, others in OBJECTS.items() if word == name or word in others), None)


def split_name(words: str, taught: Collection[str] = ()) -> tuple[str, tuple[str, ...]]:
    """The object's own name, or else the words that are left; and those that say which, as in "left red mug"."""
    rest, which = plain(words).split(), []
    while len(rest) > 1 and rest[0] in WHICH and " ".join(rest) not in taught:
        which.append(WHICH[rest.pop(0)])
    if not rest or len(words) > 80:
        raise BadInput(f"{words[:80]!r} is no name of an object.")
    name = " ".join(rest)
    return name if name in taught else object_named(name) or name, tuple(which)


def known_action(name: str, words: str | None) -> str:
    """The action's own name, if the object affords it. No action means its first. An unknown object may afford any."""
    action = AFFORDS.get(name, ACTIONS)[0] if words is None else "_".join(words.lower().split())
    action = ON_A_FAUCET.get(action, action) if name == "faucet" or action == "turn" else action
    if action not in ACTIONS:
        raise UnknownName("action", words, ACTIONS)
    if action not in AFFORDS.get(name, ACTIONS):
        able = [other for other, actions in AFFORDS.items() if action in actions]
        raise BadInput(f"I can't {action.replace('_', ' ')} a {name}. That works on: {', '.join(able)}.")
    return action
