"""Ordinary operators on complex values. OpInfo has many more samples of them."""

import itertools
import math

import torch

from tests.operators.harness import COMPLEX, case, refused, t, z

C64, C128 = COMPLEX
MASK = t(2, 3) > 0
INDEX = torch.tensor([2, 0, 2])
EDGES = torch.tensor([0, 1, -1, 1j, -1j, complex(math.inf, 1), complex(1, math.nan)])
PAIRS = [
    (z(2, 3), z(3)),
    (z(2, 3), t(2, 1)),
    (t(2, 3, dtype=torch.int64), z()),
    (t(2, 3), z(dtype=C128)),
    (z(3), t(2, 3, dtype=torch.float64)),
]
FUNCTIONS = """exp log log2 log10 log1p expm1 sqrt rsqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh sgn
    sigmoid reciprocal square neg abs"""


def both(operator, *args, **kwargs):
    """At both complex dtypes, in place of each float32 tensor."""
    return case(operator, *args, dtypes=COMPLEX, **kwargs)


VIEWS = [
    both("aten::reshape", t(2, 3, 4), [6, 4]),
    both("aten::permute", t(2, 3, 4), [2, 0, 1]),
    both("aten::contiguous", t(2, 3).t()),
    both("aten::clone", t(2, 3)),
    both("aten::dropout", t(2, 3), 0.5, False),
    both("aten::repeat", t(2, 3), [2, 1, 2]),
    both("aten::unbind.int", t(2, 3)),
    *(both("aten::cartesian_prod", vectors) for vectors in ([t(2)], [t(2), t(3)])),
    *(both(f"aten::{op}", t(2, 3)) for op in ("real", "conj", "mH", "is_complex", "is_floating_point", "element_size")),
    *(case("aten::view.dtype", x, dtype) for x in (t(2, 8), z(2, 4)) for dtype in (torch.float32, *COMPLEX)),
]
CASTS = [
    *(case("aten::to.dtype", z(2, 3), to) for to in (*COMPLEX, torch.float32, torch.float16, torch.int32, torch.bool)),
    *(case("aten::_to_copy", t(2, 3, dtype=own), dtype=C128) for own in (torch.float64, torch.int8, torch.bfloat16)),
    case("aten::to.dtype", torch.tensor([0, 1j, 2]), torch.bool),
    case("aten::to.dtype", z(2, 3), C64, False, True),
    case("aten::_to_copy", z(2, 3, 2, 2), memory_format=torch.channels_last),
    case("aten::_assert_tensor_metadata", z(2), None, None, C64),
    refused("aten::_assert_tensor_metadata", z(2), None, None, C128, saying="not exported for complex64"),
    *(case("aten::type_as", a, b) for a, b in PAIRS),
    *(case("aten::copy_", x, source) for x in (z(2, 3), t(2, 3)) for source in (t(3), z(3, dtype=C128))),
]
FACTORIES = [
    *(case(f"aten::{op}", [2, 3], dtype=dtype) for op in ("zeros", "ones") for dtype in COMPLEX),
    case("aten::eye", 3, dtype=C64),
    case("aten::full", [2], 1 - 2j),
    case("aten::full", [2], 3, dtype=C128),
    case("aten::scalar_tensor", 0.1j, dtype=C128),
    both("aten::ones_like", t(2, 3)),
    case("aten::zeros_like", z(2, 3), dtype=torch.int64),
    case("aten::new_full", z(2), [3], 2j),
    case("aten::fill_.Scalar", z(2, 3), 1 + 2j),
    case("aten::zero_", z(2, 3)),
]
MOVES = [
    case("aten::cat", [z(2, 3), t(1, 3), z(2, 3, dtype=C128)]),
    both("aten::stack", [t(2, 3), t(2, 3)], 2),
    *(case("aten::where.self", MASK, a, b) for a, b in PAIRS),
    case("aten::where.ScalarOther", MASK, t(2, 3), 2j),
    case("aten::masked_fill.Scalar", z(2, 3), MASK, 1j),
    both("aten::index.Tensor", t(2, 3), [None, INDEX]),
    both("aten::index_put", t(3, 2), [INDEX], t(3, 2), True),
    both("aten::slice_scatter", t(3, 4), t(3, 2), 1, 0, 2),
    case("aten::constant_pad_nd", z(2, 3), [1, 2], 1 - 1j),
    both("aten::pad", t(2, 5), [2, 1], "reflect"),
    both("aten::fft_fftshift", t(3, 4)),
    both("aten::sum.dim_IntList", t(2, 3, 4), [0, 2]),
    case("aten::sum", t(2, 3), dtype=C64),
    both("aten::mean.dim", t(2, 3), [1], True),
    both("aten::cumsum", t(2, 3), 1),
    both("aten::sum_to_size", t(2, 3), [3]),
    both("aten::combinations", t(3)),
]
ARITHMETIC = [
    *(case(f"aten::{op}.Tensor", *pair) for op in ("add", "sub", "mul", "div", "eq", "ne") for pair in PAIRS),
    *(case(f"aten::{op}.Scalar", x, 0.1 - 2j) for op in ("add", "rsub", "mul", "div") for x, _ in PAIRS),
    case("aten::mul.Scalar", t(3, dtype=torch.float64), 0.1j),
    case("aten::mul.Scalar", z(3), 3),
    case("aten::sub.Tensor", z(3), z(3), alpha=2 - 1j),
    case("aten::div.Tensor", z(3) * 1e30, z(3) * 1e30),
    *(case("aten::pow.Tensor_Scalar", z(2, 3), exponent) for exponent in (2, 0, 0.5, -3, 1 + 1j)),
    case("aten::pow.Tensor_Tensor", z(2, 3), t(3)),
    case("aten::pow.Scalar", 1j, t(3)),
    *(case(f"aten::{op}", z(2, 3), z(3), t(2, 1), value=2j) for op in ("addcmul", "addcdiv")),
    case("whittle::affine.Scalar", z(3), 2.0, 0.5, reference=lambda x, scale, shift: x * scale + shift),
    *(case(f"aten::{op}", z(2, 3, dtype=dtype)) for op in FUNCTIONS.split() for dtype in COMPLEX),
    *(case(f"aten::{op}", z(3, dtype=C128) * 1e-12) for op in ("log1p", "expm1")),
    *(case(f"aten::{op}", EDGES) for op in ("abs", "isnan", "isinf", "isfinite")),
    *(both(f"aten::{op}.dim", t(3, 4), [1]) for op in ("var", "std")),
    both("aten::linalg_vector_norm", t(3, 4), 3, [0]),
    both("aten::linalg_norm", t(3, 4)),
    *(case("aten::dist", *pair, 3) for pair in PAIRS),
    both("aten::pairwise_distance", t(2, 3), t(3), 2.0, 0.5),
]
PRODUCTS = [
    both("aten::matmul", t(2, 3, 4), t(4, 5)),
    both("aten::vdot", t(4), t(4)),
    both("aten::addmm", t(5), t(3, 4), t(4, 5), beta=2, alpha=3),
    *(both("aten::linear", t(3, 4), t(5, 4), bias) for bias in (None, t(5))),
    both("aten::conv1d", t(1, 2, 6), t(3, 2, 2), t(3)),
    both("aten::einsum", "bix,iox->box", [t(2, 3, 4), t(3, 5, 4)]),
    both("aten::einsum", "i,ij,j", [t(3), t(3, 4), t(4)]),
    case("aten::outer", t(3), z(2)),
]
TRUTHS = [
    *(case(f"aten::{op}", EDGES) for op in ("all", "any", "logical_not", "count_nonzero", "nonzero", "nonzero_numpy")),
    *(case(f"aten::logical_{op}", EDGES, other) for op in ("and", "xor") for other in (EDGES.flip(0), t(7) > 0)),
    case("aten::any.dim", z(2, 3) * MASK, 1, True),
    case("aten::nonzero_static", EDGES, size=8),
]
SQUARE = z(2, 3, 3) + 3 * torch.eye(3)
HERMITIAN = SQUARE @ SQUARE.mH
# These operators ignore the imaginary part of the diagonal.
HALF_READ = HERMITIAN + 1j * torch.eye(3)
SIDES = (z(3), z(2, 3), z(3, 4), z(4, 1, 3, 2))
MATRICES = [
    *(case(f"aten::linalg_{op}", SQUARE.to(dtype)) for op in ("inv", "matrix_exp", "svdvals") for dtype in COMPLEX),
    *(case("aten::linalg_matrix_power", SQUARE, n) for n in (-2, 0, 3)),
    *(case("aten::linalg_solve", SQUARE, sides) for sides in SIDES),
    case("aten::linalg_solve", SQUARE, z(2, 4, 3), left=False),
    # At twice their size, these sides have the shape of a batch of vectors.
    case("aten::linalg_solve", z(4, 2, 2) + 3 * torch.eye(2), z(2, 2)),
    *(
        case("aten::linalg_solve_triangular", SQUARE, z(3, 3), upper=upper, left=left, unitriangular=unit)
        for upper, left, unit in itertools.product((False, True), repeat=3)
    ),
    *(case("aten::linalg_cholesky", HALF_READ, upper=upper) for upper in (False, True)),
    *(case("aten::linalg_eigvalsh", HALF_READ, half) for half in "LU"),
    case("aten::linalg_pinv.atol_rtol_float", z(2, 4, 2)),
    case("aten::linalg_pinv.atol_rtol_float", HALF_READ, hermitian=True),
    # The smaller value is above the default threshold, but by less than twice.
    case("aten::linalg_pinv.atol_rtol_tensor", torch.tensor([1, 3e-7j]).diag()),
    case("aten::pinverse", z(2, 4)),
]
REFUSALS = [
    refused("aten::linalg_inv", z(2, 3), saying="shape [2, 3] is not that of square"),
    refused("aten::linalg_inv", 0 * z(2, 2), saying="singular"),
    refused("aten::linalg_svdvals", z(3), saying="not that of matrices"),
    refused("aten::linalg_solve", t(2, 2), z(2, 2), saying="dtype"),
    refused("aten::linalg_solve", z(2, 2), z(3, 2), saying="shapes [2, 2] and [3, 2] make no system"),
    refused("aten::linalg_pinv.atol_rtol_tensor", t(2, 2), atol=z(), saying="must be real"),
    refused("aten::relu", z(3), saying="argument 1 cannot be complex64; use the real and imaginary parts"),
    refused("aten::maximum", t(3), z(3, dtype=C128), saying="argument 2 cannot be complex128"),
    refused("aten::item", z(), saying="cannot be complex64"),
    refused("aten::str", [[z(1)]], saying="cannot be complex64"),
    refused("aten::index_select", t(3), 0, z(1), saying="argument 3 cannot be complex64"),
    refused("aten::lerp.Tensor", z(3), z(3), z(3), saying="argument 3 cannot be complex64"),
    refused("aten::mul.Scalar", t(3), "text", saying="needs a number"),
    refused("aten::mul.Scalar", t(3), t(3), saying="needs a number"),
    refused("aten::mul.Scalar", t(3, dtype=torch.float16), 1j, saying="complex32"),
    refused("aten::mul_.Tensor", t(3), z(3), saying="cannot write complex64"),
    refused("aten::fill_.Scalar", t(3), 1j, saying="cannot be converted to float32"),
    refused("aten::div.Tensor_mode", z(3), z(3), rounding_mode="floor", saying="rounding_mode"),
    refused("aten::mm", t(2, 2), z(2, 2), saying="one dtype"),
    refused("aten::einsum", ",".join("i" * 9), [z(2)] * 9, saying="at most 8"),
    refused("aten::linalg_norm", z(2, 2), 2, saying="singular values"),
    refused("aten::randn", [2], dtype=C64, saying="not supported"),
]

CASES = VIEWS + CASTS + FACTORIES + MOVES + ARITHMETIC + PRODUCTS + TRUTHS + MATRICES + REFUSALS
