"""Runs the tables under cases/. Select one with: -k FAMILY."""

import importlib
from pathlib import Path

import pytest
import torch

from tests.operators import harness, wire

torch.set_num_threads(1)


def load(family):
    harness.GENERATOR.manual_seed(0)  # A table's tensors do not depend on the other tables.
    return importlib.import_module(f"tests.operators.cases.{family}").CASES


FAMILIES = sorted(path.stem for path in (Path(__file__).parent / "cases").glob("*.py"))
CASES = {f"{family}-{i}-{test.operator}": test for family in FAMILIES for i, test in enumerate(load(family))}
NEWER = {test.operator for test in load("latest_pytorch")}


@pytest.mark.parametrize("name", [name for name, test in CASES.items() if test.operator not in NEWER])
def test_agrees_with_pytorch(name):
    harness.check(CASES[name])


def test_every_operator_has_a_case():
    tested = {test.operator for test in CASES.values() if test.must_fail is None}
    tested |= {form for name in tested for form, _ in harness.other_forms(name)}
    operators = {name for name in wire.declared_operators() if not name.startswith("__torch__")}
    assert sorted(operators - tested) == []


def test_schemas_are_pytorchs():
    names = (name for name in wire.declared_operators() if not name.startswith(("__torch__", "whittle::")))
    wrong = harness.wrong_schemas(name for name in names if name not in NEWER)
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_the_tolerance_follows_the_size_of_the_terms(scale):
    clamped = torch.tensor([0, 0, 0, 0, 1e-3, 10, 11]) * scale
    harness.compare(clamped + 3e-5 * scale, clamped)
    with_outlier = torch.tensor([1, 1, 1e6]) * scale
    with pytest.raises(AssertionError):
        harness.compare(with_outlier + 1e-3 * scale, with_outlier)
