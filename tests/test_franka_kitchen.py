"""Someone else's world: the Franka Kitchen of gymnasium-robotics."""

from contextlib import closing

import mujoco
import numpy as np
import pytest

from assistant import Assistant
from assistant.bench.kitchen import clicks, run_chore
from tools.robot.panda import package_file
from tools.robot.sim.franka_kitchen import MODEL, package_qpos, package_tasks
from tools.robot.sim.referee import SimulatorReferee
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator


@pytest.fixture(scope="module")
def kitchen():
    with closing(Simulator(load_scene("franka_kitchen", 0))) as simulator:
        yield simulator


def test_any_state_of_our_world_is_the_same_state_of_the_packages(kitchen):
    ours, theirs = kitchen.model, mujoco.MjModel.from_xml_path(str(package_file(MODEL)))
    here, there, rng = mujoco.MjData(ours), mujoco.MjData(theirs), np.random.default_rng(0)
    here.qpos[9:] = [*rng.uniform(*ours.jnt_range[9:-1].T), 0.4, 0.1, 0.2, 0.5, 0.5, -0.5, 0.5]
    there.qpos = package_qpos(here.qpos)
    mujoco.mj_kinematics(ours, here)
    mujoco.mj_kinematics(theirs, there)
    base = there.body("panda0_link0")
    for name in ("0/microhandle_site", "0/hinge_site1", "0/hinge_site2", "0/light_site", "1/kettle_site"):
        from_base = (there.site(name[2:]).xpos - base.xpos) @ base.xmat.reshape(3, 3)
        np.testing.assert_allclose(here.site(name).xpos, from_base, atol=1e-6)
    assert all(task.distance(kitchen.world.start_qpos) > task.threshold for task in package_tasks().values())


def test_the_judge_tells_apart_the_fittings_and_places_of_one_room(kitchen):
    view, referee = kitchen.observe(), SimulatorReferee(kitchen)
    knob, kettle = (view.points[kitchen.true_mask(kitchen.model.body(name).id)] for name in ("0/knob 2", "1/"))
    assert referee.judge("burner", "turn_on", knob).joints == [kitchen.model.joint("0/knob_Joint_2").id]
    hob = view.cloud[np.linalg.norm(view.cloud - (0.75, 0.22, -0.18), axis=1) < 0.08]
    assert referee.judge("kettle", "place", kettle).progress() == 1
    assert referee.judge("kettle", "place", kettle, ("hob", hob)).progress() == 0


def test_clicked_fittings_are_worked_by_chat_and_never_taken_for_their_neighbours():
    with Assistant("franka_kitchen") as robot:
        simulator = robot.rig.robot
        pixels = clicks(simulator, 0)
        for name in ("light switch", "burner", "hinge cabinet"):
            assert robot.call("name_object", name=name, click=pixels[name]).result["success"]
        for task in ("light switch", "bottom burner", "hinge cabinet"):
            chore = run_chore(robot, simulator, task)
            assert chore.done and chore.claimed, chore.reply
        # The door beside it is shut, and now looks more like the one that was clicked.
        assert robot.call("look", object="hinge cabinet").result["state"] == "open"
