"""Compact files on the full runtime and on pruned ones, whole and damaged."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.compact.models import INPUT, MODELS
from tests.models.support import assert_same, leaves, program, run, run_runner, save

WHITTLE, FULL = program("WHITTLE"), program("FULL_RUNNER")
HERE = Path("tests/compact")
PLAIN, EVERY = HERE / "plain_runner", HERE / "every_runner"
VERSION_AT, SIZE_AT, HEADER_SIZE = 8, 24, 48


def sample(name):
    return HERE / "samples" / f"{name}.wtl"


def expected(name):
    with torch.no_grad():
        return leaves(torch.jit.script(MODELS[name][0]().eval())(INPUT.clone()))


def compact(source, folder, *flags):
    run(WHITTLE, "optimize", source, "-o", folder / "model.wtl", "--format=compact", *flags)
    return folder / "model.wtl"


def refusal(runner, contents, folder):
    (folder / "damaged.wtl").write_bytes(contents)
    return run_runner(runner, folder / "damaged.wtl", [INPUT], code=1)


@pytest.mark.parametrize("runner", [FULL, EVERY])
@pytest.mark.parametrize("name", MODELS)
def test_files_of_version_1_give_pytorchs_answers(name, runner):
    assert_same(run_runner(runner, sample(name), [INPUT]), expected(name))


@pytest.mark.parametrize("name", MODELS)
def test_new_files_give_pytorchs_answers(name, tmp_path):
    make, flags = MODELS[name]
    model = compact(save(make(), tmp_path / "model.ptl"), tmp_path, "--input_dims=2,3", *flags)
    assert_same(run_runner(FULL, model, [INPUT]), expected(name))


@pytest.mark.parametrize("form", ["ptl", "compact"])
@pytest.mark.parametrize("name", MODELS)
def test_a_compact_file_can_be_optimised_again(name, form, tmp_path):
    run(WHITTLE, "optimize", sample(name), "-o", tmp_path / "again", f"--format={form}")
    assert_same(run_runner(FULL, tmp_path / "again", [INPUT]), expected(name))
    assert b"extra/labels.txt" in (tmp_path / "again").read_bytes()


@pytest.mark.parametrize("weights", ["float16", "int8"])
def test_narrow_weights_answer_as_in_a_lite_file(weights, tmp_path):
    torch.manual_seed(0)
    x = torch.randn(2, 64)
    source = save(torch.nn.Linear(64, 64), tmp_path / "model.ptl", (x,))
    run(WHITTLE, "optimize", source, "-o", tmp_path / "narrow.ptl", f"--weights={weights}")
    model = compact(source, tmp_path, f"--weights={weights}")
    assert model.stat().st_size < 64 * 64 * 3
    assert_same(run_runner(FULL, model, [x]), run_runner(FULL, tmp_path / "narrow.ptl", [x]))


def test_weights_are_aligned(tmp_path):
    class Shifts(torch.nn.Module):
        def forward(self, x):
            return x + self.first, x * self.second

    model = Shifts()
    model.first, model.second = torch.tensor([1.5, 2.5, 3.5]), torch.tensor([4.5, 5.5, 6.5])
    contents = compact(save(model, tmp_path / "model.ptl", (INPUT,)), tmp_path).read_bytes()
    assert [contents.index(weight.numpy().tobytes()) % 64 for weight in (model.first, model.second)] == [0, 0]


def test_the_tools_know_its_inputs():
    assert "compact file" in run(WHITTLE, "inspect", sample("layers")).stdout
    assert "whittle::packed_linear" in run(WHITTLE, "trace", sample("layers")).stdout
    assert "fastest" in run(WHITTLE, "bench", sample("layers"), "--iters=1").stdout


def test_a_plain_runtime_runs_its_model_and_has_no_other_loader():
    assert_same(run_runner(PLAIN, sample("simple"), [INPUT]), expected("simple"))
    symbols = run(program("NM"), "--demangle", PLAIN).stdout
    assert "LoadCompact" in symbols
    assert [name for name in ("Zip", "Unpickle", "LoadLite", "MemoryPlanner::Pack", "Replay") if name in symbols] == []


@pytest.mark.parametrize("name, feature", [("containers", "types"), ("objects", "state"), ("rotation", "objects")])
def test_a_lacking_feature_is_named(name, feature):
    assert f"lacks the build feature {feature}" in run_runner(PLAIN, sample(name), [INPUT], code=1)
    assert (
        f"build feature {feature}"
        in run(WHITTLE, "check", sample(name), f"--selected_ops={HERE}/plain_ops.yaml", code=1).stdout
    )


def test_each_kind_of_runtime_names_the_other_kind_of_file():
    assert "reads only compact files" in run_runner(PLAIN, "app/simple.ptl", [INPUT], code=1)
    assert "compact" in run_runner("app/pruned_runtime_runner", sample("simple"), [INPUT], code=1)


def test_a_file_that_is_cut_off_or_longer_is_refused(tmp_path):
    contents = sample("simple").read_bytes()
    for damaged in (contents[:9], contents[:HEADER_SIZE], contents[:-8], contents + bytes(8)):
        assert "cut off or has changed" in refusal(PLAIN, damaged, tmp_path)


def test_a_newer_version_is_refused(tmp_path):
    contents = bytearray(sample("simple").read_bytes())
    struct.pack_into("<I", contents, VERSION_AT, 2)
    assert "version 2 needs a newer Whittle" in refusal(PLAIN, contents, tmp_path)


def test_the_checksum_covers_every_word(tmp_path):
    contents = sample("layers").read_bytes()
    for position in range(SIZE_AT, len(contents), 8):
        damaged = bytearray(contents)
        damaged[position + position // 8 % 8] ^= 0x80
        assert "has changed" in refusal(EVERY, damaged, tmp_path)


def test_a_damaged_program_is_refused_or_runs(tmp_path):
    """The fuzzer goes further. This holds for the runtime that has the fewest features."""
    contents = sample("simple").read_bytes()
    program_at, attachments_at = struct.unpack_from("<qq", contents, SIZE_AT + 8)
    np.save(tmp_path / "0.npy", INPUT.numpy())
    codes = set()
    for position in range(program_at, attachments_at):
        for value in (0, 6, 0xFF):
            (tmp_path / "damaged").write_bytes(contents[:position] + bytes([value]) + contents[position + 1 :])
            flags = [f"--model={tmp_path}/damaged", f"--inputs={tmp_path}", f"--outputs={tmp_path}/out"]
            codes.add(subprocess.run([PLAIN, *flags], capture_output=True).returncode)
    assert codes == {0, 1}


@pytest.mark.parametrize(
    "flags, cause",
    [(["--format=compact", "--portable"], "PyTorch cannot read"), (["--checksum"], "only a compact file")],
)
def test_flags_that_conflict_are_refused(flags, cause, tmp_path):
    assert cause in run(WHITTLE, "optimize", "app/simple.ptl", "-o", tmp_path / "out", *flags, code=1).stderr
    assert not (tmp_path / "out").exists()
