"""Runs the optimizer, and runs models on Whittle and on PyTorch for comparison.

A request to driver.cc is a model's path, each call's method and a tuple of the calls. The answer is an error
message and then, unless that is set, an Outcome for each call.
"""

import collections
import copy
import functools
import os
import re
import subprocess
import tempfile
import zipfile
from dataclasses import dataclass

import torch
from torch.jit.mobile import _load_for_lite_interpreter

from tests.operators import wire

DRIVER = os.environ.get("WHITTLE_MODEL_DRIVER", "bazel-bin/tests/optimizer/driver")
OPTIMIZER = os.environ.get("WHITTLE_OPTIMIZER", "bazel-bin/compiler/optimizer")
TOLERANCE = 1e-4  # As a share of a tensor's largest magnitude.


@dataclass
class Outcome:
    error: str = ""
    unselected: str = ""  # What the run needed beyond the "safe" selection for the first call.
    result: object = None
    inputs: tuple = ()  # As they are after the call.


def module_of(forward, **layers):
    """A module with that method and those submodules."""
    module = type("Model", (torch.nn.Module,), {"forward": forward})()
    for name, layer in layers.items():
        module.add_module(name, layer)
    return module


def try_optimize(model, output, *flags):
    command = [OPTIMIZER, f"--model={model}", f"--output={output}", "--verify_each_pass", *flags]
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def optimize(model, output, *flags):
    done = try_optimize(model, output, *flags)
    assert done.returncode == 0, done.stderr
    return output


def optimize_and_count(model, output, *flags):
    """Returns the report, and how often the result calls each operator, with its overload and without."""
    done = try_optimize(model, output, *flags)
    assert done.returncode == 0, done.stderr
    counts = collections.Counter()
    for name, overload, count in re.findall(r"^  (\w+::\w+)(\S*) +\d+ +(\d+)$", done.stdout, re.MULTILINE):
        counts.update({name: int(count), name + overload: int(count)})
    return done.stdout, +counts


@functools.cache
def driver():
    return subprocess.Popen([DRIVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def run_on_whittle(model, calls, methods=None):
    """The first call must succeed. Without `methods`, each is a call of forward."""
    if "WHITTLE_CHECK_FULL_FILES" in os.environ and has_source(model):
        assert_full_file_agrees(model, calls, methods)
    return ask_driver(model, calls, methods)


def has_source(model):
    return zipfile.is_zipfile(model) and any("/code/" in name for name in zipfile.ZipFile(model).namelist())


def assert_full_file_agrees(lite_model, calls, methods=None):
    """Without its bytecode, a lite file that PyTorch wrote is a full TorchScript file."""
    with tempfile.NamedTemporaryFile() as file:
        with zipfile.ZipFile(lite_model) as lite, zipfile.ZipFile(file.name, "w") as full:
            for name in lite.namelist():
                if not name.endswith("/bytecode.pkl"):
                    full.writestr(name, lite.read(name))
        outcomes = ask_driver(file.name, calls, methods)
    for index, (got, want) in enumerate(zip(outcomes, ask_driver(lite_model, calls, methods), strict=True)):
        assert bool(got.error) == bool(want.error), got.error or want.error
        assert_same([got.result, got.inputs], [want.result, want.inputs], f"the full file, call {index}")


def ask_driver(model, calls, methods):
    process = driver()
    for text in (str(model), " ".join(methods or ["forward"] * len(calls))):
        process.stdin.write(wire.pack_bytes(text.encode()))
    process.stdin.write(wire.encode([copy.deepcopy(c) for c in calls], []))
    process.stdin.flush()
    error = wire.Reader(process.stdout).data().decode()
    assert not error, error
    readers = [wire.Reader(process.stdout) for _ in calls]
    return [Outcome(r.data().decode(), r.data().decode(), r.value(), r.value()) for r in readers]


def run_on_pytorch(forward, calls):
    outcomes = []
    for call in calls:
        inputs = copy.deepcopy(call)
        try:
            with torch.no_grad():
                outcomes.append(Outcome(result=copy.deepcopy(forward(*inputs)), inputs=inputs))
        except Exception as error:
            outcomes.append(Outcome(error=str(error)))
    return outcomes


def run_on_lite_interpreter(model, calls):
    return run_on_pytorch(_load_for_lite_interpreter(str(model)), calls)


def assert_same(got, want, path):
    if isinstance(want, torch.Tensor):
        assert (got.dtype, got.shape) == (want.dtype, want.shape), path
        if want.is_complex():
            got, want = torch.view_as_real(got), torch.view_as_real(want.resolve_conj())
        finite = want[want.isfinite()].abs() if want.is_floating_point() else torch.empty(0)
        bound = TOLERANCE * finite.max().item() if finite.numel() else 0
        torch.testing.assert_close(got, want, rtol=0, atol=bound, equal_nan=True, msg=lambda text: f"{path}: {text}")
    elif isinstance(want, dict):
        assert list(got) == list(want), path
        assert_same(list(got.values()), list(want.values()), path)
    elif isinstance(want, list | tuple):
        assert isinstance(got, list if isinstance(want, list) else tuple) and len(got) == len(want), path
        for index, pair in enumerate(zip(got, want, strict=True)):
            assert_same(*pair, f"{path}[{index}]")
    else:
        assert (type(got), got) == (type(want), want), path


def assert_agree(outcomes, expected, name):
    for index, (got, want) in enumerate(zip(outcomes, expected, strict=True)):
        call = f"{name}, call {index}"
        assert not want.error, f"{call} fails on PyTorch: {want.error}"
        assert not got.error, f"{call}: {got.error}"
        assert not got.unselected, f"{call}: {got.unselected}"
        assert_same(got.result, want.result, f"{call}, result")
        assert_same(got.inputs, want.inputs, f"{call}, inputs")
