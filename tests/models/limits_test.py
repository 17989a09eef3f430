"""No command aborts or runs on in silence, and each that runs a model takes --max_steps and --max_memory."""

import os
import pty
import resource
import subprocess

import pytest
import torch
from torch import Tensor, nn

from tests.models.support import program, run, save

WHITTLE = program("WHITTLE")
ONE = torch.ones(1)
COMMANDS = ["run", "trace", "check", "bench", "optimize", "compile", "export", "export --compiled"]


class Expands(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return (x + 1).expand([1000000, 1000000])


class Endless(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        count = x.size(0)
        while count > 0:
            count = count % 7 + 1
        return x + count


class Allocates(nn.Module):
    def __init__(self, count):
        super().__init__()
        self.count = count

    def forward(self, x: Tensor) -> Tensor:
        return x.repeat(self.count)


class Foldable(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x + torch.ones(1000000).sum()


class SharesLists(nn.Module):
    def forward(self, x: Tensor) -> list[list[list[int]]]:
        return [[[x.size(0)] * 500] * 500] * 500


def command_line(command, model):
    folder = model.parent
    (folder / "ops.yaml").write_text("include_all_operators: true")
    flags = {
        "check": [f"--selected_ops={folder}/ops.yaml"],
        "bench": ["--iters=1", "--warmup_iters=0"],
        "optimize": ["-o", folder / "out"],
        "compile": ["--output_llvm", ""],
        "export": ["-o", folder / "out"],
    }
    return [WHITTLE, *command.split(), model, *flags.get(command.split()[0], [])]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_huge_expanded_result(tmp_path, command):
    line = command_line(command, save(Expands(), tmp_path / "model.ptl", (ONE,)))
    if command in ("bench", "compile", "export --compiled"):  # Their results are dense.
        assert "--max_memory" in run(*line, code=1).stderr
    else:
        expected = {"run": "float32[1000000, 1000000] {2, 2,", "optimize": "verified on 3 runs"}
        assert expected.get(command, "") in run(*line).stdout


def test_a_huge_result_is_not_written(tmp_path):
    model = save(Expands(), tmp_path / "model.ptl", (ONE,))
    assert "--max_memory" in run(WHITTLE, "run", model, f"--outputs={tmp_path}/out", code=1).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["run", "optimize"])
def test_a_result_that_shares_its_lists(tmp_path, command):
    line = command_line(command, save(SharesLists(), tmp_path / "model.ptl", (ONE,)))
    assert "number over" in run(*line, code=1).stderr
    assert "--max_steps" in run(*line, "--max_steps=100000", code=1).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_the_limits_errors_name_their_flags(tmp_path, command):
    line = command_line(command, save(Endless(), tmp_path / "endless.ptl", (ONE,)))
    message = run(*line, "--max_steps=1000", code=1).stderr
    assert "1000 instructions; if it is sound, raise --max_steps" in message and "dtypes" not in message
    line = command_line(command, save(Allocates(2**18), tmp_path / "large.ptl", (ONE,)))
    assert "524288 bytes; if it is sound, raise --max_memory" in run(*line, "--max_memory=512KiB", code=1).stderr
    assert not (tmp_path / "out").exists()
    run(*line, "--max_memory=8MiB", "--max_steps=1000")


def test_sizes(tmp_path):
    model = save(Allocates(2**40), tmp_path / "model.ptl", (ONE,))
    for size, count in {"65536": 65536, "1.5 GiB": 3 * 2**29, "2MB": 2_000_000, "2m": 2**21}.items():
        assert f" {count} bytes" in run(WHITTLE, "run", model, f"--max_memory={size}", code=1).stderr
    for flag in ["--max_memory=lots", "--max_memory=0", "--max_memory=-1", "--max_steps=0", "--max_steps=x"]:
        assert flag.partition("=")[0] in run(WHITTLE, "run", model, flag, code=2).stderr


def test_folding_keeps_to_the_limit(tmp_path):
    line = [*command_line("optimize", save(Foldable(), tmp_path / "model.ptl")), "--print_graph"]
    assert "aten::ones(" in run(*line, "--max_memory=1MiB").stdout


def capped(line, limit, size):
    def cap():
        resource.setrlimit(limit, (size, size))

    return subprocess.run([str(word) for word in line], capture_output=True, text=True, preexec_fn=cap)


@pytest.mark.parametrize("command", ["inspect", *COMMANDS])
def test_a_cap_on_memory(tmp_path, command):
    line = command_line(command, save(Allocates(2**26), tmp_path / "model.ptl", (ONE,)))
    for mebibytes in (400, 700):
        done = capped(line, resource.RLIMIT_AS, mebibytes << 20)
        assert done.returncode == 0 or (done.returncode == 1 and "memory" in done.stderr), done.stderr


def test_a_cap_on_the_size_of_files(tmp_path):
    line = command_line("optimize", save(Allocates(2), tmp_path / "model.ptl", (ONE,)))
    done = capped(line, resource.RLIMIT_FSIZE, 100)
    assert done.returncode == 1 and "cannot write" in done.stderr and not list(tmp_path.glob("out*"))


def test_a_long_run_says_so(tmp_path):
    model = save(Endless(), tmp_path / "model.ptl", (ONE,))
    terminal, its_end = pty.openpty()
    line = [WHITTLE, "run", model, f"--max_steps={2**62}"]
    with (
        subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as piped,
        subprocess.Popen(line, stderr=its_end) as shown,
    ):
        try:
            status_line = os.read(terminal, 1000)
            shown.kill()
            notice = piped.stderr.readline()
        finally:
            piped.kill(), shown.kill()
    assert status_line.startswith(b"\r[") and b"running forward" in status_line
    assert f"still running forward of {model}" in notice and "--max_steps" in notice
