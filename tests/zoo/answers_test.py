"""Whole networks give PyTorch's answers, here and under each device's configuration."""

import os
from pathlib import Path

import numpy as np
import pytest

from tests.models.support import read_folder, run
from tests.zoo.answers import recorded

HERE = Path("tests/zoo")
RUN_UNDER = [os.environ["WHITTLE_RUN_UNDER"]] if "WHITTLE_RUN_UNDER" in os.environ else []
FORMS = {
    "pruned": lambda name: [HERE / "originals_runner", f"--model={HERE}/{name}.ptl"],
    "optimized": lambda name: [HERE / f"{name}_aot_pruned_runner", f"--model={HERE}/{name}_aot_optimized.ptl"],
    "compiled": lambda name: [HERE / f"{name}_aot_runner"],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["awkward", "encoder", "keyword", "mobilenet_v2", "ranker", "samples", "simple"])
def test_gives_pytorchs_answers_on_other_inputs(name, form, tmp_path):
    for index, array in enumerate(recorded(name, "in")):
        np.save(tmp_path / f"{index}.npy", array)
    done = run(*RUN_UNDER, *FORMS[form](name), f"--inputs={tmp_path}", f"--outputs={tmp_path}/out", "--iters=1")
    assert done.stdout.startswith("median_ns ")
    for got, want in zip(read_folder(tmp_path / "out"), recorded(name, "out"), strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        bound = 1e-4 * np.abs(want[np.isfinite(want)]).max(initial=0) if want.dtype.kind == "f" else 0
        np.testing.assert_allclose(got.astype(float), want.astype(float), rtol=0, atol=bound)


def test_a_missing_model_is_an_error(tmp_path):
    flags = [f"--model={tmp_path}/absent.ptl", f"--inputs={tmp_path}", f"--outputs={tmp_path}/out"]
    assert "absent.ptl: No such file" in run(*RUN_UNDER, HERE / "originals_runner", *flags, code=1).stderr
