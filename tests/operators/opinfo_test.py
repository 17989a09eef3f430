"""Compares Whittle with PyTorch on PyTorch's own samples, the OpInfo database of the installed package.

Each operator call that a sample makes is checked, and so is each call of its decomposition into Core ATen.
An operator that Whittle lacks must be in left_out.py. The last test prints how many samples could not be
compared, and why.

WHITTLE_SAMPLES=all        every sample, in place of a few for each operator
WHITTLE_DTYPES=int64,bool  at these dtypes, in place of float32 or else the first that PyTorch supports
WHITTLE_THROUGH=optimizer  each sample as a traced model, before and after the optimizer
"""

import contextlib
import os
import random
import re
from collections import Counter, defaultdict
from functools import cache, partial

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tests.operators import harness, left_out, wire
from tests.operators.invariants import INVARIANTS, of_qr
from tests.operators.opinfo import OPINFOS
from tests.optimizer import driver

EXHAUSTIVE = os.environ.get("WHITTLE_SAMPLES") == "all"
THROUGH_OPTIMIZER = os.environ.get("WHITTLE_THROUGH") == "optimizer"
FEW = 3
DTYPES = os.environ.get("WHITTLE_DTYPES", "").replace(",", " ").split()
REFUSALS = ("training mode", "dropout is for training", "float32 and float64 alone", "tensor of shape [0]")
REFUSALS += ("use the real and imaginary parts", "ScalarType 9 is not", "ScalarType 10 is not", "window must be real")
REFUSALS += ("which complex matrices lack", "8-bit integers would wrap")
# These also run at complex64 by default.
SPECTRAL = re.compile(r"fft\..*|i?stft")
UNSETTLED = {
    "nn.functional.binary_cross_entropy_with_logits": "with negative weights, a sum cancels and leaves its rounding",
}
OPEN_TIES = re.compile(r"aten::(sort|argsort|topk|kthvalue|mode|(nan)?median\.dim)")
ROUNDED_ONCE = re.compile(r"aten::(.*(loss|entropy).*|grid_sampler.*|histc|native_layer_norm|.*matrix_exp)")
# The least number of samples that must be compared, of all and of a few for each operator. Otherwise it is half.
FLOORS_OF_ALL = {
    "float32": 12_300,
    "float64": 12_300,
    "float16": 11_700,
    "bfloat16": 11_700,
    "int64": 7_300,
    "uint8": 6_900,
    "bool": 3_350,
}
FLOORS = {} if THROUGH_OPTIMIZER else FLOORS_OF_ALL if EXHAUSTIVE else {"float32": 1_400}
COMPARED = "compared"
MAX_RANK = 8
DECOMPOSITIONS = torch.export.default_decompositions().materialize()

torch.set_num_threads(1)


class DroppedError(Exception):
    """There is nothing to compare, for this reason."""


@cache
def name_of(operator):
    schema = operator._schema
    return f"{schema.name}.{schema.overload_name}".rstrip(".")


def representable(value):
    if isinstance(value, torch.Tensor):
        return value.layout == torch.strided and value.dim() <= MAX_RANK and representable(value.dtype)
    if isinstance(value, torch.dtype | torch.layout):
        return value in wire.ENUM_NUMBERS
    return value is None or isinstance(value, int | float | complex | str | torch.device | torch.memory_format)


class Recorder(TorchDispatchMode):
    """In inference mode, composite operators arrive whole, as they do in a saved model.

    A call that Whittle's values cannot express is recorded with None for its arguments.
    """

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, _types, args=(), kwargs=None):
        kwargs = kwargs or {}
        usable = all(map(representable, tree_leaves((args, kwargs))))
        before = harness.copied((args, kwargs)) if usable else None
        result = operator(*args, **kwargs)
        usable = usable and all(map(representable, tree_leaves(result)))
        self.calls.append((operator, *(before if usable else (None, None))))
        return result


def calls_of(function, args, kwargs):
    with torch.inference_mode():
        args, kwargs = harness.copied((args, kwargs))
        with Recorder() as recorder:
            function(*args, **kwargs)
    return recorder.calls


def is_left_out(name):
    return name not in wire.declared_operators() and left_out.reason(name)


def decomposed(operator, args, kwargs, seen, depth=1):
    """Yields the inner calls, but only the first of those that differ in their tensors' values alone."""
    if operator not in DECOMPOSITIONS or depth > 4 or is_left_out(name_of(operator)):
        return
    try:
        inner = calls_of(DECOMPOSITIONS[operator], args, kwargs)
    except Exception:  # Some work only on the exporter's fake tensors.
        return
    for call in inner:
        if call[0] != operator and call[1] is not None and (key := (call[0], repr(describe(*call[1:])))) not in seen:
            seen.add(key)
            yield call
            yield from decomposed(*call, seen, depth + 1)


def samples_of(info):
    """Yields the name of a dtype, and a sample's arguments."""
    known = harness.ALL + harness.COMPLEX
    supported = [str(dtype).removeprefix("torch.") for dtype in known if dtype in info.supported_dtypes("cpu")]
    wanted = DTYPES or supported[:1] + (["complex64"] if SPECTRAL.fullmatch(info.name) else [])
    for dtype in [dtype for dtype in supported if dtype in wanted]:
        torch.manual_seed(0)
        samples = list(info.sample_inputs("cpu", getattr(torch, dtype), set_seed=False))
        for sample in samples if EXHAUSTIVE else random.Random(0).sample(samples, min(FEW, len(samples))):
            yield dtype, (sample.input, *sample.args), sample.kwargs


def calls_of_sample(info, args, kwargs):
    if not all(map(representable, harness.tensors_in((args, kwargs)))):
        raise DroppedError("an input is sparse, or has more than 8 dimensions")
    calls = calls_of(info.op, args, kwargs)
    if not calls:
        raise DroppedError("PyTorch calls no operator")
    return calls


@cache
def overload_taking(operator, numbers):
    """Python passes numbers where a schema has tensors. A saved model calls the overload with Scalars there."""

    def types(overload):
        return [str(argument.type) for argument in overload._schema.arguments]

    wanted = [
        kind.replace("Tensor", "number") if i in numbers and "List" not in kind else kind
        for i, kind in enumerate(types(operator))
    ]
    if wanted == types(operator):
        return operator
    overloads = (getattr(operator.overloadpacket, name) for name in operator.overloadpacket.overloads())
    return next((o for o in overloads if types(o) == wanted and name_of(o) in wire.declared_operators()), None)


@cache
def is_undefined(operator):
    """Whether its values are random or uninitialised."""
    name = name_of(operator)
    draws = torch.Tag.nondeterministic_seeded in operator.tags and not re.search("dropout|attention|rrelu", name)
    return draws or "empty" in name or "resize" in name


def describe(args, kwargs):
    return harness.map_tensors(lambda x: f"{x.dtype}{list(x.shape)}/{list(x.stride())}", (args, kwargs))


def explain(failure, name, args, kwargs):
    for words in REFUSALS:
        if words in str(failure):
            raise DroppedError(f"a documented refusal: {words}")
    return f"{name}: {str(failure)[:300]!r} for {describe(args, kwargs)}"


def passes(test, args, kwargs):
    try:
        harness.check_call(test, test.operator, args, kwargs, may_fail=False)
    except (AssertionError, RuntimeError):
        return False
    return True


def agrees_but_for_ties(name, args, kwargs):
    """Which of several equal elements an index names is left open, so it need only name one of the right value."""
    if not OPEN_TIES.fullmatch(name) or not passes(harness.case(name, values=False), args, kwargs):
        return False
    names = [argument.name for argument in harness.pytorch_schema(name).arguments]
    dim = (dict(zip(names, args, strict=False)) | kwargs).get("dim", -1)

    def picked(results):
        indices = results[-1] if results[-1].dim() == args[0].dim() else results[-1].unsqueeze(dim)
        distinct = bool(indices.sort(dim).values.diff(dim=dim).all())
        return [*results[:-1], args[0].gather(dim, indices), distinct]

    want = harness.run_pytorch(harness.case(name), name, args, kwargs)
    try:
        harness.compare(picked(wire.call(name, harness.positional(name, args, kwargs)).results), picked(want))
    except AssertionError:
        return False
    return True


def agrees_in_float32(name, args, kwargs):
    """Whittle rounds to 16 bits once, where PyTorch may round each step and lose much to cancellation."""
    dtype = next((x.dtype for x in harness.tensors_in(args) if x.dtype in harness.HALVES), None)

    def reference(*args, **kwargs):
        args, kwargs = harness.map_tensors(lambda x: x.float() if x.dtype == dtype else x, (args, kwargs))
        results = harness.pytorch_operator(name)(*args, **kwargs)
        return harness.map_tensors(lambda x: x.to(dtype) if x.dtype == torch.float32 else x, results)

    return ROUNDED_ONCE.fullmatch(name) and passes(harness.case(name, reference=reference), args, kwargs)


def agrees_as_product(name, args, kwargs):
    """Nearly dependent columns magnify rounding in Q, PyTorch's too, but not in the product of the factors."""
    if (
        name != "aten::linalg_qr"
        or args[0].is_complex()
        or not args[0].numel()
        or torch.linalg.cond(args[0]).max() < 100
    ):
        return False
    return passes(harness.case(name, values=of_qr), args, kwargs)


def agrees_with_wide_weights(name, args, kwargs):
    """PyTorch sums cov's weights at their own dtype, even if the observations have a wider one."""

    def reference(x, *, aweights, **rest):
        return torch.cov(x, aweights=aweights.to(x.dtype), **rest)

    applies = name == "aten::cov" and args[0].dtype == torch.float64 and kwargs.get("aweights") is not None
    return applies and passes(harness.case(name, reference=reference), args, kwargs)


def agrees_in_complex128(name, args, kwargs):
    """PyTorch's complex64 power loses digits in its logarithm."""

    def reference(*args):
        return torch.pow(*(x.to(torch.complex128) for x in args)).to(torch.complex64)

    applies = name == "aten::pow.Tensor_Tensor" and args[0].dtype == torch.complex64
    return applies and passes(harness.case(name, reference=reference), args, kwargs)


def check_call(operator, args, kwargs, in_place=False):
    """Yields what went wrong."""
    name = name_of(operator)
    if args is None:
        raise DroppedError("a call has a value that Whittle lacks, such as a sparse tensor")
    if name not in wire.declared_operators():
        if left_out.reason(name):
            raise DroppedError(f"left out: {left_out.reason(name)}")
        yield f"{name} is neither implemented nor in left_out.py"
        return
    operator = overload_taking(
        operator, tuple(i for i, arg in enumerate(args) if isinstance(arg, int | float | complex))
    )
    if operator is None:
        raise DroppedError("a number stands for a tensor, which a saved model cannot do")
    name = name_of(operator)
    if name in ("aten::fmod.Tensor", "aten::remainder.Tensor") and ((args[0] / args[1]).isinf() & (args[1] != 0)).any():
        raise DroppedError("a quotient overflows, for which PyTorch's scalar and vector code disagree")
    if re.match(r"aten::(b?add(b?mm|mv|r)|lerp)", name) and any(
        isinstance(x, complex) for x in (*args, *kwargs.values())
    ):
        raise DroppedError("a documented refusal: beta, alpha and a weight of lerp are real")
    if name == "aten::_conj" and args[0].clone().stride() != args[0].stride():
        raise DroppedError("a documented difference: conj gives a dense copy")
    in_place &= name != "aten::mvlgamma" or args[0].is_floating_point()  # On integers, PyTorch's would abort.
    test = harness.case(name, values=INVARIANTS.get(name, not is_undefined(operator)))
    try:
        expected = harness.check_call(test, name, args, kwargs, may_fail=False)
        for name, form in harness.other_forms(test.operator) if in_place else ():
            if form == "in_place" and expected[0].shape == args[0].shape:
                harness.check_call(test, name, args, kwargs, may_fail="freely")
    except AssertionError as failure:
        others = (
            agrees_but_for_ties,
            agrees_in_float32,
            agrees_as_product,
            agrees_with_wide_weights,
            agrees_in_complex128,
        )
        if not any(agrees(name, args, kwargs) for agrees in others):
            yield explain(failure, name, args, kwargs)


def check_operators(info, args, kwargs, seen):
    """Yields what went wrong. The sample counts as dropped if any of its own calls is."""
    dropped = None
    for call in calls_of_sample(info, args, kwargs):
        try:
            yield from check_call(*call, in_place=True)
        except DroppedError as reason:
            dropped = reason
        for inner in decomposed(*call, seen) if call[1] is not None else ():
            # An exported model holds none that is decomposed further.
            if name_of(inner[0]) in wire.declared_operators() or inner[0] not in DECOMPOSITIONS:
                with contextlib.suppress(DroppedError):
                    yield from check_call(*inner)
    if dropped:
        raise dropped


def check_as_model(info, args, kwargs, folder):
    """Yields what went wrong."""
    operators = [operator for operator, _, _ in calls_of_sample(info, args, kwargs)]
    if any(is_undefined(operator) for operator in operators):
        raise DroppedError("the values are random or uninitialised")
    if any(name_of(operator) in INVARIANTS for operator in operators):
        raise DroppedError("the vectors' signs are left open")
    if any(name_of(operator) not in wire.declared_operators() for operator in operators):
        raise DroppedError("an operator is left out")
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
        raise DroppedError("PyTorch cannot trace and save it") from None
    if expected.error or not all(map(representable, tree_leaves(expected.result))):
        raise DroppedError("PyTorch's lite interpreter fails, or gives a value that Whittle lacks")
    try:
        for path in (model, driver.optimize(model, folder / "optimized.ptl")):
            driver.assert_agree(driver.run_on_whittle(path, [inputs]), [expected], path.name)
    except AssertionError as failure:
        yield explain(failure, info.name, args, kwargs)


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """For an OpInfo's name, gives what went wrong and the count of its samples by dtype and outcome."""
    as_model = partial(check_as_model, folder=tmp_path_factory.getbasetemp())
    check = as_model if THROUGH_OPTIMIZER else partial(check_operators, seen=set())

    @cache
    def run(name):
        failures, counts = [], Counter()
        for dtype, args, kwargs in samples_of(OPINFOS[name]):
            try:
                for failure in check(OPINFOS[name], args, kwargs):
                    failures.append(failure)
                counts[dtype, COMPARED] += 1
            except DroppedError as reason:
                counts[dtype, str(reason)] += 1
        return failures, counts

    return run


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", OPINFOS)
def test_agrees_on_pytorchs_samples(name, sweep):
    failures, _ = sweep(name)
    if EXHAUSTIVE and name in UNSETTLED and len(failures) == 1:
        pytest.xfail(UNSETTLED[name])
    assert not failures, "\n".join(failures[:5])


@pytest.mark.filterwarnings("ignore")
def test_enough_samples_are_compared(sweep, capsys):
    outcomes = defaultdict(Counter)
    for name in OPINFOS:
        for (dtype, outcome), count in sweep(name)[1].items():
            outcomes[dtype][outcome] += count
    with capsys.disabled():
        for dtype, counts in outcomes.items():
            print(f"\n{dtype}: {counts[COMPARED]} of {counts.total()} samples were compared")
            for reason, count in counts.most_common():
                if reason != COMPARED:
                    print(f"{count:7} dropped: {reason}")
    for dtype in DTYPES or ["float32"]:
        assert outcomes[dtype][COMPARED] >= FLOORS.get(dtype, outcomes[dtype].total() / 2), dtype
