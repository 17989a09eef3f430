"""Costs and `whittle why`, on the miniature runtime of fixtures/table.c."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.sizer import tools
from tests.sizer.tools import FIXTURES, by_name, clang, gcc, report_of, whittle, whittle_error

FLAGS = ["-O2", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", FIXTURES / "table.c", "-lm"]
# The rules built this one, with its side files.
TABLE = Path("tests/sizer/table")


def link_with_side_files(compiler, binary):
    compiler(*FLAGS, "-o", binary)
    compiler(*FLAGS, "-Wl,--emit-relocs", "-o", f"{binary}.relocs")
    job = {
        "binary": {"path": str(binary), "relocs": f"{binary}.relocs", "link_info": f"{binary}.sizeinfo"},
        "manifests": [str(FIXTURES / "table.manifest.json")],
    }
    Path(f"{binary}.job").write_text(json.dumps({"describe": job}))
    tools.run(os.path.abspath(os.environ["SIZER_TOOL"]), f"{binary}.job")


@pytest.mark.parametrize("compiler", [clang, gcc])
def test_predicted_savings_are_those_of_a_rebuild(compiler, tmp_path):
    link_with_side_files(compiler, tmp_path / "all")
    report = report_of(tmp_path / "all")
    for kind, name, macros in [
        ("operators", "aten::mul.Tensor", ["MUL"]),
        ("operators", "aten::pad", ["PAD"]),
        ("operators", "aten::tanh", ["TANH"]),
        ("dtypes", "int64", ["INT64"]),
        ("models", "second.ptl", ["MUL", "TANH"]),
    ]:
        compiler(*FLAGS, *(f"-DWITHOUT_{macro}" for macro in macros), "-o", tmp_path / "without")
        saved = tools.loaded_size(tmp_path / "all") - tools.loaded_size(tmp_path / "without")
        assert saved > 300
        assert by_name(report[kind])[name]["exclusiveBytes"] == pytest.approx(saved, rel=0.05, abs=128), name


def test_shared_code_is_exclusive_to_none():
    report = report_of(TABLE)
    operators, symbols = by_name(report["operators"]), by_name(report["symbols"])
    assert operators["aten::mul.Tensor"]["sharedBytes"] == pytest.approx(symbols["broadcast"]["fileBytes"], abs=64)
    assert operators["aten::add.Scalar"]["exclusiveBytes"] < 128
    assert "sharedBytes" not in operators["aten::tanh"]
    assert operators["aten::dropout"]["nameOnly"]


def test_the_rules_report_has_models_packages_and_its_base():
    report = tools.parse_report(Path("tests/sizer/table_size.json").read_text())
    tools.assert_parts_add_up(report, TABLE)
    assert report["name"] == "//tests/sizer:table"
    assert report["base"]["unstrippedBytes"] == Path("tests/sizer/libplain.so").stat().st_size
    assert {file["name"]: file["fileBytes"] for file in report["modelFiles"]} == {
        "tests/sizer/first.ptl": 1000,
        "tests/sizer/second.ptl": 1000,
    }
    # There is no debug information: the link's inputs say where it came from.
    symbol = by_name(report["symbols"])["op_add"]
    assert (symbol["source"], symbol["package"]) == ("tests/sizer/fixtures/table.c", "//tests/sizer")


def test_why_leads_back_to_the_model():
    assert whittle("why", TABLE, "tanhf").splitlines()[:5] == [
        "tanhf [imported]",
        "  kept by tanh_float32",
        "  kept by kernel tanh/float32",
        "  kept by operator aten::tanh",
        "  asked for by model second.ptl",
    ]
    overloads = whittle("why", TABLE, "aten::add")
    assert "operator aten::add.Scalar" in overloads and "operator aten::add.Tensor" in overloads
    assert "operator aten::pad\n  asked for by a list of operators" in whittle("why", TABLE, "reflection padding")
    assert "no code" in whittle("why", TABLE, "dropout")
    assert "not linked" in whittle_error("why", TABLE, "aten::tan")


def test_why_prefers_the_core_to_an_operator():
    chain = whittle("why", TABLE, "puts")
    assert "kept by main" in chain and "entry point" in chain and "operator" not in chain


def test_why_needs_references_and_finds_them_in_the_binary_itself(tmp_path):
    clang(*FLAGS, "-o", tmp_path / "plain")
    assert "--emit-relocs" in whittle_error("why", tmp_path / "plain", "broadcast")
    clang(*FLAGS, "-Wl,--emit-relocs", "-o", tmp_path / "plain")
    assert "kept by kOperators" in whittle("why", tmp_path / "plain", "broadcast")


def test_side_files_of_an_earlier_build_are_not_believed(tmp_path):
    clang(*FLAGS, "-DWITHOUT_PAD", "-o", tmp_path / "table")
    for suffix in (".sizeinfo", ".relocs"):
        shutil.copy(f"{TABLE}{suffix}", tmp_path)
    report = report_of(tmp_path / "table")
    assert "operators" not in report and "earlier build" in report["notes"][0]
    assert "earlier build" in whittle_error("why", tmp_path / "table", "aten::pad")
