"""The optimizer and the compiler need at most 2.5 times the weights, mapped files included."""

import functools
import os
import subprocess
import sys

import pytest
import torch
from torch import nn

from tests.optimizer.driver import OPTIMIZER

MIB = 1 << 20
WEIGHT_BYTES = int(os.environ["WEIGHT_MIB"]) * MIB
# At a small scale, the program itself is not negligible.
COUNTS_PROGRAM = WEIGHT_BYTES >= 512 * MIB
WIDTH = 1024

# A child's peak starts at its parent's, so a small process must start it.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def layers(shape, weight_bytes):
    rows = weight_bytes // 4 // WIDTH
    if shape == "one":  # The last panel of its packed form is not full.
        return [nn.Linear(WIDTH, rows - 1), nn.BatchNorm1d(rows - 1)]
    return [layer for _ in range(rows // WIDTH) for layer in (nn.Linear(WIDTH, WIDTH), nn.BatchNorm1d(WIDTH))]


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")

    @functools.cache
    def saved(shape, suffix, weight_bytes):
        torch.manual_seed(0)
        model, path = nn.Sequential(*layers(shape, weight_bytes)).eval(), folder / f"{shape}{weight_bytes}.{suffix}"
        if suffix == "pt2":
            torch.export.save(torch.export.export(model, (torch.ones(2, WIDTH),)), path)
        else:
            torch.jit.trace(model, torch.ones(2, WIDTH), check_trace=False)._save_for_lite_interpreter(str(path))
        return path

    yield saved
    for path in folder.iterdir():
        path.unlink()


def peak(job, model):
    output = model.with_name("output")
    if job == "compile":
        command = [os.environ["WHITTLE_COMPILER"], f"--output_source={output}.cc", "--output_llvm=", "--embed_weights"]
    else:
        command = [OPTIMIZER, f"--output={output}", *job.split()[1:]]
    command += [f"--model={model}", f"--input_dims=2,{WIDTH}"]
    return int(subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command]))


@pytest.mark.parametrize(
    "job", ["optimize", "optimize --portable", "optimize --weights=float16", "optimize --weights=int8", "compile"]
)
@pytest.mark.parametrize("suffix", ["ptl", "pt2"])
@pytest.mark.parametrize("shape", ["one", "many"])
def test_peak(save, shape, suffix, job):
    used = peak(job, save(shape, suffix, WEIGHT_BYTES))
    program = 0 if COUNTS_PROGRAM else peak(job, save("one", suffix, MIB // 4))
    print(f"{shape} {suffix} {job}: {used // MIB} MiB")
    assert used - program < 2.5 * WEIGHT_BYTES
