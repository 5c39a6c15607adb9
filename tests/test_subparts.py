"""The search for a demonstrated subpart, with no robot."""

import numpy as np

from tools.affordance.lips import find_lips
from tools.affordance.pinches import find_pinches
from tools.affordance.subparts import SubpartSearch
from tools.geometry.cloud import downsample
from tools.geometry.pose import UP, exp
from tools.skills.shown import shown


def mug(yaw):
    """Unlike the shown jug in size. Its handle points along `yaw`."""
    around, along = np.mgrid[0 : 2 * np.pi : 0.03, 0:1:0.01].reshape(2, -1)
    wall, bend = np.c_[0.04 * np.cos(around), 0.04 * np.sin(around), 0.095 * along], np.pi * (along - 0.5)
    loop = 0.03 + 0.005 * np.cos(around)
    handle = np.c_[0.04 + loop * np.cos(bend), 0.005 * np.sin(around), 0.05 + loop * np.sin(bend)]
    return downsample(np.r_[wall, handle], 0.003) @ exp(UP * yaw).T


def search(action, points, proposals, keep=lambda experience: None):
    learner = SubpartSearch(shown(action).subpart, np.random.default_rng(0), lambda *_: [], keep)
    learner.see(points, proposals)
    return learner


def test_as_published_it_finds_the_handle_and_the_approach():
    T = search("pick_up", mug(2.0), None).ask()
    toward_handle = exp(UP * 2.0)[:, 0]
    assert T[:3, 3] @ toward_handle > 0.05 and T[:3, 2] @ toward_handle < -0.5


def test_it_pours_over_the_rim_and_not_over_the_handle():
    points = mug(1.0)
    T = search("pour", points, find_lips(points)).ask()
    assert T[2, 3] > 0.09 and T[2, 2] > 0.95 and T[:3, 0] @ exp(UP)[:, 0] < 0


def test_failures_move_it_to_another_kind_of_part_and_without_learning_they_dont():
    points, chosen = mug(0.0), {}
    for learns in (True, False):
        learner = search("pick_up", points, find_pinches(points), (lambda experience: None) if learns else None)
        for _ in range(3):
            learner.reconsider()
            chosen[learns] = learner.ask()
            learner.tell(chosen[learns], bool(chosen[learns][0, 3] < 0.045))
    assert chosen[True][0, 3] < 0.045 < chosen[False][0, 3]
