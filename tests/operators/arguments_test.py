"""Operators call their arguments what their schemas call them."""

import os
from pathlib import Path

import pytest

from tests.operators.argument_names import faults, names_in

# The generated table runs the in-place and `out` forms through these.
FUNCTIONS_OF_FORMS = {"1": "RunInPlace", "2": "RunOut"}


def declared_operators():
    for line in Path(os.environ["WHITTLE_OPERATOR_SCHEMAS"]).read_text().splitlines():
        name, function, form, schema, *_ = line.split("\t")
        yield FUNCTIONS_OF_FORMS.get(form, function), name, names_in(schema)


def test_every_name_is_the_schemas():
    sources = {str(path): path.read_text() for path in Path("runtime/ops").glob("*/*.cc")}
    assert sum("WHITTLE_ARGUMENTS(" in text for text in sources.values()) > len(sources) / 2
    found = list(faults(sources, list(declared_operators())))
    assert not found, "\n".join(found)


SOURCE = """
namespace {
%s
int Helper(OperatorCall& call) { %s }
}  // namespace
void Sum(OperatorCall& call) { call.Return(Helper(call)); }
"""
OVERLOADS = [("Sum", "sum.dim", ["self", "dim", "keep_dim", "dtype"]), ("Sum", "sum", ["input", "dtype"])]


@pytest.mark.parametrize(
    ("shared", "body", "fault"),
    [
        ("", "WHITTLE_ARGUMENTS(kSelf, kDim, kKeepDim); return call.flag(kKeepDim);", None),
        ("", "WHITTLE_ARGUMENTS(kInput, kDimOrDtype); return call.flag(kDimOrDtype);", None),
        ("", "WHITTLE_LAST_ARGUMENTS(call, kDtype); return call.flag(kDtype);", None),
        ("", "WHITTLE_ARGUMENTS_FROM(first, kDim, kKeepDim);", None),
        ("WHITTLE_ARGUMENTS(kSelf, kOther);", "return call.flag(kSelf);", None),
        ("WHITTLE_ARGUMENTS(kSelf, kOther);", "return call.flag(kOther);", "kOther stands where"),
        ("", "WHITTLE_ARGUMENTS(kSelf, kAxis);", "kAxis stands where the schemas have dim, dtype"),
        ("", "WHITTLE_ARGUMENTS(kSelf, kKeepDim);", "kKeepDim stands where"),
        ("", "WHITTLE_ARGUMENTS(kSelf, kDimOrAxis);", "kDimOrAxis stands where"),
        ("", "WHITTLE_ARGUMENTS(kSelf, kDim, kKeepDim, kDtype, kOut);", "the schemas have nothing"),
        ("", "WHITTLE_ARGUMENTS(kSelf, kDtype); return call.flag(kDtype);", "sum.dim has kDtype at another position"),
        ("", "WHITTLE_LAST_ARGUMENTS(call, kKeepDim);", "kKeepDim stands where"),
        ("", "WHITTLE_ARGUMENTS_FROM(first, kDim, kDtype); return call.flag(kDtype);", "at another position"),
        ("", "return call.flag(ArgumentIndex(2));", "by its number"),
    ],
)
def test_a_wrong_missing_or_misplaced_name_is_found(shared, body, fault):
    found = list(faults({"sum.cc": SOURCE % (shared, body)}, OVERLOADS))
    assert any(fault in text for text in found) if fault else not found
