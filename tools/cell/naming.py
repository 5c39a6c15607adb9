"""Objects that the robot did not know: found by their name alone, or shown to it by a click."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from tools.cell.pictures import mask_picture
from tools.cell.workplace import Workplace
from tools.errors import BadInput, SetupError
from tools.events import Picture, Result, Status
from tools.geometry.camera import Observation
from tools.geometry.pose import Mask
from tools.perception.choosing import choose
from tools.perception.mounted import control_at
from tools.perception.regions import REACH
from tools.perception.sighting import Sighting, check_click
from tools.vocabulary import OBJECTS, SINK

LARGEST_FLUSH = 0.4  # m; more is the counter or the wall itself
BY_CLICK = 'Show it to me by a click, under "Teach" on the page, and name it.'


def is_known(place: Workplace, name: str) -> bool:
    return name in (*OBJECTS, SINK, *place.names.all())


def find_unknown(place: Workplace, name: str, which: Sequence[str]) -> tuple[Observation, Sighting]:
    """Raises `BadInput` if it can't be found."""
    view, eyes = place.clear_view(), place.eyes
    unknown = f"I don't know a {name!r}; I know: {', '.join(dict.fromkeys([*OBJECTS, *place.names.all()]))}."
    place.emit(Status(f"Looking for the {name}"))
    try:
        boxes = (
            []
            if place.finder == "examples"
            else eyes.ground(view, name, place.finder, eyes.finder.find_all(view) if place.finder == "auto" else [])
        )
    except SetupError as error:
        raise BadInput(f"{unknown} I can't search for other names. {error}. {BY_CLICK}") from error
    if (found := choose(view, [eyes.outline_box(view, box) for box in boxes[:6]], which)) is None:
        raise BadInput(f"{unknown} I can't see one either. {BY_CLICK}")
    place.emit(Picture("mask", f"This may be the {name}.", mask_picture(view, found)))
    return view, found


def name_at_click(place: Workplace, name: str, click: Sequence[float]) -> Result:
    view = place.clear_view()
    check_click(click, view.depth.shape[::-1])
    if (control := control_at(view, click)) is not None:
        return _remember(place, name, view, control)
    return learn_name(place, name, view, place.eyes.outliner.around(view.colour, np.array(click)), click)


def learn_name(
    place: Workplace, name: str, view: Observation, masks: Sequence[Mask], click: Sequence[float] | None = None
) -> Result:
    """Once moved, it is looked for among a frame's regions, so it is stored as the one most like one of `masks`."""
    region = _region_like(masks, place.eyes.finder.regions_of(view).masks, click)
    region = _flush_thing(view, masks) if region is None else region
    if region is None:
        raise BadInput("I see no object there that stands out from its surroundings, within my reach.")
    return _remember(place, name, view, region)


def _remember(place: Workplace, name: str, view: Observation, mask: Mask) -> Result:
    place.names.add(name, view, mask, place.eyes.finder.describer.describe(view, [mask]))
    place.lose_track_of(name)
    sighting = Sighting(name, mask, 1.0)
    place.emit(Picture("mask", f"This is the {name}.", mask_picture(view, sighting)))
    return {"success": True, "object": name, "box": list(sighting.box)}


def _region_like(outlines: Sequence[Mask], regions: Sequence[Mask], click: Sequence[float] | None) -> Mask | None:
    """The region at the click that is most like one of `outlines`; the whole, rather than a part."""
    if click:
        u, v = np.array(click, int)
        regions = [region for region in regions if region[max(v - 4, 0) : v + 5, max(u - 4, 0) : u + 5].any()]
    fits = np.array([max((mask & region).sum() / (mask | region).sum() for mask in outlines) for region in regions])
    if fits.max(initial=0) < 0.3:
        return None
    return max(compress(regions, fits > 0.8 * fits.max()), key=np.count_nonzero)


def _flush_thing(view: Observation, outlines: Sequence[Mask]) -> Mask | None:
    """Depth makes no region of a hob's plate or a mat, so the largest outline that could be one is taken as it is."""
    clouds = [(mask, view.points[mask & view.valid]) for mask in outlines if np.sum(mask & view.valid) > 100]
    fitting = [
        mask
        for mask, points in clouds
        if np.linalg.norm(points, axis=1).max() < REACH
        and np.ptp(points, axis=0).max() < LARGEST_FLUSH
        and np.std(points[:, 2]) < 0.005
    ]
    return max(fitting, key=np.count_nonzero, default=None)
