import csv
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from assistant.bench.export import export
from assistant.bench.figures import share
from assistant.runner import local
from assistant.runner import runner as runners
from assistant.runner.assignment import Assignment, carry_out
from assistant.runner.fingerprints import ROOT, scene_digest
from assistant.runner.parcel import Parcel
from assistant.runner.runner import Finished, Runner, in_parallel, running
from tests.chores import Chore, draw, ended, starts, until
from tests.worlds import TAP, scene_file, tap_scene
from tools.errors import BadInput, SetupError

INTERRUPTED = """
import sys
from pathlib import Path
from assistant.runner.runner import in_parallel, running
from tests.chores import Chore, draw
with running(Path(sys.argv[1], "journal"), workers=1):
    in_parallel(draw, [Chore(seed, sys.argv[1], "hangs" * (seed == 2)) for seed in range(4)], "chores")
"""


def test_a_dead_workers_task_runs_again_and_no_other_does(tmp_path):
    chores = [Chore(seed, str(tmp_path), "dies" * (seed == 3)) for seed in range(6)]
    with running(tmp_path / "journal", workers=2):
        results = in_parallel(draw, chores, "chores")
    assert [len(starts(tmp_path, seed)) for seed in range(6)] == [1, 1, 1, 2, 1, 1]
    assert all(ended(pid) for seed in range(6) for pid, _ in starts(tmp_path, seed))
    assert results == list(map(draw, chores)) and not (tmp_path / "journal").exists()


def test_a_task_that_kills_every_worker_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"3 workers died.*seed=7"):
        in_parallel(draw, [Chore(7, str(tmp_path), "always dies")], "chores")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_worker_and_resumes(tmp_path, how):
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED, tmp_path], cwd=ROOT, stderr=subprocess.DEVNULL) as run:
        try:
            until(lambda: starts(tmp_path, 2))
            with pytest.raises(BadInput, match="Another run"), running(tmp_path / "journal"):
                pass
        finally:
            run.send_signal(how)
    until(lambda: ended(starts(tmp_path, 2)[0][0]))
    os.truncate(tmp_path / "journal", (tmp_path / "journal").stat().st_size - 9)  # tears the second trial's line
    chores = [Chore(seed, str(tmp_path), "hangs" * (seed == 2)) for seed in range(4)]
    with running(tmp_path / "journal", workers=1):
        results = in_parallel(draw, chores, "chores")
    assert [len(starts(tmp_path, seed)) for seed in range(4)] == [1, 2, 2, 1]
    assert results == list(map(draw, chores))


def test_a_scene_resumes_by_its_contents_and_only_with_the_same_code(tmp_path, monkeypatch):
    def interrupted(folder, **changes):
        """How often the first chore has run so far."""
        (tmp_path / folder).mkdir()
        chore = Chore(0, str(tmp_path), scene=str(tap_scene(tmp_path / folder, **changes)))
        with pytest.raises(KeyboardInterrupt), running(tmp_path / "journal"):
            assert in_parallel(draw, [chore], "chores")[0].chore == chore
            raise KeyboardInterrupt
        return len(starts(tmp_path, 0))

    assert [interrupted("a"), interrupted("b"), interrupted("c", joint='frictionloss="0.4"')] == [1, 1, 2]
    monkeypatch.setattr("assistant.runner.fingerprints.code_version", lambda: "edited")
    assert interrupted("d") == 3
    with running(tmp_path / "journal"):  # another run that ends well leaves these trials in the journal
        pass
    assert interrupted("e") == 3


def test_a_mesh_that_a_model_refers_to_is_part_of_the_scene(tmp_path):
    body = '<worldbody><body><geom type="mesh" mesh="m"/></body></worldbody>'
    model, digests = f'<mujoco><asset><mesh file="m.obj"/></asset>{body}</mujoco>', []
    scene = scene_file(tmp_path, {"model": "part.xml", "pos": [0.5, 0, 0]}, part=model)
    for top in (0.1, 0.1, 0.2):
        (tmp_path / "m.obj").write_text(f"v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 {top}\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4")
        digests.append(scene_digest(str(scene)))
    assert digests[0] == digests[1] != digests[2]


def test_a_scene_travels_to_a_node_that_lacks_it_but_other_code_is_refused(tmp_path):
    (folder := tmp_path / "here").mkdir()
    parcel = Parcel.of(str(tap_scene(folder)))
    shutil.rmtree(folder)
    assignment = Assignment(draw, Chore(0, str(tmp_path), scene="token"), {"token": parcel}, runners.code_version())
    result = carry_out(assignment).result
    assert (result["geoms"], result["chore"]["scene"]) == (TAP.count("<geom"), "token")
    assert "another version" in str(carry_out(replace(assignment, code_version="older")).error)


def test_a_trials_bad_input_reaches_the_caller(tmp_path):
    with pytest.raises(BadInput, match="Unknown chore 0"):
        in_parallel(draw, [Chore(0, str(tmp_path), "refuses")], "chores")


@pytest.mark.parametrize("options", [{"workers": 0}, {"cluster": "local"}, {"cluster": ""}, {"cluster": "a:port"}])
def test_bad_options_are_refused(options):
    with pytest.raises(BadInput):
        Runner(**options)


def test_workers_keep_within_the_cores_and_the_memory_of_a_container(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "CGROUP", tmp_path)
    monkeypatch.setattr(local, "WORKER_MEMORY", 1000)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    counts = []
    for file, limit in (("cpu.max", "max 100000"), ("cpu.max", "450000 100000"), ("memory.max", "4000")):
        (tmp_path / file).write_text(limit)
        counts.append(local.usable_workers())
    assert counts == [8, 5, 3]


def test_exports_keep_text_as_text_and_every_suite_in_the_report(tmp_path):
    results = [
        {"run": {"success": True, "gain": -0.5}, "reason": "=1+1"},
        {"run": {"success": False}, "reason": "a,\n"},
    ]
    finished = [Finished("$\\x$", {"scene": "@tap.toml"}, results)]
    export("one", [share("<script>alert(1)</script>", [True, False], 0.9)], finished, tmp_path, time.time())
    export("two", [], [], tmp_path, time.time())
    with (tmp_path / "one.csv").open(newline="") as file:
        rows = [(row["scene"], row["success"], row["gain"], row["reason"]) for row in csv.DictReader(file)]
    assert rows == [("'@tap.toml", "True", "-0.5", "'=1+1"), ("'@tap.toml", "False", "", "a,\n")]
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page and "&lt;script" in page and "0.9: missed" in page
    assert page.count('src="data:image/png') == page.count("src=") == 2 and page.count("<h1>") == 2
