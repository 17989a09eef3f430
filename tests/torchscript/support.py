"""Saves full TorchScript files, edits them, and compares Whittle's answers with PyTorch's."""

import os
import subprocess

import torch

from tests.models import forms
from tests.optimizer.driver import assert_agree, optimize, run_on_pytorch, run_on_whittle


def whittle(*words, code=0):
    """Returns all that the command printed. There is no Python on its path."""
    command = [os.path.abspath(os.environ["WHITTLE"]), *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", env={"PATH": ""})
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def save(model, path, **options):
    is_scripted = isinstance(model, torch.jit.ScriptModule | torch.jit.ScriptFunction)
    (model if is_scripted else torch.jit.script(model.eval())).save(str(path), **options)
    return path


def edit(path, suffix, change):
    """Applies `change` to the bytes of each record whose name ends so."""
    records = forms.records(path)
    return forms.write_zip(
        {name: change(data) if name.endswith(suffix) else data for name, data in records.items()}, path
    )


def archive_of(source, path, version=10):
    """A file whose module has no attributes. Its class is M, in `source`."""
    records = {
        "code/__torch__.py": source,
        "constants.pkl": b"\x80\x02).",
        "data.pkl": b"\x80\x02c__torch__\nM\nq\x00)\x81}(ub.",
        "version": f"{version}\n",
    }
    return forms.write_zip({f"m/{name}": data for name, data in records.items()}, path)


def assert_imports(path, *calls, compare=assert_agree):
    """As it is and once optimised, the file must answer as it does in PyTorch. Calls share the model's state."""
    with torch.jit.optimized_execution(False):
        expected = run_on_pytorch(torch.jit.load(path), calls)
    compare(run_on_whittle(path, calls), expected, "imported")
    compare(run_on_whittle(optimize(path, path.with_suffix(".ptl")), calls), expected, "optimised")
