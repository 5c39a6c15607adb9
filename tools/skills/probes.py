"""Reads small pushes on a gripped part. `reached` (n, 3) is where each push left it, from where it began."""

import numpy as np

from tools.geometry.pose import Array, unit

PROBE = 0.005  # m
GIVES = 0.0015  # m: less than this is the grip flexing


def one_way(reached: Array) -> Array | None:
    """The way out from an end stop: the middle of the directions behind which the part never went."""
    moves = _moves(reached)
    if not len(moves):
        return None
    angle = np.radians(np.arange(0, 360, 2))
    directions = np.c_[np.cos(angle), np.sin(angle)] @ np.linalg.svd(moves)[2][:2]
    never_behind = directions[(unit(moves) @ directions.T > -0.3).all(axis=0)]
    heading = unit(never_behind.sum(axis=0))
    # The middle of two opposite arcs of directions, which a part that gives both ways leaves, is no direction.
    return heading if (moves @ heading).max() > GIVES and (never_behind @ heading).min() > -0.5 else None


def most_like(reached: Array, wanted: Array, at_least: float) -> Array | None:
    """Of the directions in which the part gave, the nearest to `wanted`, if the cosine between them is `at_least`."""
    moves = unit(_moves(reached))
    return moves[(moves @ wanted).argmax()] if len(moves) and (moves @ wanted).max() > at_least else None


def doubts(reached: Array) -> list[Array]:
    """Further pushes that tell a mixer's two joints apart: the opposites of its two most unlike moves."""
    moves = unit(_moves(reached))
    if len(moves) < 2:
        return []
    alike = moves @ moves.T
    widest = np.unravel_index(alike.argmin(), alike.shape)
    return [-moves[i] for i in widest] if -0.95 < alike.min() < 0.85 else []


def both_ways(reached: Array) -> tuple[Array, ...]:
    """The directions in which a part that is at no end stop gave, with their opposites."""
    axes = np.linalg.svd(reached)[2][:2]
    return tuple(sign * axis for axis in axes if np.abs(reached @ axis).max() > 0.6 * PROBE for sign in (1, -1))


def _moves(reached: Array) -> Array:
    lengths = np.linalg.norm(reached, axis=1)
    # Closing the fingers may have nudged the part off its stop, so a short way back to it doesn't count.
    opposed = ((unit(reached) @ unit(reached).T < -0.6) & (lengths > PROBE)).any(axis=1)
    return reached[lengths > np.where(opposed, 0.65 * PROBE, GIVES)]
