"""Teaching in the scene: the part that a click means, and a hand that is guided step by step."""

from collections.abc import Sequence

import numpy as np

from tools.affordance.kernel import CLOUD_PITCH, subpart
from tools.affordance.learner import InOrder
from tools.affordance.subparts import SubpartSearch
from tools.cell.pictures import chances_picture
from tools.cell.workplace import Guidance, Workplace
from tools.errors import BadInput, GaveUp
from tools.events import Picture
from tools.geometry.camera import Observation
from tools.geometry.cloud import downsample
from tools.geometry.pose import Array, Mask, exp, pose, transform
from tools.motion.dmp import REACH
from tools.motion.paths import plan_path
from tools.perception.sighting import check_click
from tools.robot.interface import CONTROL_PERIOD
from tools.skills.anchored import FORCE, Anchored, move_fitting, over_table, part_frames
from tools.skills.judge import Told
from tools.skills.lessons import Part
from tools.skills.lift import Lift
from tools.skills.shown import shown
from tools.skills.survey import Survey
from tools.vocabulary import FITTINGS, split_name

NEAR_ENOUGH = 12  # px from a click to the object
SPEED = (0.07, 0.45)  # m/s and rad/s on average


def find_part(place: Workplace, words: str | None, click: Sequence[float] | None) -> tuple[Part, Array, Survey]:
    """The part at a click, or else where it would be gripped; its frame; and the object as the cameras saw it."""
    name, which = split_name(words, place.names.all()) if words else (None, ())
    place.clear_away()
    view = place.arm.observe()
    check_click(click, view.depth.shape[::-1])
    if not name:
        under = [
            each.name for each in place.everything_in(view) if click and _point_at(view, each.mask, click) is not None
        ]
        if not under:
            raise BadInput("I know no object at that click. Click on one, or name it.")
        name = under[0]
    sighting, survey = place.survey(name, which=which)
    point = _point_at(view, sighting.mask, click) if click else None
    if click and point is None:
        raise BadInput(f"That click is not on the {name}.")
    place.look_round(survey)
    if point is None:
        search = SubpartSearch(shown("pick_up").subpart, place.rng, lambda *_: [], None)
        search.see(survey.points, Lift(place.carrier, name, survey).proposals())
        if (grasp := search.ask()) is None:
            raise GaveUp(f"I find nowhere to grip the {name}")
        point = grasp[:3, 3]
    cloud = downsample(survey.points, CLOUD_PITCH)
    T = part_frames(cloud, point[None])[0]
    picture = chances_picture(survey.view, survey.points, point[None], np.ones(1), T)
    place.emit(Picture("part", "This is the part that the motion is anchored to.", picture))
    return Part(name, subpart(cloud, T)), T, survey


def take_hold(place: Workplace, words: str | None, click: Sequence[float] | None) -> None:
    """Begin a demonstration with the hand on a part."""
    part, T, survey = find_part(place, words, click)
    skill = Anchored(place.carrier, part.object, survey, None)
    attempt = next(place.attempt_loop(Told("person")).run(InOrder([T]), skill), None)
    if not place.carrier.held:
        survey.go_home()
        raise GaveUp(attempt.note if attempt else f"I can't grip the {part.object} there")
    place.guidance = Guidance([place.arm.commanded_pose()], place.surroundings(), part, T)


def nudge(place: Workplace, shift: Array, turn: Array) -> None:
    """Move the hand by metres, and about itself by a rotation vector, in the world's axes."""
    arm, guidance = place.arm, place.guidance
    place.get_free()
    if guidance and guidance.part and not place.carrier.held:
        raise GaveUp(f"the {guidance.part.object} has slipped out of my fingers, so take hold of it again")
    place.guidance = guidance = guidance or Guidance([arm.commanded_pose()], place.surroundings())
    hand = arm.commanded_pose()
    seconds = max(np.linalg.norm(shift) / SPEED[0], np.linalg.norm(turn) / SPEED[1], 0.3)
    hands = REACH.rollout(hand, pose(hand[:3, 3] + shift, exp(turn) @ hand[:3, :3]), float(seconds)).poses()[1:]
    held = place.carrier.held
    if held and held.name not in FITTINGS:
        hands = over_table(
            hands, transform(held.T_hand_object, held.points), held.stood_at[2] + held.points[:, 2].min()
        )
    solved = np.arange(len(hands))[::-5][::-1]
    if (path := plan_path(arm.kinematics, guidance.obstacles, arm.q, hands[solved], arm.state.width)) is None:
        raise GaveUp("that step would leave my reach or my joints' limits, or hit something")
    if held and held.name in FITTINGS:
        finished = move_fitting(arm, hands)
        guidance.hands.extend(REACH.rollout(guidance.hands[-1], arm.state.T_world_hand, float(seconds)).poses()[1:])
    elif finished := arm.follow(path, CONTROL_PERIOD * (solved + 1), FORCE, or_back=True):
        guidance.hands.extend(pose(hands[:, :3, 3] + guidance.hands[-1][:3, 3] - hand[:3, 3], hands[:, :3, :3]))
    if not finished:
        raise GaveUp("something stopped me")


def _point_at(view: Observation, mask: Mask, click: Sequence[float]) -> Array | None:
    pixels = np.argwhere(mask & view.valid)
    gaps = np.linalg.norm(pixels[:, ::-1] - click, axis=1)
    return view.points[*pixels[gaps.argmin()]] if gaps.min(initial=np.inf) <= NEAR_ENOUGH else None
