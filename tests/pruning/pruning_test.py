"""Pruned runners: they give PyTorch's answers, and hold nothing more than was selected."""

import re
from pathlib import Path

import pytest
import torch

from tests.models import samples
from tests.models.support import assert_agrees, program, run, run_runner

HERE = Path("tests/pruning")
MATRIX = torch.tensor([[1.0, -2.0, 3.0], [0.5, 0.25, -8.0]])


def runner(name):
    return HERE / f"{name}_runner"


def symbols(name):
    """Sizes by demangled name."""
    lines = run(program("NM"), "--demangle", "--print-size", "--defined-only", runner(name)).stdout
    return {symbol: int(size, 16) for size, symbol in re.findall(r"^\w+ (\w+) \w (.*)$", lines, re.MULTILINE)}


def kernels(name):
    return {match[1] for symbol in symbols(name) if (match := re.match(r"whittle::kernels::([a-z]\w+)\(", symbol))}


def test_scalars_and_mixed_dtypes_survive_tracing():
    assert_agrees(runner("mixed"), HERE / "mixed.ptl", torch.tensor([[5, -3], [0, 2]]))


def test_two_dtypes_of_one_operator_both_run():
    for dtype in (torch.int32, torch.int64):
        assert_agrees(runner("two_dtypes"), HERE / "product_int32.ptl", MATRIX.to(dtype))


def test_code_that_was_not_traced_works_by_default():
    for x in (MATRIX, -MATRIX, -MATRIX[:1]):
        assert_agrees(runner("safe"), HERE / "branches.ptl", x)


def test_a_miss_names_operator_and_dtype():
    message = run_runner(runner("traced"), HERE / "branches.ptl", [MATRIX], code=1)
    assert "aten::tanh for float32 is not in this runtime" in message and '"safe"' in message
    message = run_runner(runner("one_dtype"), HERE / "product_int16.ptl", [MATRIX], code=1)
    assert "aten::mul.Tensor" in message and "float32" in message


def test_a_model_that_was_not_selected_fails_to_load_with_the_whole_list():
    message = run_runner(runner("one_dtype"), "app/simple.ptl", [MATRIX], code=1)
    lacked = message.partition("lacks ")[2].partition(";")[0].split(", ")
    assert sorted(lacked) == ["aten::add.Tensor", "aten::mul.Scalar", "aten::sub.Tensor"]


def test_a_list_of_root_operators_is_enough():
    assert_agrees(runner("listed"), HERE / "mobile.ptl", torch.linspace(-1, 1, 50).view(1, 2, 5, 5))


def test_pytorchs_format_is_enough():
    assert_agrees(runner("foreign"), "app/simple.ptl", MATRIX)


def test_objects_and_containers_run_when_pruned():
    assert_agrees(runner("safe"), HERE / "objects.ptl", MATRIX, eager=samples.Objects())
    assert_agrees(runner("safe"), HERE / "containers.ptl", MATRIX, eager=samples.Containers())


def test_what_was_not_selected_has_no_symbol():
    assert kernels("one_dtype") == {"copy_any", "mul_int16"}
    operators = {
        s for s in symbols("one_dtype") if re.fullmatch(r"whittle::ops::\w+\(whittle::core::OperatorCall&\)", s)
    }
    assert operators == {"whittle::ops::Mul(whittle::core::OperatorCall&)"}


@pytest.mark.parametrize(
    "model, feature, symbol",
    [
        ("deflated.ptl", "deflate", "Inflate"),
        ("flat.ptl", "flatbuffer", "FlatTable"),
        ("old_division.ptl", "upgraders", "UpgradeOperators"),
        ("zip64.ptl", "zip64", "ReadZip64"),
    ],
)
def test_a_file_form_is_linked_only_for_its_models(model, feature, symbol):
    x = MATRIX if model == "flat.ptl" else torch.tensor([7, -7, 9])
    assert_agrees(runner("forms"), HERE / model, x)
    message = run_runner(runner("mixed"), HERE / model, [x], code=1)
    assert f"lacks the build feature {feature}; add this model to its pruned_runtime" in message
    assert symbol in str(symbols("forms")) and symbol not in str(symbols("mixed"))
    assert "ExtraFile" not in str(symbols("forms"))


def test_size_grows_linearly_with_the_dtypes():
    one, two, every = (sum(symbols(name).values()) for name in ("one_dtype", "two_dtypes", "every_dtype"))
    assert 0 < two - one < 1024
    # One kernel and at most three casts for each of the ten dtypes, and none for a pair of them.
    assert len(kernels("every_dtype")) <= 4 * 10 and every - one < 10 * 1024


def test_a_runner_needs_only_the_c_library():
    dynamic = run(program("READELF"), "--dynamic", runner("safe")).stdout
    assert set(re.findall(r"NEEDED.*\[(\w+)", dynamic)) <= {"libc", "libm"} and "PATH" not in dynamic


def test_no_operator_has_a_static_initialiser():
    listing = run(program("NM"), "--demangle", program("FULL_RUNNER")).stdout
    assert "_GLOBAL__sub_I" not in listing and "operator new" not in listing


def test_the_demo_reads_its_drawings():
    printed = run("app/demo", "app/simple.ptl", "app/digits.ptl", "app/four.txt", "app/seven.txt").stdout
    assert "[14, 28, 42]" in printed and "four.txt is a 4" in printed and "seven.txt is a 7" in printed
