"""Runs the whittle command on a Caffe2 model in a folder."""

import os
import subprocess
from pathlib import Path

import numpy as np

WHITTLE = Path(os.environ["WHITTLE"]).absolute()


def whittle(*arguments, code=0):
    done = subprocess.run([WHITTLE, *map(str, arguments)], capture_output=True, text=True, errors="replace")
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def model_in(folder):
    return [folder / "predict_net.pb", f"--init_net={folder / 'init_net.pb'}"]


def arrays_in(folder):
    return [np.load(folder / f"{index}.npy") for index in range(len(list(folder.iterdir())))]


def assert_gives_answers(model, case, outputs, step=0):
    """`step` is the size of one step of a quantized output, which rounding may move by one or two."""
    whittle("run", *model, f"--inputs={case / 'in'}", f"--outputs={outputs}")
    got, want = arrays_in(outputs), arrays_in(case / "out")
    assert [(array.dtype, array.shape) for array in got] == [(array.dtype, array.shape) for array in want]
    for index, theirs in enumerate(want):
        bound = 2.01 * step if step else 2e-5 * np.abs(theirs[np.isfinite(theirs)].astype(float)).max(initial=0)
        np.testing.assert_allclose(got[index].astype(float), theirs.astype(float), rtol=0, atol=bound)


def assert_matches_caffe2(case, scratch, step=0):
    """As the model is, and optimised. Returns the optimizer's report, with the graph."""
    assert_gives_answers(model_in(case), case, scratch / "imported", step)
    report = whittle("optimize", *model_in(case), "-o", scratch / "net.ptl", "--print_graph", "--verify_each_pass")
    assert_gives_answers([scratch / "net.ptl"], case, scratch / "optimized", step)
    return report
