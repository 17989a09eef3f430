"""What the end-to-end tests share: saving models, running programs, comparing with PyTorch."""

import os
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from torch.jit.mobile import _load_for_lite_interpreter
from torch.utils import bundled_inputs

warnings.simplefilter("ignore")
torch.set_num_threads(1)


def program(name):
    """The path of a program that the test's BUILD target names in `env`."""
    return str(Path(os.environ[name]).absolute())


def save(model, path, *examples, mobile=False, flatbuffer=False, extra_files=None):
    """Scripts and saves a model, with each example (a tuple) bundled."""
    scripted = model if isinstance(model, torch.jit.ScriptModule) else torch.jit.script(model.eval())
    if mobile:
        from torch.utils.mobile_optimizer import optimize_for_mobile

        scripted = optimize_for_mobile(scripted)
    if examples:
        wrap = bundled_inputs.bundle_large_tensor
        wrapped = [tuple(wrap(x) if isinstance(x, torch.Tensor) else x for x in example) for example in examples]
        scripted = bundled_inputs.bundle_inputs(scripted, wrapped)
    scripted._save_for_lite_interpreter(str(path), _extra_files=extra_files or {}, _use_flatbuffer=flatbuffer)
    return path


def leaves(value):
    if isinstance(value, torch.Tensor):
        return [value.detach().contiguous().numpy()]
    if isinstance(value, bool | int | float):
        return [np.asarray(value)]
    if isinstance(value, dict):
        value = list(value.values())
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list | tuple) else []


def write_folder(value, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for index, leaf in enumerate(leaves(value)):
        np.save(folder / f"{index}.npy", leaf)
    return folder


def read_folder(folder):
    return [np.load(path) for path in sorted(folder.iterdir(), key=lambda path: int(path.stem))]


def run(*command, code=0):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, errors="replace")
    assert done.returncode == code, done.stdout + done.stderr
    return done


def assert_same(got, want):
    assert [(a.dtype, a.shape) for a in got] == [(a.dtype, a.shape) for a in want]
    for ours, theirs in zip(got, want, strict=True):
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=2e-5 * np.abs(theirs).max(initial=1e-30))
        else:
            np.testing.assert_array_equal(ours, theirs)


def run_runner(runner, model, inputs, code=0):
    """Returns the outputs, or with `code` the message, having checked that no output was left."""
    with tempfile.TemporaryDirectory() as name:
        given, outputs = write_folder(inputs, Path(name) / "in"), Path(name) / "out"
        done = run(runner, f"--model={model}", f"--inputs={given}", f"--outputs={outputs}", code=code)
        if code == 0:
            return read_folder(outputs)
        assert not outputs.exists() and done.stderr.count("\n") == 1
        return done.stderr


def assert_agrees(runner, model, *inputs, eager=None):
    """The runner must give the answer of PyTorch's lite interpreter on the same file.

    eager: the reference instead, for a file that PyTorch writes but cannot read.
    """
    got = run_runner(runner, model, inputs)
    with torch.no_grad():
        want = (eager or _load_for_lite_interpreter(str(model)))(*(x.clone() for x in inputs))
    assert_same(got, leaves(want))
