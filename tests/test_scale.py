import csv
import json
import subprocess
import sys
from contextlib import closing
from functools import partial

import psutil
import pytest

from assistant import Assistant, Attempted, shared_strokes
from assistant.cli import main
from assistant.practice_trials import PracticeTrial, practise_once
from assistant.runner.fingerprints import ROOT
from assistant.runner.runner import Runner
from assistant.runner.values import plain
from tests.chores import Chore, draw, ended, starts, until
from tests.ray_cluster import two_nodes
from tests.worlds import COMMAND, tap_scene
from tools.affordance.memory import Memory

CHORES = """
import json, sys
from pathlib import Path
from assistant.runner.runner import in_parallel, running
from assistant.runner.values import plain
from tests.chores import Chore, draw
chores = [Chore(seed, sys.argv[1], {0: "hangs", 3: "dies"}.get(seed, "")) for seed in range(6)]
with running(Path(sys.argv[1], "journal"), workers=2, cluster=sys.argv[2]):
    print(json.dumps(plain(in_parallel(draw, chores, "chores"))))
"""


@pytest.fixture(scope="module")
def cluster():
    if sys.platform != "linux":
        pytest.skip("Ray has clusters on Linux only")
    with two_nodes() as started:
        yield started


def test_practice_on_a_cluster_equals_a_serial_run_and_ends_in_the_memory(tmp_path, cluster):
    (address, environment), scene, home = cluster, str(tap_scene(tmp_path)), tmp_path / "home"
    for name in ("tools", "numpy"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
    options = ["--scene", "scene.toml", "--vary", "--trials", "2", "--home", home, "--cluster", address, "--json"]
    command = [COMMAND, "practise", "faucet", "turn_on", *options]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    with closing(Runner(workers=1)) as runner:
        trials = [PracticeTrial(scene, seed, "faucet", "turn_on", varied=True) for seed in range(2)]
        serial = runner.map(partial(practise_once, {}), trials, "serial")
    with (tmp_path / "practice-results" / "practise.csv").open(newline="") as file:
        for row, each in zip(csv.DictReader(file), serial, strict=True):
            assert {key: row[key] for key in each.outcome} == {key: str(value) for key, value in each.outcome.items()}
    memory = Memory(home)
    memory.merge(memory.export())  # as after a kill between the merge and the end of the run
    remembered = [attempt[1:] for attempt in memory.export()]  # without the time of day
    assert remembered == [attempt[1:] for each in serial for attempt in each.learned]
    assert json.loads(done.stdout)["remembered"] == len(remembered) >= 2


def test_a_cluster_uses_both_nodes_and_outlives_a_worker_and_its_caller(tmp_path, cluster):
    command, environment = [sys.executable, "-uc", CHORES, tmp_path, cluster[0]], cluster[1]
    with subprocess.Popen(command, env=environment, cwd=ROOT, stdout=subprocess.PIPE) as run:
        try:
            until(lambda: run.poll() is not None or (starts(tmp_path, 0) and _entries(tmp_path / "journal") == 5))
        finally:
            run.kill()
        assert not run.stdout.read()
    until(lambda: ended(starts(tmp_path, 0)[0][0]))
    assert len({node for seed in range(6) for _, node in starts(tmp_path, seed)}) == 2
    resumed = subprocess.run(command, env=environment, cwd=ROOT, stdout=subprocess.PIPE, timeout=600, check=True)
    assert [len(starts(tmp_path, seed)) for seed in range(6)] == [2, 1, 1, 2, 1, 1]
    expected = [plain(draw(Chore(seed, str(tmp_path)))) for seed in range(6)]
    assert [each["draws"] for each in json.loads(resumed.stdout)] == [each["draws"] for each in expected]


def _entries(path):
    return path.read_text().count('"key"') if path.exists() else 0


def test_the_tools_strokes_end_the_same_on_helpers(tmp_path, monkeypatch):
    answers, read = [], shared_strokes.as_returned_by
    monkeypatch.setattr(shared_strokes, "as_returned_by", lambda *args: answers.append(args) or read(*args))

    def practised(workers):
        def hear(event):
            if isinstance(event, Attempted):
                attempts.append(event)
                until(lambda: answers or workers == 1)  # lest it all be over before the helper has started

        attempts = []
        monkeypatch.setenv("AFFORDANT_WORKERS", str(workers))
        with Assistant(tap_scene(tmp_path), on_event=hear) as robot:
            return robot.call("practise", object="faucet", iterations=2).result, attempts

    before = set(psutil.Process().children())
    assert practised(1) == practised(2) and answers
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize("option", [["--trials", "0"], ["--workers", "0"], ["--vary"], ["--cluster", "local"]])
def test_bad_options_exit_with_2_and_one_line(option, tmp_path, capsys):
    assert main(["practise", "faucet", "turn_on", "--scene", "faucet", "--out", str(tmp_path), *option]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
