import json
import subprocess
import sys

import pytest

from tests.worlds import COMMAND, tap_scene


def run(*args, cwd=None):
    return subprocess.run([COMMAND, *map(str, args)], capture_output=True, text=True, cwd=cwd, timeout=600)


def test_ask_works_beside_a_users_own_modules(tmp_path):
    for name in ("tools", "prompts", "numpy"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
    done = run("--scene", tap_scene(tmp_path), "ask", "turn on the faucet", "now turn it off", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [call["result"]["success"] for call in json.loads(done.stdout)["calls"]] == [True, True]
    assert "Attempt 1" in done.stderr


def test_a_failed_action_exits_with_1():
    done = run("ask", "turn", "on", "the", "toaster")
    assert done.returncode == 1 and "toaster" in done.stdout and "faucet" in done.stdout


@pytest.mark.parametrize("args", [["ask"], ["--seed", "x"], ["ask", "hi", "--scene", "garage"], ["--port", "99999"]])
def test_bad_input_exits_with_2_and_one_line(args):
    done = run(*args)
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1


def test_a_script_that_hides_our_package_is_named(tmp_path):
    (tmp_path / "tools.py").touch()
    done = subprocess.run([sys.executable, "-c", "import assistant"], capture_output=True, text=True, cwd=tmp_path)
    assert "tools.py hides" in done.stderr
