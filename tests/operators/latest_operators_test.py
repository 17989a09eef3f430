"""Runs the cases of the operators that only the newest PyTorch has."""

import pytest

from tests.operators import harness
from tests.operators.cases.latest_pytorch import CASES


@pytest.mark.parametrize("test", CASES, ids=lambda test: test.operator)
def test_agrees_with_pytorch(test):
    harness.check(test)


def test_schemas_are_pytorchs():
    assert harness.wrong_schemas({test.operator for test in CASES}) == []
