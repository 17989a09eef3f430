"""Compares Whittle with PyTorch on PyTorch's own samples, the OpInfo database of the installed package.

Each operator call that a sample makes is checked, and so is each call of its decomposition into Core ATen.
An operator that Whittle lacks must be in left_out.py.

WHITTLE_SAMPLES=all        every sample, in place of a few for each operator
WHITTLE_DTYPES=int64,bool  at these dtypes, in place of float32 or else the first that PyTorch supports
WHITTLE_THROUGH=optimizer  each sample as a traced model, before and after the optimizer
"""

import os
import random
import re
from functools import partial

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tests.operators import harness, left_out, wire
from tests.operators.opinfo import OPINFOS
from tests.optimizer import driver

EXHAUSTIVE = os.environ.get("WHITTLE_SAMPLES") == "all"
THROUGH_OPTIMIZER = os.environ.get("WHITTLE_THROUGH") == "optimizer"
FEW = 3
DTYPES = os.environ.get("WHITTLE_DTYPES", "").replace(",", " ").split()
REFUSALS = ("training mode", "dropout is for training", "singular values", "tensor of shape [0]")
UNSETTLED = {
    "nn.functional.binary_cross_entropy_with_logits": "with negative weights, a sum cancels and leaves its rounding",
    "masked.median": "which index a row of NaN gives is left open",
}
MAX_RANK = 8
DECOMPOSITIONS = torch.export.default_decompositions().materialize()

torch.set_num_threads(1)


def name_of(operator):
    schema = operator._schema
    return f"{schema.name}.{schema.overload_name}".rstrip(".")


def representable(value):
    if isinstance(value, torch.Tensor):
        return value.layout == torch.strided and value.dim() <= MAX_RANK and representable(value.dtype)
    if isinstance(value, torch.dtype | torch.layout):
        return value in wire.ENUM_NUMBERS
    return value is None or isinstance(value, int | float | str | torch.device | torch.memory_format)


class Recorder(TorchDispatchMode):
    """In inference mode, composite operators arrive whole, as they do in a saved model."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, _types, args=(), kwargs=None):
        kwargs = kwargs or {}
        usable = all(map(representable, tree_leaves((args, kwargs))))
        before = harness.copied((args, kwargs)) if usable else None
        result = operator(*args, **kwargs)
        if usable and all(map(representable, tree_leaves(result))):
            self.calls.append((operator, *before))
        return result


def calls_of(function, args, kwargs):
    with torch.inference_mode():
        args, kwargs = harness.copied((args, kwargs))
        with Recorder() as recorder:
            function(*args, **kwargs)
    return recorder.calls


def with_decompositions(calls, depth=0):
    """Adds the inner calls, and to each call whether a saved model can make it."""
    for operator, args, kwargs in calls:
        yield operator, args, kwargs, depth == 0 or operator not in DECOMPOSITIONS
        if operator in DECOMPOSITIONS and depth < 4 and not left_out.reason(name_of(operator)):
            try:
                inner = calls_of(DECOMPOSITIONS[operator], args, kwargs)
            except Exception:  # Some work only on the exporter's fake tensors.
                continue
            yield from with_decompositions([call for call in inner if call[0] != operator], depth + 1)


def samples_of(info):
    dtypes = [dtype for dtype in harness.ALL if dtype in info.supported_dtypes("cpu")]
    for dtype in [dtype for dtype in dtypes if str(dtype).removeprefix("torch.") in DTYPES] if DTYPES else dtypes[:1]:
        torch.manual_seed(0)
        samples = [((s.input, *s.args), s.kwargs) for s in info.sample_inputs("cpu", dtype, set_seed=False)]
        samples = [s for s in samples if all(map(representable, harness.tensors_in(s)))]
        yield from samples if EXHAUSTIVE else random.Random(0).sample(samples, min(FEW, len(samples)))


def has_numbers_for_tensors(operator, args):
    """Python passes a number where a schema has a tensor. A saved model calls the Scalar overload or wraps it."""
    return any(
        isinstance(given, int | float) and str(declared.type) in ("Tensor", "Optional[Tensor]")
        for given, declared in zip(args, operator._schema.arguments, strict=False)
    )


def is_undefined(operator):
    """Whether its values are random or uninitialised."""
    name = name_of(operator)
    draws = torch.Tag.nondeterministic_seeded in operator.tags and not re.search("dropout|attention|rrelu", name)
    return draws or "empty" in name or "resize" in name


def is_documented_refusal(failure):
    return any(words in str(failure) for words in REFUSALS)


def describe(args, kwargs):
    return harness.map_tensors(lambda x: f"{x.dtype}{list(x.shape)}", (args, kwargs))


def check_operators(info, args, kwargs):
    """Yields what went wrong."""
    for operator, call_args, call_kwargs, is_saved in with_decompositions(calls_of(info.op, args, kwargs)):
        name = name_of(operator)
        if name not in wire.declared_operators():
            if is_saved and not left_out.reason(name):
                yield f"{name} is neither implemented nor in left_out.py"
        elif not has_numbers_for_tensors(operator, call_args):
            test = harness.case(name, values=not is_undefined(operator))
            try:
                harness.check_call(test, name, call_args, call_kwargs, may_fail=False)
            except AssertionError as failure:
                if not is_documented_refusal(failure):
                    yield f"{name}: {str(failure)[:200]!r} for {describe(call_args, call_kwargs)}"


def check_as_model(info, args, kwargs, folder):
    """Yields what went wrong. A sample that PyTorch cannot trace and run again has nothing to be compared with."""
    operators = [operator for operator, _, _ in calls_of(info.op, args, kwargs)]
    if not operators or any(is_undefined(op) or name_of(op) not in wire.declared_operators() for op in operators):
        return
    inputs = tuple(x.clone() for x in harness.tensors_in((args, kwargs)))

    def forward(_, *tensors):
        given = iter(tensors)
        own_args, own_kwargs = harness.map_tensors(lambda _: next(given), (args, kwargs))
        return tuple(harness.tensors_in(info.op(*own_args, **own_kwargs)))

    model = folder / "sample.ptl"
    try:
        traced = torch.jit.trace(driver.module_of(forward), harness.copied(inputs), check_trace=False)
        traced._save_for_lite_interpreter(str(model))
        (expected,) = driver.run_on_lite_interpreter(model, [inputs])
    except RuntimeError:
        return
    if expected.error or not all(map(representable, tree_leaves(expected.result))):
        return
    try:
        for path in (model, driver.optimize(model, folder / "optimized.ptl")):
            driver.assert_agree(driver.run_on_whittle(path, [inputs]), [expected], path.name)
    except AssertionError as failure:
        if not is_documented_refusal(failure):
            yield f"{str(failure)[:300]!r} for {describe(args, kwargs)}"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", OPINFOS)
def test_agrees_on_pytorchs_samples(name, tmp_path_factory):
    info = OPINFOS[name]
    check = partial(check_as_model, folder=tmp_path_factory.getbasetemp()) if THROUGH_OPTIMIZER else check_operators
    failures = [failure for sample in samples_of(info) for failure in check(info, *sample)]
    if failures and EXHAUSTIVE and name in UNSETTLED:
        pytest.xfail(UNSETTLED[name])
    assert not failures, "\n".join(failures[:5])


def is_core(name):
    base, _, overload = name.removeprefix("aten::").partition(".")
    operator = getattr(getattr(torch.ops.aten, base, None), overload or "default", None)
    return torch.Tag.core in getattr(operator, "tags", ())


def test_every_core_operator_is_there():
    schemas = (schema for schema in torch._C._jit_get_all_schemas() if schema.name.startswith("aten::"))
    names = {f"{schema.name}.{schema.overload_name}".rstrip(".") for schema in schemas}
    lacking = (name for name in names - wire.declared_operators().keys() if not left_out.reason(name))
    assert sorted(name for name in lacking if is_core(name)) == []
