"""Tells from a difference what has happened to each object."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample, principal_axes
from tools.geometry.pose import UP, Array, Mask, unit
from tools.perception.alignment import Aligned
from tools.perception.choosing import RIVAL
from tools.perception.difference import Difference, grown, hue, pieces, slopes
from tools.perception.sighting import Sighting
from tools.vocabulary import FITTINGS, VESSELS, split_name

EDGE = 0.125  # of Sobel's slope in the log of the brightness
BLACK = 55  # added before that log, or a JPEG's ringing on a dark tap would pass for edges
POOR = 2.2  # times coarser than the frame
DRY, FAINT, RUNNING = 0.02, 0.055, 0.062  # of blue in the hue, above what lies to both sides


@dataclass(frozen=True, eq=False)
class Change:
    object: str
    kind: str  # running, dry, blurred, other_state, lifted, on, moved or gone
    where: Mask
    target: str | None = None  # of `on`
    to: Array | None = None  # (2,) of `moved`
    slight: bool = False  # enough for a front that opens, whose inside is its own colour, but not for one that shuts


def find_changes(view: Observation, seen: Sequence[Sighting], diff: Difference) -> list[Change]:
    """Of fittings, only the likeliest of each name is looked at."""
    named = {sighting.name: sighting for sighting in reversed(seen)}
    for name in set(named) - set(FITTINGS):
        twins = sorted(
            (each for each in seen if each.name == name and each.score > RIVAL), key=lambda each: each.box[0]
        )
        if len(twins) > 1:  # one in the middle keeps the bare name, so that `act` asks which is meant
            del named[name]
            named |= ({name: twins[1]} if len(twins) > 2 else {}) | {
                f"left {name}": twins[0],
                f"right {name}": twins[-1],
            }
    clouds = {name: view.points[sighting.mask & view.valid] for name, sighting in named.items()}
    changes = [
        change
        for name, sighting in named.items()
        if name not in FITTINGS and (change := _free_object(view, replace(sighting, name=name), diff, clouds))
    ]
    taken = np.any([np.zeros_like(diff.known), *(grown(change.where, 8) for change in changes)], axis=0)
    edges = _unmatched_edges(diff)
    if _outlines_tell(view, diff):  # something in the counter's own colour leaves no other trace
        lost, gained = (each & diff.known & ~taken for each in edges)
        for name in named.keys() - {*FITTINGS, *(each.object for each in changes)}:
            around, inside = grown(named[name].mask, 2), grown(named[name].mask, -2)
            # One that is only nudged or turned shows new edges where it stood.
            if lost[around & ~inside].mean() > 0.3 and gained[around].sum() < 0.25 * lost[around].sum():
                changes.append(Change(name, "gone", named[name].mask))
    if "faucet" in named and (change := _faucet(view, named["faucet"], diff, edges, taken)):
        changes.append(change)
    fronts = [named[name] for name in ("drawer", "cabinet") if name in named]
    return [*changes, *_furniture(view, fronts, diff, edges, taken)]


def _free_object(view: Observation, sighting: Sighting, diff: Difference, clouds: dict[str, Array]) -> Change | None:
    name, body = sighting.name, grown(sighting.mask, -2) & view.valid
    shown = body & diff.known & ~grown(diff.arm, 8)
    if not body.any():
        return None
    own = np.median(hue(diff.ours[body]), axis=0)
    hues = hue(diff.theirs)
    gap = np.linalg.norm(hues - own, axis=2)
    alike = (gap < 0.03) & diff.known
    hidden, vacated = shown.sum() < 0.5 * body.sum(), (diff.changed & ~alike)[shown].mean() if shown.any() else 0.0
    if (vacated < 0.2 and not hidden) or (hidden and np.ptp(own) < 0.04):  # or as grey as the arm before it
        return None
    if hidden:  # the arm, and the wall in its shadow, must not pass for a pale object
        alike &= gap < 0.6 * np.minimum(*(np.linalg.norm(hues - other, axis=2) for other in (1 / 3, hue(diff.ours))))
    fresh = grown(grown(alike & diff.changed & ~grown(body, 4), -2), 5)
    arrived = pieces(fresh | (alike & body & grown(fresh, 40)), max(int(0.1 * body.sum()), 1))
    if hidden:  # by the arm, which may be lifting it
        solid = grown(fresh, -8) & grown(body, 70)  # its fringe blends with the counter into any pale colour
        arrived = [each for each in arrived if (each & solid).any() and (each & grown(diff.arm, 12)).any()]
    elif vacated < 0.5:  # most of it is still in its place, so a patch of its colour elsewhere is something else
        arrived = [each for each in arrived if (each & body).any()]
    if not arrived:
        return (
            Change(name, "gone", sighting.mask)
            if vacated > 0.75 and not hidden and not (grown(diff.arm, 10) & body).any()
            else None
        )
    where, points = sighting.mask | arrived[0], clouds[name]
    middle, there = points.mean(axis=0), np.median(view.points[arrived[0] & view.valid], axis=0)
    # What the picture shows there lies somewhere on the ray through that pixel.
    eye = diff.aligned.eye
    ray = unit(there - eye)

    def at_height(z: float) -> Array:
        return eye + ray * (z - eye[2]) / ray[2]

    if (grown(diff.arm, 12) & arrived[0]).any():
        return Change(name, "lifted", where)
    tall = middle[2] - points[:, 2].min()
    for other, cloud in clouds.items():
        if other not in (name, "faucet"):
            level = cloud[:, 2].min() if split_name(other)[0] in VESSELS else np.quantile(cloud[:, 2], 0.9)
            top = cloud[cloud[:, 2] > np.quantile(cloud[:, 2], 0.7), :2]
            if np.linalg.norm(top - at_height(level + tall)[:2], axis=1).min() < 0.02 or (
                split_name(other)[0] in VESSELS
                and np.linalg.norm(top.mean(axis=0) - at_height(level + tall)[:2]) < np.ptp(top, axis=0).max() / 2
            ):
                return Change(name, "on", where, other)
    return Change(name, "moved", where, to=at_height(tall)[:2])


def _faucet(
    view: Observation, sighting: Sighting, diff: Difference, edges: tuple[Mask, Mask], taken: Mask
) -> Change | None:
    """Water settles it. Where neither picture has any, a part that has gone from its place is a handle turned."""
    columns = _columns_under(view.points[sighting.mask & view.valid])
    ours = Aligned(view.colour, view.intrinsics @ np.linalg.inv(view.T_world_camera)[:3], 1.0)
    now, then = _water(ours, columns, np.ones(3), view), _water(diff.aligned, columns, diff.gain, view)
    if len(columns) and max(now.max(), then.max()) > RUNNING:
        wet, other = (now, then) if now.max() > then.max() else (then, now)
        column, stream = columns[wet.argmax()], np.zeros_like(taken)
        u, v = view.project(column)[0].clip(0, np.array(taken.shape[::-1]) - 1).astype(int).T
        stream[v, u] = True
        beside = np.linalg.norm(columns[:, 0] - column[0], axis=1) < 0.008
        if (
            other[beside].max() > DRY
            or other.max() > FAINT
            or (wet is now and (grown(diff.arm, 6) | taken)[stream].mean() > 0.1)
        ):
            return None
        if wet is now and _too_rough(view, diff):
            return Change("faucet", "blurred", sighting.mask)  # a small JPEG drops the colour of a stream
        return Change("faucet", "dry" if wet is now else "running", grown(stream, 6) | sighting.mask)
    clear, mask = diff.known & ~taken & ~grown(diff.arm, 25), sighting.mask
    # Steel on steel hardly differs in colour; but a part that has gone takes its outline along.
    lost, gained = edges
    moved = pieces(lost & grown(mask, 4) & ~grown(mask, -3) & clear, 30)
    if _outlines_tell(view, diff):
        moved = moved and pieces(gained & grown(mask, 60) & clear, 30)
    elif diff.aligned.coarseness > 1.6:
        return None
    else:  # the arm's shadow, and sides that the frame never saw, add outlines of their own
        moved = moved and pieces(grown(mask, -2) & diff.changed & grown(moved[0], 6), 20)
        moved = moved and pieces(grown(diff.changed & ~grown(mask, 3), -1) & grown(mask, 60) & clear, 30)
    return Change("faucet", "other_state", mask) if moved else None


def _outlines_tell(view: Observation, diff: Difference) -> bool:
    return bool(np.linalg.norm(diff.aligned.eye - view.T_world_camera[:3, 3]) < 0.005 and not diff.arm.any())


def _too_rough(view: Observation, diff: Difference) -> bool:
    return diff.aligned.coarseness > POOR and not _outlines_tell(view, diff)


def _unmatched_edges(diff: Difference) -> tuple[Mask, Mask]:
    """Clear edges of the frame that the picture lacks, and the reverse."""
    ours, theirs = _log_slopes(diff.ours), _log_slopes(diff.theirs)
    shared = np.sum(ours * theirs, axis=2)
    lost, gained = (
        (strength > EDGE**2) & (shared < 0.2 * strength) for strength in (np.sum(ours**2, 2), np.sum(theirs**2, 2))
    )
    return lost, gained


def _log_slopes(image: Array) -> Array:
    return slopes(np.log(image.mean(axis=2) + BLACK))


def _columns_under(points: Array) -> Array:
    """(k, n, 3): lines down from the parts of a faucet that reach out furthest."""
    foot = points[points[:, 2] < points[:, 2].min() + 0.03].mean(axis=0)
    reach = np.linalg.norm((points - foot)[:, :2], axis=1)
    far = points[(reach > 0.55 * reach.max()) & (points[:, 2] > foot[2] + 0.02)]
    spots = downsample(
        np.concatenate([far[::3] * (1, 1, 0) + (x, y, 0) for x in (0, 0.008) for y in (-0.006, 0.006)]), 0.004
    )
    return spots[:, None] + np.outer(np.linspace(foot[2] - 0.1, foot[2] + 0.05, 30), UP)


def _water(picture: Aligned, columns: Array, gain: Array, view: Observation) -> Array:
    """How much bluer than its sides each line is, over the part of it that is most so."""
    if not len(columns):
        return np.zeros(0)
    sideways = 0.017 * view.T_world_camera[:3, 0]
    hues = [hue(picture.colours_at(columns + side * sideways)[0] * gain) for side in (0, -1, 1)]
    middle, *sides = (each[..., 2] - each[..., 0] for each in hues)
    # Grey, too, is bluer than a wooden counter.
    return np.quantile(np.minimum(middle - np.maximum(*sides), middle + 0.04), 0.7, axis=1)


def _furniture(
    view: Observation, seen: Sequence[Sighting], diff: Difference, edges: tuple[Mask, Mask], taken: Mask
) -> Iterator[Change]:
    """A front that moves takes its edges along, which a shadow or a shift of colour does not.

    It also changes a broad patch, unless it is seen edge-on or is pale; then new edges show the inside.
    """
    patches = pieces(grown(grown(diff.changed & ~taken, -9), 9), 300)
    ours = np.sum(_log_slopes(diff.ours) ** 2, axis=2) > EDGE**2
    for sighting in seen:
        own = _joined(patches, grown(sighting.mask, 15))
        inner, shown = grown(sighting.mask, -4) & diff.known & ~grown(diff.arm, 6), sighting.mask & diff.known
        if shown.sum() < 0.35 * sighting.mask.sum():  # too little to go by
            continue
        # How much of the front lies near a line that has gone, and near one that has come.
        lost, gained = (
            grown(_joined(pieces(each & inner, 60), inner), 20)[shown].sum() / max(shown.sum(), 1) for each in edges
        )
        gone = (edges[0] & inner).sum() / max((ours & inner).sum(), 1)
        # A door alone loses every edge by swinging a few degrees. With its cabinet, only by shutting.
        cloud = view.points[sighting.mask & view.valid][::20]
        plain = own.sum() > 9000 or (gone > 0.62 and lost > 0.3 and np.std(cloud @ principal_axes(cloud)[2]) > 0.02)
        bare = gone > 0.6 and gained > 0.65  # a plain front has hardly an edge to lose
        if (lost > 0.1 or bare) and (plain or own.sum() > 1500 or (gone > 0.4 and gained > 0.45)):
            # A small picture from elsewhere may be aligned so roughly that every edge seems to have moved.
            kind = "blurred" if own.sum() <= 1500 and _too_rough(view, diff) else "other_state"
            yield Change(sighting.name, kind, own if own.any() else sighting.mask, slight=not plain)


def _joined(patches: list[Mask], touching: Mask) -> Mask:
    return np.any([np.zeros_like(touching), *(patch for patch in patches if (patch & touching).any())], axis=0)
