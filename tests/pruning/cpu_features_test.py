"""cpu_features: what each list links, what that costs, and that all give PyTorch's answer."""

import json
import platform
import re
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.models.support import program, read_folder, run, write_folder

HERE = Path("tests/pruning")
LINKED = {"cpu_none": set(), "cpu_default": {"avx2"}, "cpu_wide": {"avx2", "avx512"}, "cpu_compiled": {"avx512"}}

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the features are those of x86-64")


def report_of(name):
    return json.loads(run(program("WHITTLE"), "size", HERE / f"{name}_runner", "--format=json").stdout)


@pytest.mark.parametrize("name", LINKED)
def test_only_the_features_asked_for_are_linked(name):
    symbols = run(program("NM"), "-C", HERE / f"{name}_runner").stdout
    assert set(re.findall(r"kernels::on_(\w+)::", symbols)) == LINKED[name]
    assert ("N_AVX2" in symbols, "N_AVX3" in symbols) == ("avx2" in LINKED[name], "avx512" in LINKED[name])
    assert ("kernels::Has<" in symbols) == bool(LINKED[name])


@pytest.mark.parametrize("name", LINKED)
def test_each_gives_pytorchs_answer(name, tmp_path):
    image = torch.rand(1, 1, 8, 8, generator=torch.Generator().manual_seed(0))
    model = [] if name == "cpu_compiled" else ["--model=app/digits.ptl"]
    run(
        HERE / f"{name}_runner",
        *model,
        f"--inputs={write_folder([image], tmp_path / 'in')}",
        f"--outputs={tmp_path}/out",
    )
    want = torch.jit.load("app/digits.ptl")(image).detach()
    np.testing.assert_allclose(read_folder(tmp_path / "out")[0], want, atol=1e-5)


def test_a_features_cost_is_what_a_rebuild_saves():
    wide, default = report_of("cpu_wide"), report_of("cpu_default")
    costs = {cost["name"]: int(cost["exclusiveBytes"]) for cost in wide["cpuFeatures"]}
    assert set(costs) == LINKED["cpu_wide"]
    assert costs["avx512"] == pytest.approx(int(wide["loadedBytes"]) - int(default["loadedBytes"]), rel=0.05)
    assert not report_of("cpu_none").get("cpuFeatures")


def test_an_unknown_feature_is_refused_with_the_known_ones(tmp_path):
    refusal = run(
        program("WHITTLE"), "export", "app/digits.ptl", "-o", tmp_path / "rt", "--cpu_features=avx2,sse9", code=2
    )
    assert '"sse9", which is not one of avx2, avx512' in refusal.stderr
    assert not (tmp_path / "rt").exists()
