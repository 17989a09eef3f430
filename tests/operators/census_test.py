"""Each of PyTorch's operators runs, or docs/operators.md names it as left out."""

import re
from pathlib import Path

import torch
import torch.ao.quantization.fx._decomposed  # It registers the operators of PT2E.
import torchvision  # noqa: F401 (it registers the operators)

from tests.operators import census, left_out, wire


def test_the_lists_are_read():
    assert len({function.name for function in census.functions()}) > 2500
    assert len({function.name for function in census.functions() if function.is_core}) > 180


def test_every_core_operator_runs_but_the_gradients():
    assert sorted({f.name for f in census.lacking() if f.is_core and "_backward" not in f.name}) == []


def test_every_other_operator_is_left_out_for_a_reason():
    assert sorted({function.name for function in census.lacking() if function.group is None}) == []


def test_a_new_operator_would_have_no_reason():
    assert left_out.group_of("swish", "(Tensor self) -> Tensor") is None


def test_the_page_names_all_that_are_left_out():
    section = Path("docs/operators.md").read_text().partition("\n## What is left out\n")[2].partition("\n## ")[0]
    named = set(re.findall(r"`([\w.]+)`", section))
    unnamed = {f.name for f in census.lacking() if not {f.name, f.name.partition(".")[0]} & named}
    assert not unnamed, f"regenerate the page, as it says; it lacks {sorted(unnamed)}"


def test_every_public_operator_of_torchvision_runs():
    names = {schema.name for schema in torch._C._jit_get_all_schemas() if re.match("torchvision::[a-z]", schema.name)}
    assert names and names <= wire.declared_operators().keys()


def test_every_operator_of_pt2e_runs():
    schemas = [schema for schema in torch._C._jit_get_all_schemas() if schema.name.startswith("quantized_decomposed::")]
    names = {f"{schema.name}.{schema.overload_name}".rstrip(".") for schema in schemas}
    assert names and names <= wire.declared_operators().keys()
