"""The ahead-of-time compiler."""

import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.models.support import program, read_folder, run, save, write_folder
from tests.zoo.answers import recorded

HERE = Path("tests/zoo")


def run_compiled(name, inputs, folder, code=0):
    given = write_folder([torch.from_numpy(array) for array in inputs], folder / "in")
    return run(HERE / f"{name}_aot_runner", f"--inputs={given}", f"--outputs={folder}/out", "--iters=1", code=code)


def test_the_runner_reads_columns_first_too(tmp_path):
    features, *rest = recorded("ranker", "in")
    given = write_folder([torch.from_numpy(array) for array in (features, *rest)], tmp_path / "in")
    np.save(given / "0.npy", np.asfortranarray(features))
    run(HERE / "ranker_aot_runner", f"--inputs={given}", f"--outputs={tmp_path}/out")
    np.testing.assert_allclose(read_folder(tmp_path / "out")[0], recorded("ranker", "out")[0], atol=1e-6)


def test_optimising_for_memory_shrinks_the_arena_and_the_weights(tmp_path):
    def compile_with(model, *flags, code=0):
        outputs = [f"--output_source={tmp_path}/net.cc", "--output_llvm=", "--output_model="]
        return run(program("WHITTLE"), "compile", HERE / model, *outputs, *flags, code=code)

    def sizes(*flags):
        report = compile_with("ranker.ptl", *flags).stdout
        return [int(size) for size in re.search(r"(\d+) bytes of weights, and (\d+) of arena", report).groups()]

    (weights, arena), (lean_weights, lean_arena) = sizes(), sizes("--optimize_for=memory")
    assert lean_weights < weights and lean_arena < arena
    assert (
        "leave out max_threads"
        in compile_with("keyword.ptl", "--optimize_for=memory", "--max_threads=2", code=1).stderr
    )
    assert "compile the original" in compile_with("mobilenet_v2_fast.ptl", "--optimize_for=memory", code=1).stderr


def test_the_runner_refuses_other_inputs(tmp_path):
    features, ids, offsets = recorded("ranker", "in")
    for inputs, message in [
        ([features, ids], "given 2 inputs, but takes 3"),
        ([features[:1], ids, offsets], "0.npy: it is float32 [1, 10], but the model was compiled for float32 [2, 10]"),
        ([features, ids.astype(np.int32), offsets], "1.npy: it is int32"),
        ([features, ids + 50, offsets], "embedding_bag"),
    ]:
        shutil.rmtree(tmp_path / "in", ignore_errors=True)
        assert message in run_compiled("ranker", inputs, tmp_path, code=1).stderr
        assert not (tmp_path / "out").exists()


def test_no_loader_or_interpreter_is_linked_and_chains_are_one_loop():
    symbols = run(program("NM"), "-C", HERE / "ranker_aot_runner").stdout
    assert "packed_convolution_float32" in symbols
    assert not re.search("interpreter::|loader::Load|ops::|sigmoid_float32", symbols)
    assert "// aten::sigmoid, whittle::affine.Scalar -> [2, 10]" in (HERE / "ranker_aot.cc").read_text()


def test_sizes_stand_side_by_side():
    text = run(os.path.abspath(HERE / "mobilenet_v2_aot_size.sh")).stdout
    rows = {
        row[0]: [int(n.replace(",", "")) for n in row[1:]]
        for row in re.findall(r"\n(\w+)[a-z ]* ([\d,]+) +([\d,]+)", text)
    }
    assert rows["compiled"][0] <= 48 * 1024 < rows["pruned"][0] < rows["full"][0]
    # The model file also has the bytecode, and constants for inputs without a batch.
    assert 0.95 * rows["pruned"][1] < rows["compiled"][1] <= rows["pruned"][1]


def compile_model(model, *flags, code=0):
    return run(program("WHITTLE"), "compile", model, *flags, code=code)


def test_the_defaults_are_beside_the_model_and_repeatable(tmp_path):
    model = Path(shutil.copy(HERE / "ranker.ptl", tmp_path / "my ranker.ptl"))
    flags = [f"--clang={Path(program('CLANG')).resolve()}", "--model_name=rank", "--model_version=7"]
    compile_model(model, *flags)
    files = {path.name.removeprefix("my ranker."): path.read_bytes() for path in tmp_path.iterdir()}
    assert sorted(files) == ["compiled.bin", "compiled.cc", "compiled.h", "compiled.ll", "ptl"]
    assert re.search(rb"define .*@rank_run\(", files["compiled.ll"])
    preamble = rb"whittle compiled model 1\nid (rank:7:forward:\w{16})\ninput0 float32 \[2, 10\]\n"
    model_id = re.match(preamble, files["compiled.bin"])[1]
    assert model_id in files["compiled.h"]

    flags += ["--output_llvm", ""]
    compile_model(model, *flags)
    assert (tmp_path / "my ranker.compiled.cc").read_bytes() == files["compiled.cc"]
    compile_model(model, *flags, "--input_dims=3,10;7;3", "--input_types=float32;int64;int64")
    assert model_id not in (tmp_path / "my ranker.compiled.h").read_bytes()


class Branches(torch.nn.Module):
    def forward(self, x):
        return x if bool(x.sum() > 0) else -x


class Selects(torch.nn.Module):
    def forward(self, x):
        return x.nonzero()


class Draws(torch.nn.Module):
    def forward(self, x):
        return x + torch.rand_like(x)


class Counts(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        return x * self.calls


class Scales(torch.nn.Module):
    def forward(self, x, factor: int):
        return x * factor


@pytest.mark.parametrize(
    ("module", "extra", "cause"),
    [
        (Branches, (), "through aten::Bool.Tensor"),
        (Selects, (), "through aten::nonzero"),
        (Draws, (), "aten::rand_like is random"),
        (Counts, (), "changes its attributes"),
        (Scales, (2,), "input 1 (factor)"),
    ],
)
def test_nothing_is_frozen_silently(module, extra, cause, tmp_path):
    message = compile_model(save(module(), tmp_path / "model.ptl", (torch.ones(3), *extra)), code=1).stderr
    assert cause in message and "use pruned_runtime" in message
    assert os.listdir(tmp_path) == ["model.ptl"]


def test_other_failures_name_their_remedy_and_write_nothing(tmp_path):
    outputs = [f"--output_source={tmp_path}/a.cc", f"--output_model={tmp_path}/a.bin"]
    assert "give input_dims" in compile_model(HERE / "counter.ptl", *outputs, code=1).stderr
    assert "--clang" in compile_model(HERE / "ranker.ptl", *outputs, "--clang=no such", code=1).stderr
    late = [f"--output_source={tmp_path}/a.cc", f"--output_model={tmp_path}/z/a.bin", "--output_llvm", ""]
    assert "cannot write" in compile_model(HERE / "ranker.ptl", *late, code=1).stderr
    assert os.listdir(tmp_path) == []


class Steps(torch.nn.Module):
    def forward(self, x, y):
        wide = x.double()
        return x * y - x, x * x - y * y > 0, wide * wide - wide / 3, -x * 0 * y


@pytest.mark.parametrize("compiler", ["g++", "clang"])
def test_a_loop_rounds_each_step_as_pytorch_does(compiler, tmp_path):
    inputs = (torch.arange(1000.0) / 10, torch.arange(1000.0) * 0.1)
    project = tmp_path / "steps"
    run(program("WHITTLE"), "export", save(Steps(), tmp_path / "steps.ptl", inputs), "--compiled", "-o", project)
    command = ["g++"] if compiler == "g++" else [program("CLANG"), "--no-default-config"]
    sources = ["steps.cc", "runtime/kernels/support/cpu.cc"]
    flags = ["-std=c++20", "-O2", "-ftree-vectorize", "-march=native", "-shared", "-fPIC", "-I.", "-osteps.so"]
    subprocess.run([*command, *flags, *sources], cwd=project, check=True)

    wanted = Steps()(*inputs)
    outputs = [torch.empty_like(tensor) for tensor in wanted]
    arena = torch.empty(1 << 16)
    pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (*inputs, *outputs, arena)]
    assert ctypes.CDLL(str(project / "steps.so")).steps_run(*pointers) == 0
    for got, want in zip(outputs, wanted, strict=True):
        assert got.numpy().tobytes() == want.numpy().tobytes()
