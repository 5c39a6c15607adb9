"""Runs the manual's commands and examples as they are written. The slow ones are for `make manual`."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from assistant.bench.stand_in import calls, says, stand_in
from assistant.cli import _parser as parser
from tests.manual import PAGES, ROOT, blocks, commands, write_readers_files
from tests.test_franka import AHEAD, Server
from tests.worlds import SHARED, cell_file, tap_scene
from tools.real.cell_file import CellFile

OTHERS = ("make ", "pip ", "llama-server ", "ray ")  # CI itself runs the first two
ENDLESS = re.compile(r"affordant( --|$| bench| practise)|scripts\.|--faucets")  # a server, or minutes of work
WATCHED = 25  # s of such a command, before Ctrl-C


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings], page.name


def test_every_block_is_of_a_kind_that_is_run_or_is_a_synopsis():
    assert {kind for page in PAGES for kind in re.findall(r"\n\n```(\w*)\n", page.read_text())} <= {
        *("sh", "python", "toml", "json"),
        "text",
    }


def test_the_cell_files_can_be_read(tmp_path):
    examples = dict(blocks("toml"))
    cameras = examples["real_arm.md"][examples["real_arm.md"].index("[camera") :]
    for text in (examples["real_arm.md"], examples["other_arms.md"] + cameras):
        (tmp_path / "cell.toml").write_text(text)
        assert CellFile(tmp_path / "cell.toml").arm.address in text


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    write_readers_files(folder := tmp_path_factory.mktemp("reader") / "work")
    return folder.parent


@pytest.fixture
def run(readers_files, tmp_path):
    """Runs a command among a reader's files. The arm is franky-sim and the chat model a stand-in, both on loopback."""
    work = Path(shutil.copytree(readers_files, tmp_path / "reader", symlinks=True), "work")

    def run(line, code=""):
        (work / "test_example.py").write_text(code)
        assignments = dict(re.findall(r"^([A-Z_]+)=(\S+) ", line))
        with stand_in() as model, ExitStack() as servers:
            model.script = [calls({"object": "faucet", "action": "turn_on"}), says("Done.")]
            if "cell.toml" in line + code:
                cell_file(work, tap_scene(work), servers.enter_context(closing(Server(AHEAD))).address)
            environment = os.environ | {
                "PATH": str(Path(sys.executable).parent),  # so that no viewer opens
                "BROWSER": shutil.which("true"),
                "PYTHONPATH": os.pathsep.join(map(str, (ROOT, work.parent))),
                "OPENAI_BASE_URL": model.url,
                "OPENAI_API_KEY": "unused",
            }
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            words = shlex.split(line)[len(assignments) :]
            with subprocess.Popen(words, cwd=work, env=environment | assignments, text=True, **pipes) as process:
                with suppress(subprocess.TimeoutExpired):
                    process.communicate("no\n" * 5 * bool(code), timeout=WATCHED if ENDLESS.search(line) else 600)
                if interrupted := process.poll() is None:
                    process.send_signal(signal.SIGINT)
                output = process.communicate(timeout=120)[0]
        if interrupted:
            assert ENDLESS.search(line), output
        else:  # with nobody at the keyboard, what needs a person fails, and says so
            assert process.returncode == int(bool(re.search("(calibrate|teach wave) --robot", line))), output
            assert "Traceback" not in output
        return output

    return run


@pytest.mark.manual
@pytest.mark.parametrize("line", [line for line in commands() if not line.startswith(OTHERS)])
def test_a_command(run, line):
    if re.search(r"\.\./shared|photo\.heic", line) and not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    if "benchmarks.dmp" in line:
        pytest.importorskip("movement_primitives")
    if "--cluster" in line:  # it names a reader's machines; test_scale.py joins a cluster on loopback
        assert parser().parse_args(shlex.split(line)[1:]).cluster
    else:
        assert "affordant: " not in run(line)


@pytest.mark.manual
@pytest.mark.parametrize("code", [pytest.param(code, id=page) for page, code in blocks("python")])
def test_a_program(run, code):
    assert "Error" not in run(f"python {'-m pytest ' * ('pytest' in code)}test_example.py", code)


@pytest.mark.manual
def test_the_configuration_of_an_mcp_client(run):
    server = json.loads(dict(blocks("json"))["mcp.md"])["mcpServers"]["affordant"]
    assert not run(shlex.join([Path(server["command"]).name, *server["args"]]))
