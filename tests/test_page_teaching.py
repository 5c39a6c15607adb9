"""Teaching, in Chromium."""

import numpy as np
from playwright.sync_api import expect

from assistant import Assistant
from assistant.bench.browser import running_page
from tests.test_teaching import stroke
from tests.worlds import qpos, scene_file
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator


def left_of_rim(scene, seed):
    """As a share of the picture's width and height."""
    simulator = Simulator(load_scene(scene, seed))
    view, mask = simulator.observe(), simulator.true_mask(simulator.world.objects[0].body)
    simulator.close()
    rim = view.points[mask][view.points[mask][:, 2] > view.points[mask][:, 2].max() - 0.004]
    return view.project(rim[[rim[:, 1].argmax()]])[0][0] / view.depth.shape[::-1]


def test_tipping_one_mug_over_by_its_rim_carries_over_to_another(tmp_path):
    scene, home = scene_file(tmp_path, {"model": "mug", "pos": [0.5, 0.05, 0]}), tmp_path / "home"
    with running_page("--scene", str(scene), "--seed", "1", "--home", str(home)) as (page, _):
        page.set_default_timeout(120_000)
        page.get_by_text("Teach an action or a name").click()
        page.get_by_label("Name of the action").fill("tip over")
        page.wait_for_function("document.querySelector('#part img')?.naturalWidth > 0")
        picture = page.locator("#part img")
        width, height = (picture.bounding_box()[side] for side in ("width", "height"))
        shown = np.array([1280, 800]) * min(width / 1280, height / 800)
        x, y = ((width, height) - shown) / 2 + left_of_rim(scene, 1) * shown
        unmarked = picture.get_attribute("src")
        picture.click(position={"x": x, "y": y})
        expect(picture).not_to_have_attribute("src", unmarked, timeout=60_000)
        page.get_by_role("button", name="Take hold there").click()
        page.get_by_text("I am holding the mug").wait_for()
        for step in ("Up", *["Tip right"] * 5, "Down", "Down"):
            page.get_by_role("button", name=step, exact=True).click()
            page.locator("#status").get_by_text("Working").wait_for()
            page.locator("#status").get_by_text("Ready").wait_for()
        page.get_by_role("button", name="Save the action").click()
        page.get_by_text('I have learned "tip over", a motion of that part of a mug').wait_for()
        expect(page.locator("#live")).to_be_in_viewport()

        page.get_by_role("button", name="Clear the click").click()
        page.get_by_label("Name of the action").fill("nod")
        page.locator("input[type=file]").last.set_input_files(stroke(tmp_path, (0.05, 0, 0)))
        page.get_by_text("stroke").wait_for()
        page.get_by_role("button", name="Save the action").click()
        page.get_by_text('I have learned "nod", a gesture').wait_for()

    other = scene_file(tmp_path, {"model": "mug", "pos": [0.55, -0.05, 0], "yaw_deg": 160})
    with Assistant(other, seed=2, home=home) as robot:
        assert robot.chat("tip the mug over").calls[0].result["needs_verdict"]
        _, x, y, _ = qpos(robot)[12:16]
        assert 1 - 2 * (x * x + y * y) < 0.3  # the height of its own up axis
        assert "worked" in robot.chat("yes").text
