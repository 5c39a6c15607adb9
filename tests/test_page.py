"""The page, used in Chromium."""

import json
import re
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from assistant import Assistant
from assistant.bench.browser import running_page, say
from assistant.cli import main
from assistant.page.guard import Guard


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with running_page("--scene", "faucet", "--seed", "1", "--home", str(tmp_path_factory.mktemp("home"))) as served:
        yield served


@pytest.fixture
def page(served):
    page, _ = served
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#chat .message")).to_have_count(0, timeout=120_000)
    return page


def live_frame(page):
    return urllib.request.urlopen(f"{page.url}live.jpg").read()


def test_type_see_the_mask_and_read_the_outcome(page):
    before = live_frame(page)
    say(page, "turn on the faucet")
    page.get_by_text("I found the faucet").wait_for()
    expect(page.get_by_label("Request")).to_have_value("")
    page.get_by_text("The faucet is on, as measured by the simulator").wait_for()
    expect(page.get_by_text("Attempt 1:")).to_be_visible()
    page.wait_for_function("[...document.querySelectorAll('#chat img')].filter(i => i.naturalWidth > 0).length == 2")
    page.wait_for_function("document.querySelector('#live').naturalWidth > 0")
    assert live_frame(page) != before


def test_an_uploaded_goal_picture_turns_the_faucet_on(page, tmp_path):
    with Assistant("faucet", seed=1) as robot:
        robot.example_goals()["faucet on"].resize((800, 500)).save(goal := tmp_path / "goal.jpg", quality=70)
    expect(page.locator("#goals img")).to_have_count(1, timeout=60_000)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a goal picture").click()
    chooser.value.set_files(goal)
    page.get_by_text("What differs in the goal: the faucet").wait_for(timeout=120_000)
    page.get_by_text("The faucet is on, as measured by the simulator").wait_for(timeout=120_000)
    page.locator("#goals img").click()
    page.get_by_text("It is already so").wait_for(timeout=120_000)
    page.screenshot(path=tmp_path / "page.png")


def test_stop_halts_the_arm(page):
    page.get_by_role("button", name="Turn on the faucet", exact=True).click()
    page.locator("#status").get_by_text("Attempt 1").wait_for()
    page.keyboard.press("Escape")
    page.get_by_text("I was told to stop").wait_for()
    halted = live_frame(page)
    page.wait_for_timeout(500)
    assert live_frame(page) == halted


def test_typed_markup_stays_text(page):
    say(page, "<b id='injected'>hello</b> **there**")
    page.get_by_text("<b id='injected'>hello</b> **there**").wait_for(timeout=40_000)
    assert page.locator("#injected").count() == 0


def test_it_keeps_to_loopback(served):
    page, server = served
    sockets = psutil.Process(server.pid).net_connections()
    assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}
    fetched = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert {urlsplit(url).hostname for url in fetched} == {"127.0.0.1"}
    assert page.evaluate("window.gradio_config.analytics_enabled") is False


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("", {"Host": "elsewhere.example"}, "400"),
        ("config", {"Origin": "http://localhost:1"}, "403"),
        ("live.jpg", {"Sec-Fetch-Site": "cross-site"}, "403"),
        (f"gradio_api/file={__file__}", {}, "403"),
        ("gradio_api/file=http://localhost:1/", {}, "403"),
    ],
)
def test_it_refuses_other_hosts_origins_and_files(served, path, headers, status):
    with pytest.raises(urllib.error.HTTPError, match=status):
        urllib.request.urlopen(urllib.request.Request(served[0].url + path, headers=headers))


def test_beyond_loopback_it_needs_a_password(monkeypatch, capsys):
    monkeypatch.delenv("AFFORDANT_PASSWORD", raising=False)
    assert main(["--host", "0.0.0.0", "--no-browser"]) == 2 and "AFFORDANT_PASSWORD" in capsys.readouterr().err
    client = TestClient(Guard(PlainTextResponse("the page"), "sésame"))
    assert [client.get("/", auth=auth).status_code for auth in (None, ("me", "no"), ("me", "sésame"))] == [
        401,
        401,
        200,
    ]


def test_a_second_tab_cannot_drive_and_closing_the_first_stops_the_arm(page):
    other = page.context.browser.new_page()
    other.goto(page.url)
    say(other, "turn on the faucet, then turn it off")
    page.locator("#status").get_by_text("Attempt 1").wait_for()
    say(page, "open the drawer")
    page.get_by_text("The arm is busy").wait_for()
    other.close()
    page.get_by_text("I was told to stop").wait_for()
    expect(page.get_by_text("I did not go on to turn off")).to_be_visible()


def test_the_history_survives_a_reload_exports_and_can_be_deleted(page):
    say(page, "go home")
    page.get_by_text("The arm is at home").wait_for()
    page.reload()
    page.get_by_text("The arm is at home").wait_for()
    page.get_by_role("button", name="History").click()
    expect(page.get_by_label("Action", exact=True)).to_have_value(re.compile("rest: done"), timeout=30_000)
    page.get_by_role("button", name="Export as JSON").click()
    with page.expect_download() as download:
        page.locator("a[download^=action-]").click()
    assert json.loads(download.value.path().read_text())["request"] == "go home"
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete this conversation").click()
    expect(page.locator("#chat .message")).to_have_count(0, timeout=30_000)


def test_another_scene_can_be_picked(page):
    page.get_by_label("Scene", exact=True).click()
    page.get_by_role("option", name="kitchen", exact=True).click()
    page.get_by_role("button", name="Load the scene").click()
    expect(page.locator("#goals img")).to_have_count(3, timeout=60_000)
