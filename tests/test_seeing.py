from dataclasses import replace

import numpy as np
import pytest

from tests.worlds import scene_file
from tools.motion.arm import Arm
from tools.perception.eyes import default_eyes
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator


def overlaps(scene, seed, names):
    """By name: the IoU of the mask with the truth, or None if it was not found."""
    simulator = Simulator(load_scene(scene, seed))
    view, found = Arm(simulator).observe(), {}
    for name in names:
        sighting = default_eyes(print).locate(view, name)
        truths = [np.zeros(view.depth.shape, bool)]
        for item in simulator.world.objects:
            if item.name == name:
                bodies = [item.body, *simulator.model.jnt_bodyid[item.joints][: name == "drawer"]]  # or just its front
                truths += map(simulator.true_mask, bodies)
        found[name] = sighting and max((t & sighting.mask).sum() / (t | sighting.mask).sum() for t in truths)
    simulator.close()
    return found


@pytest.mark.parametrize("seed", range(3))
def test_outlines_the_faucet_among_clutter(seed):
    assert overlaps("faucet", seed, ["faucet"])["faucet"] > 0.8


def test_finds_a_drawer_and_no_absent_faucet(tmp_path):
    path = scene_file(
        tmp_path, {"model": "drawer", "pos": [0.7, 0.1, 0], "fixed": True}, {"model": "jug", "pos": [0.5, -0.25, 0]}
    )
    found = overlaps(path, 0, ["drawer", "faucet"])
    assert found["drawer"] > 0.7 and found["faucet"] is None


def test_a_mask_that_spills_onto_the_far_background_is_trimmed():
    simulator = Simulator(load_scene("faucet", 0))
    view, eyes = Arm(simulator).observe(), default_eyes(print)
    simulator.close()
    found = eyes.locate(view, "faucet")
    far = view.valid & (np.linalg.norm(view.points - view.points[found.mask].mean(axis=0), axis=-1) > 0.6)
    spilled = found.mask.copy()
    spilled[tuple(np.argwhere(far)[:: far.sum() // 12].T)] = True
    assert spilled.sum() > found.mask.sum()
    assert np.array_equal(eyes.outline(view, replace(found, mask=spilled)).mask, found.mask)


def test_tells_touching_objects_apart(tmp_path):
    items = [
        {"model": name, "pos": [0.55, y, 0], "yaw_deg": -90, "fixed": True}
        for name, y in (("bottle", 0.05), ("mug", -0.01))
    ]
    found = overlaps(scene_file(tmp_path, *items), 0, ["bottle", "mug"])
    assert found["bottle"] > 0.7 and found["mug"] > 0.7
