"""The sizer and its gates, on real pruned runtimes."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.sizer import tools
from tests.sizer.tools import by_name, report_of, whittle

DEMO = Path("app/pruned_runtime_runner")
FULL = Path("catalog/full_runner")
HERE = Path("tests/sizer")


def failure_of(gate):
    done = subprocess.run([HERE / f"{gate}.sh"], capture_output=True, text=True)
    assert done.returncode == 1
    return done.stdout.splitlines()


@pytest.mark.parametrize("runner", [DEMO, FULL], ids=str)
def test_runners_agree_with_the_reference_tools(runner, tmp_path):
    report = report_of(runner)
    tools.assert_parts_add_up(report, runner)
    tools.assert_stripped_like_llvm_strip(report, runner, tmp_path)
    tools.assert_sections_like_readelf(report, runner)
    tools.assert_symbols_like_nm(report, runner)


@pytest.mark.parametrize(("index", "name"), enumerate(os.environ["FIVE"].split()))
def test_predicted_saving_is_that_of_a_rebuild(index, name):
    predicted = by_name(report_of(HERE / "with_five_runner")["operators"])[name]["exclusiveBytes"]
    saved = tools.loaded_size(HERE / "with_five_runner") - tools.loaded_size(HERE / f"without_{index}_runner")
    print(f"{name}: predicted {predicted}, saved {saved}")
    assert saved > 0
    assert predicted == pytest.approx(saved, rel=0.05, abs=256)


def test_the_report_starts_with_full_pruned_and_saving():
    lines = tools.run(os.path.abspath("app/pruned_runtime_size.sh")).splitlines()
    full, pruned = FULL.stat().st_size, DEMO.stat().st_size
    assert lines[2].split() == ["bytes", "full", "pruned", "saving"]
    assert lines[3].startswith("stripped")
    assert lines[4].split()[:4] == ["unstripped", f"{full:,}", f"{pruned:,}", f"{full - pruned:,}"]


def test_why_names_the_model():
    report = report_of(DEMO)
    assert by_name(report["modelFiles"]).keys() == {"app/simple.ptl", "app/digits.ptl"}
    operator = next(cost for cost in report["operators"] if cost["models"] == ["digits.ptl"])
    assert whittle("why", DEMO, operator["name"]).splitlines()[1] == "  asked for by model digits.ptl"
    assert "asked for by model" in whittle("why", DEMO, report["kernels"][0]["name"])


def test_a_users_binary_has_the_operators_of_all_its_runtimes():
    report = report_of(HERE / "two_runtimes")
    assert "aten::lerp.Scalar" in by_name(report["operators"])
    assert [file["name"] for file in report["modelFiles"]] == ["app/simple.ptl"]


def test_one_more_operator_fails_the_gate_and_is_named():
    lines = failure_of("growth_gate")
    assert lines[0].startswith("FAILED") and "grew by" in lines[1]
    named = re.fullmatch(r"Operators that grew: aten::remainder\.Tensor \+([\d,]+) bytes \(added\)[.;].*", lines[2])
    assert named, lines[2]
    grown = tools.loaded_size(HERE / "grown_runner") - tools.loaded_size(DEMO)
    assert int(named[1].replace(",", "")) == pytest.approx(grown, rel=0.05, abs=256)
    assert "bazel run //tests/sizer:growth_gate.update" in lines[-1]


def test_sizes_do_not_depend_on_the_checkouts_folder():
    output_base = str(DEMO.resolve()).partition("/execroot/")[0]
    checkout = str(Path(__file__).resolve().parents[2])
    for file in (DEMO, Path("app/pruned_runtime_size.txt"), HERE / "first_gate.report.json"):
        for folder in (output_base, checkout):
            assert f"{folder}/".encode() not in file.read_bytes()


def test_an_absolute_limit_lists_the_largest_parts():
    lines = failure_of("limit_gate")
    assert "over the limit of 1,500" in lines[1]
    assert any("aten::" in line for line in lines)


def test_a_foreign_baseline_is_refused_though_it_is_larger():
    assert "another platform" in failure_of("foreign_gate")[0]


def test_a_missing_baseline_fails_and_update_writes_it(tmp_path):
    assert "no baseline yet" in failure_of("first_gate")[0]
    subprocess.run(
        [HERE / "first_gate.update.sh"], env=os.environ | {"BUILD_WORKSPACE_DIRECTORY": tmp_path}, check=True
    )
    (baseline,) = (file for file in tmp_path.rglob("*") if file.is_file())
    assert baseline == tmp_path / "tests/sizer/not yet/it's new.json"
    diff = report_of(HERE / "grown_runner", f"--base={baseline}")["diff"]
    assert diff["stripped"]["kind"] == "UNCHANGED" and "symbols" not in diff and "operators" not in diff


def test_max_shipped_counts_the_models_and_names_the_largest():
    text = "\n".join(failure_of("shipped_gate"))
    shipped = report_of(DEMO)["strippedBytes"] + sum(model.stat().st_size for model in Path("app").glob("*.ptl"))
    assert f"The shipped size is {shipped:,} bytes" in text and "the largest model is app/digits.ptl" in text
    assert "The largest tensors of app/digits.ptl" in text


def test_a_model_alone_can_be_gated():
    lines = failure_of("model_gate")
    assert "digits.ptl" in lines[0] and f"{Path('app/digits.ptl').stat().st_size:,} bytes" in lines[1]
