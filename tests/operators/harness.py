"""Compares one of Whittle's operators with PyTorch's.

A file under cases/ is a table:

    CASES = [
        case("aten::add.Tensor", t(2, 3), t(3), alpha=2, dtypes=ALL),
        refused("aten::add.Tensor", t(2, 3), t(4)),
    ]

Each case also runs with its tensors transposed, strided and channels-last, at each of `dtypes`, and
in the operator's in-place and `out` forms. Values, dtypes, shapes, strides, aliasing and writes to
the arguments must be PyTorch's. Where PyTorch refuses a derived variant, so may Whittle.
"""

import contextlib
import functools
import itertools
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field

import torch

from tests.operators import wire

FLOATS = (torch.float32, torch.float64)
HALVES = (torch.float16, torch.bfloat16)
INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
COMPLEX = (torch.complex64, torch.complex128)
NUMBERS = FLOATS + INTEGERS
ALL = NUMBERS + HALVES + (torch.bool,)

# The largest error allowed, as a share of the expected value plus the tensor's typical magnitude.
TOLERANCES = {torch.float64: 1e-9, torch.float32: 2e-5, torch.float16: 4e-3, torch.bfloat16: 3e-2}
GENERATOR = torch.Generator().manual_seed(0)
torch.backends.quantized.engine = "qnnpack"  # That of PyTorch's mobile builds.


def t(*shape, dtype=torch.float32):
    """A tensor of seeded noise."""
    return retyped(torch.randn(shape, generator=GENERATOR), dtype)


def z(*shape, dtype=torch.complex64):
    """A complex tensor of seeded noise."""
    return torch.complex(t(*shape), t(*shape)).to(dtype)


def q(*shape, scale=0.023, zero_point=None, dtype=torch.quint8):
    """Quantized noise, a little of which saturates."""
    middle = 117 if dtype == torch.quint8 else -9
    return torch.quantize_per_tensor(t(*shape), scale, middle if zero_point is None else zero_point, dtype)


def q_channels(*shape, axis=0, dtype=torch.qint8):
    """Noise with a scale and a zero point for each index along an axis."""
    scales, zero_points = 0.02 + t(shape[axis]).abs() / 100, t(shape[axis], dtype=torch.uint8).long()
    return torch.quantize_per_channel(t(*shape), scales, zero_points, axis, dtype)


@contextlib.contextmanager
def fbgemm():
    """For what only PyTorch's server engine has."""
    torch.backends.quantized.engine = "fbgemm"
    try:
        yield
    finally:
        torch.backends.quantized.engine = "qnnpack"


def special():
    """The floats that trip kernels up."""
    return torch.tensor([math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 1e-30, 88.8, -104.0, 1e20])


def retyped(tensor, dtype):
    if dtype == torch.bool:
        return tensor > 0
    if dtype.is_floating_point:
        return tensor.to(dtype)
    if dtype.is_complex:
        return torch.complex(tensor, (3 * tensor + 1).sin()).to(dtype)
    scaled = (tensor * 4).nan_to_num(0).clamp(-100, 100).round()
    return (scaled.abs() if dtype == torch.uint8 else scaled).to(dtype)


@dataclass
class Rounded:
    """For `values`: this share of a quantized result's integers may be one off. Otherwise they must be equal."""

    ties: float


@dataclass
class Case:
    operator: str
    args: tuple
    kwargs: dict
    dtypes: tuple = ()
    must_fail: str | None = None
    values: bool | Rounded | Callable = True
    reference: object = field(default=None, repr=False)


def case(operator, *args, dtypes=(), values=True, reference=None, **kwargs):
    """A call that PyTorch accepts.

    dtypes: what to try in place of each float32 tensor.
    values: False for a result that is uninitialised or random. For results that are not unique, a function
        of them that is.
    reference: stands in for an operator that Python cannot call, or that PyTorch lacks. A dict has one
        for each of its forms, by name.
    """
    return Case(operator, args, kwargs, tuple(dtypes), None, values, reference)


def refused(operator, *args, saying="", **kwargs):
    """A call that Whittle must refuse, with a message that contains `saying`."""
    return Case(operator, args, kwargs, must_fail=saying)


def of_contiguous(function):
    """A reference for an operator that PyTorch fails on, or lays out by accident, with other layouts."""
    return lambda *args, **kwargs: function(*map_tensors(torch.Tensor.contiguous, args), **kwargs)


def scripted(operator, *args):
    """A case that PyTorch runs in TorchScript: for a generic operator, or one that changes a list or a dict."""
    call = operator.partition(".")[0].replace("::", ".")
    names = [f"a{i}" for i in range(len(args))]
    types = [torch._C._jit_try_infer_type(arg).type().annotation_str for arg in args]
    parameters = ", ".join(f"{name}: {kind}" for name, kind in zip(names, types, strict=True))
    source = f"def f({parameters}):\n  return torch.ops.{call}({', '.join(names)}), a0\n"

    def reference(first, *rest):
        result, changed = torch.jit.CompilationUnit(source).f(first, *rest)
        if isinstance(first, list | dict):  # TorchScript worked on a copy.
            first.clear()
            (first.extend if isinstance(first, list) else first.update)(changed)
        return result

    return case(operator, *args, reference=reference)


def map_tensors(function, value):
    if isinstance(value, torch.Tensor):
        return function(value)
    if isinstance(value, dict):
        return {map_tensors(function, key): map_tensors(function, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map_tensors(function, item) for item in value)
    return value


def map_elements(function, value):
    """Like map_tensors, but `function` sees the integers of a quantized tensor."""

    def apply(tensor):
        if not tensor.is_quantized:
            return function(tensor)
        return wire.quantized_view(function(wire.integers_of(tensor)), tensor.dtype, wire.scheme_of(tensor))

    return map_tensors(apply, value)


def tensors_in(value):
    found = []
    map_tensors(found.append, value)
    return found


def copied(value):
    """A deep copy that keeps strides and shared storages."""
    storages = {}

    @functools.cache  # By identity.
    def copy(tensor):
        storage = tensor.untyped_storage()
        clone = storages.setdefault(id(storage), (storage, storage.clone()))[1]
        return tensor.new_empty(0).set_(clone, tensor.storage_offset(), tensor.shape, tensor.stride())

    return map_elements(copy, value)


def transposed(tensor):
    backwards = list(reversed(range(tensor.dim())))
    return tensor.permute(backwards).contiguous().permute(backwards)


def strided(tensor):
    return tensor.new_zeros(*tensor.shape, 2)[..., 1].copy_(tensor)


def channels_last(tensor):
    formats = {4: torch.channels_last, 5: torch.channels_last_3d}
    return tensor.contiguous(memory_format=formats[tensor.dim()]) if tensor.dim() in formats else tensor


def dense_case(name, *given, **options):
    """A case of an operator that, in PyTorch, refuses or misreads tensors with unusual strides."""

    def dense(tensor):
        return tensor if channels_last(tensor) is tensor and tensor.dim() > 3 else tensor.contiguous()

    def reference(*args, **kwargs):
        args, kwargs = map_elements(dense, (args, kwargs))
        return pytorch_operator(name)(*args, **kwargs)

    return case(name, *given, reference=reference, **options)


@functools.cache
def pytorch_operator(name):
    namespace, _, rest = name.partition("::")
    base, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), base), overload or "default")


@functools.cache
def declared_schema(name):
    return torch._C.parse_schema(wire.declared_operators()[name].schema)


@functools.cache
def pytorch_schema(name):
    if name.startswith("whittle::"):
        return declared_schema(name)
    base, _, overload = name.partition(".")
    return next((s for s in torch._C._jit_get_schemas_for_operator(base) if s.overload_name == overload), None)


def positional(name, args, kwargs):
    """The arguments as bytecode gives them: up to the last that is specified, then `out`."""
    if not kwargs:
        return list(args)
    rest = [a for a in pytorch_schema(name).arguments[len(args) :] if not a.is_out]
    while rest and rest[-1].name not in kwargs:
        rest.pop()
    outs = [kwargs[a.name] for a in pytorch_schema(name).arguments if a.is_out]
    return [*args, *(kwargs.get(a.name, a.default_value) for a in rest), *outs]


def run_pytorch(test, name, args, kwargs):
    function = test.reference or pytorch_operator(name)
    function = function[name] if isinstance(function, dict) else function
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        result = function(*args, **kwargs)
        in_place = name != test.operator and name.partition(".")[0].endswith("_")
        if name.startswith("whittle::") and in_place:  # The in-place form of the reference.
            result = args[0].copy_(result)
    count = len(declared_schema(name).returns)
    return (result,) if count == 1 else tuple(result or ())


def magnitude_of(tensor):
    """The size of the terms that the elements were summed from, to which their rounding is proportional.

    It is the mean of the absolute values, but at most ten times their median, so that a few huge values hide no
    error in the others. A zero is mostly left by a clamp, a mask or padding, whatever the terms were, so the
    median leaves zeros out.
    """
    sizes = tensor[tensor.isfinite()].double().abs()
    return min(sizes.mean().item(), 10 * sizes[sizes > 0].median().item()) if sizes.any() else 0.0


def compare_tensors(got, want, values):
    assert (got.dtype, got.shape) == (want.dtype, want.shape), f"{got.dtype} {got.shape}, not {want.dtype} {want.shape}"
    if want.numel() == 0:
        return
    strides = [[s for s, size in zip(x.stride(), x.shape, strict=True) if size > 1] for x in (got, want)]
    assert strides[0] == strides[1], f"strides {got.stride()}, not {want.stride()}"
    if not values:
        return
    if want.is_quantized:
        compare(wire.scheme_of(got)[1:], wire.scheme_of(want)[1:])
        steps = (got.int_repr().long() - want.int_repr().long()).abs()
        assert steps.max() <= 1 and steps.sum() <= math.ceil(
            values.ties * want.numel() if isinstance(values, Rounded) else 0
        ), f"{steps.count_nonzero()} of {want.numel()} integers differ, by up to {steps.max()}"
        return
    if want.is_complex():
        got, want = torch.view_as_real(got), torch.view_as_real(want.resolve_conj())
    if not want.is_floating_point():
        assert torch.equal(got, want), f"{got}, not {want}"
        return
    tolerance = TOLERANCES[want.dtype]
    if torch.equal(got, want) or torch.allclose(got, want, rtol=tolerance, atol=0):  # Most do, and this is quick.
        return
    torch.testing.assert_close(got, want, rtol=tolerance, atol=tolerance * magnitude_of(want), equal_nan=True)


def compare(got, want, values=True):
    if isinstance(want, torch.dtype | torch.layout | torch.memory_format):
        want = wire.ENUM_NUMBERS[want]
    if isinstance(want, torch.ScriptObject | wire.Saved):
        return
    if isinstance(want, complex):  # Whittle holds it as a tensor.
        want = torch.tensor(want, dtype=torch.complex128)
    if isinstance(want, dict):
        got, want = list(got.items()), list(want.items())
    if isinstance(want, torch.Tensor):
        compare_tensors(got, want, values)
    elif isinstance(want, list | tuple):
        assert len(got) == len(want), f"{got}, not {want}"
        for pair in zip(got, want, strict=True):
            compare(*pair, values)
    else:
        close = isinstance(want, float) and (math.isclose(got, want, rel_tol=1e-12) or (got != got and want != want))
        assert type(got) is type(want) and (got == want or close), f"{got!r}, not {want!r}"


def aliasing(results, args):
    """For each result, the arguments whose storage it shares."""
    inputs = [x.untyped_storage() if x.numel() else None for x in tensors_in(args)]
    return [[i for i, s in enumerate(inputs) if x.numel() and s is x.untyped_storage()] for x in tensors_in(results)]


def without_numbers(values, pytorchs):
    """Leaves out the tensors that stand for complex numbers."""
    return [value for value, theirs in zip(values, pytorchs, strict=True) if not isinstance(theirs, complex)]


def check_call(test, name, args, kwargs, may_fail):
    """Returns PyTorch's results, or None if it refuses the call."""
    answer = wire.call(name, positional(name, args, kwargs))
    args, kwargs = copied((args, kwargs))
    try:
        expected = run_pytorch(test, name, args, kwargs)
    except (RuntimeError, IndexError, ValueError) as refusal:
        if not may_fail:
            raise
        # PyTorch leaves some dtypes out of its kernels; doing more is no fault.
        lacking = isinstance(refusal, NotImplementedError) or "not implemented for" in str(refusal)
        assert answer.error or lacking or may_fail == "freely", f"PyTorch refuses this: {refusal}"
        return None
    assert not answer.error, answer.error
    assert not answer.breaches, answer.breaches
    after = positional(name, args, kwargs)
    if callable(test.values):
        compare(answer.results, expected, values=False)
        compare(test.values(*answer.results), test.values(*expected))
    else:
        compare(answer.results, expected, test.values)
    compare(answer.args, after, test.values)
    # Where PyTorch flags a view as conjugated or negated, Whittle copies.
    if test.reference is None and not any(x.is_conj() or x.is_neg() for x in tensors_in(expected)):
        got = aliasing(without_numbers(answer.results, expected), without_numbers(answer.args, after))
        assert got == aliasing(expected, after), "the aliasing differs"
    return expected


@functools.cache
def other_forms(name):
    """The in-place and `out` operators that take the same arguments and share the function."""
    declared = wire.declared_operators()

    def arguments(schema):
        return [
            (a.name.replace("input", "self"), str(a.type))
            for a in torch._C.parse_schema(schema).arguments
            if not a.is_out
        ]

    own = declared[name]
    stem = name.partition(".")[0].replace("aten::__", "aten::__i").rstrip("_"), name.partition(".")[0].rstrip("_")
    return [
        (other, entry.form)
        for other, entry in declared.items()
        if own.form == "functional" != entry.form
        and entry.function == own.function
        and other.partition(".")[0].rstrip("_") in stem
        and arguments(entry.schema) == arguments(own.schema)
    ]


def variants(test):
    """Yields a label, a change to make to each tensor, and whether PyTorch may refuse the result."""
    yield "as given", lambda x: x, False
    tensors = tensors_in((test.args, test.kwargs))
    if any(x.dim() > 0 for x in tensors):
        yield "transposed", transposed, "as Whittle"
        yield "strided", strided, "as Whittle"
    if any(x.dim() in (4, 5) for x in tensors):
        yield "channels-last", channels_last, "as Whittle"
    for dtype in test.dtypes:
        yield str(dtype), lambda x, dtype=dtype: retyped(x, dtype) if x.dtype == torch.float32 else x, "freely"


def check(test):
    if test.must_fail is not None:
        error = wire.call(test.operator, positional(test.operator, test.args, test.kwargs)).error
        assert error.startswith(test.operator) and test.must_fail in error, error or "Whittle accepts this"
        return
    forms = other_forms(test.operator)
    for label, change, may_fail in variants(test):
        args, kwargs = map_elements(change, (test.args, test.kwargs))
        name = test.operator
        try:
            expected = check_call(test, name, args, kwargs, may_fail)
            for name, form in forms if expected else ():
                extra = {}
                if form == "out" and any(x.is_quantized for x in tensors_in(args)):
                    continue  # Whittle has no such forms.
                if form == "out":
                    extra[pytorch_schema(name).arguments[-1].name] = expected[0].new_zeros(expected[0].shape)
                check_call(test, name, args, kwargs | extra, "freely")
        except AssertionError as failure:
            raise AssertionError(f"{name}, {label}: {failure}") from None


def mixed(operator, *dtypes):
    """Cases of a binary operator for each pair of dtypes, with and without dimensions."""
    pairs = itertools.product(dtypes, repeat=2)
    return [case(operator, t(2, 3, dtype=a), t(*shape, dtype=b)) for a, b in pairs for shape in ((3,), ())]


def essentials(schema):
    """The names of the arguments count where a .pt2 passes them by name."""
    takes_tensors = "Tensor" in str(schema)

    def describe(argument):
        alias = argument.alias_info
        default = repr(argument.default_value) if argument.has_default_value() else None
        return (
            argument.name if takes_tensors else "",
            str(argument.type),
            default,
            alias is not None,
            alias is not None and alias.is_write,
        )

    def sets(argument):
        return set(argument.alias_info.before_set) if argument.alias_info else set()

    shared = [[bool(sets(a) & sets(r)) for a in schema.arguments] for r in schema.returns]
    return [describe(a) for a in schema.arguments], [describe(r)[1:] for r in schema.returns], shared


def wrong_schemas(names):
    """How those operators' schemas differ from PyTorch's."""
    pairs = ((declared_schema(name), pytorch_schema(name)) for name in names)
    return [
        f"{ours}  should be  {theirs}"
        for ours, theirs in pairs
        if theirs is None or essentials(theirs) != essentials(ours)
    ]
