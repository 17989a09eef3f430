"""The wheel installs with nothing but numpy, on the oldest Python that it supports."""

import json
import subprocess
from pathlib import Path

import pytest
import torch
from torch.jit.mobile import _load_for_lite_interpreter

from tests.models.support import program, run

SCRIPT = """
import sys, numpy, whittle
assert sys.version_info[:2] == (3, 10)
print(whittle.load(sys.argv[1])(numpy.ones((1, 1, 8, 8), "float32")).tolist())
assert "torch" not in sys.modules
"""


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The bin folder of a virtual environment with the wheel."""
    folder = tmp_path_factory.mktemp("virtual") / "some where"
    python = Path(program("OLDEST_PYTHON")).resolve()
    run(python, "-m", "venv", "--system-site-packages", "--without-pip", folder)
    run("env", "-i", folder / "bin/python", "-m", "pip", "install", "--no-index", "--no-cache-dir", program("WHEEL"))
    return folder / "bin"


@pytest.mark.parametrize("name", ["ARCHIVE", "WHEEL"])
def test_a_download_is_at_most_40_mb(name):
    assert Path(program(name)).stat().st_size <= 40_000_000


def test_the_package_gives_pytorchs_answer(scripts):
    printed = run("env", "-i", scripts / "python", "-c", SCRIPT, "app/digits.ptl").stdout
    expected = _load_for_lite_interpreter("app/digits.ptl")(torch.ones(1, 1, 8, 8))
    torch.testing.assert_close(torch.tensor(json.loads(printed)), expected)


def test_the_commands_start_and_keep_their_exit_codes(scripts):
    assert "float32[1, 10]" in run("env", "-i", scripts / "whittle", "run", "app/digits.ptl").stdout
    assert "missing.ptl" in run("env", "-i", scripts / "whittle", "run", "missing.ptl", code=1).stderr
    run("env", "-i", scripts / "whittle", "run", code=2)
    assert "--listen" in run("env", "-i", scripts / "whittle", "serve", "--help").stdout
    assert "--listen" in run("env", "-i", scripts / "whittle-server", "--help").stdout


def test_a_closed_pipe_ends_the_command_quietly(scripts):
    command = [scripts / "whittle", "size", "app/pruned_runtime_runner", "--format=json"]
    with subprocess.Popen(command, env={}, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
