"""What each release stored still opens, and means what it did."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.models.support import program, run
from tests.released.tools import ASK, REASON, measure, serving, sizer_job

WHITTLE, SIZER_TOOL = program("WHITTLE"), program("SIZER_TOOL")
RELEASES = sorted(path.parent for path in Path("tests/released").absolute().glob("*/net.ptl"))
# As shares of the answer's largest magnitude: float32's rounding, and that of 11 and 8 bits in two layers.
TOLERANCES = {"optimized.ptl": 1e-5, "float16.ptl": 2**-10, "int8.ptl": 2**-6}


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda release: release.name)
def in_a_copy(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "copy", copy_function=shutil.copyfile))


def read_json(path):
    return json.loads(Path(path).read_text())


def assert_gives_the_answer(model, tolerance):
    run(WHITTLE, "run", model, "--inputs=input.npy", "--outputs=out")
    answer = np.load("answer.npy")
    np.testing.assert_allclose(np.load("out/0.npy"), answer, rtol=0, atol=tolerance * np.abs(answer).max())


@pytest.mark.parametrize("model", TOLERANCES)
def test_an_optimised_model_runs_and_can_be_optimised_again(model):
    assert_gives_the_answer(model, TOLERANCES[model])
    run(WHITTLE, "optimize", model, "--input_files=input.npy", "-o", "again.ptl")
    assert_gives_the_answer("again.ptl", TOLERANCES[model])


@pytest.mark.parametrize("model", TOLERANCES)
def test_the_selection_covers_its_models(model):
    assert "has all" in run(WHITTLE, "check", model, "--selected_ops=selection.yaml", "--input_files=input.npy").stdout


def test_the_report():
    report = json.loads(run(WHITTLE, "size", "report.json", "--format=json").stdout)
    assert int(report["strippedBytes"]) == read_json("stripped_sizes.json")["app"]
    assert int(report["unstrippedBytes"]) == Path("app").stat().st_size
    assert "aten::tanh" in run(WHITTLE, "size", "report.json").stdout


def test_the_baseline():
    sizes = read_json("stripped_sizes.json")
    growth = sizes["app"] - sizes["smaller"]
    measure(SIZER_TOOL, "app", "new.json")
    for allowed, code in ((growth, "0"), (growth - 1, "1")):
        outputs = {name: name for name in ("text", "markdown", "exit_code")}
        budget = {"baseline": "baseline.json", "max_growth": str(allowed), "update_command": "update"}
        sizer_job(SIZER_TOOL, check={"report": "new.json"} | budget | outputs)
        assert Path("exit_code").read_text() == code, Path("text").read_text()
    assert "op_tanh" in Path("text").read_text()


def test_the_side_files():
    assert "//shop" in run(WHITTLE, "size", "app", "--by=package").stdout
    chain = run(WHITTLE, "why", "app", "tanhf").stdout
    assert "aten::tanh" in chain and "second.ptl" in chain
    assert run(WHITTLE, "why", "app", "aten.tanh.default").stdout == run(WHITTLE, "why", "app", "aten::tanh").stdout


def test_the_database():
    sizes = read_json("stripped_sizes.json")
    with serving(WHITTLE, "sizes.db") as server:
        history = run(WHITTLE, "report", "history", server, *ASK, "--format=json").stdout
        assert all(f'"{fact}"' in history for fact in (*sizes.values(), REASON))
        assert "op_tanh" in run(WHITTLE, "report", "compare", server, *ASK, "--commit=two").stdout
        run(WHITTLE, "report", "push", "app", server, *ASK, "--commit=three", "--parent=two", "--branch=main")
