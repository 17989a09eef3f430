import math

import torch

from tests.operators.harness import ALL, case, refused, scripted, t

READS = ["item", "_local_scalar_dense", "Bool.Tensor", "is_nonzero", "Float.Tensor", "Int.Tensor"]
DATA = [[1, 2], [[0.5, -1.5], [2.0, 3.0]], [True, False], [[[1], [2]]]]
NUMBERS = [3, -2.5, True]


def tolist(tensor, depth, item_type):
    return (tensor.tolist(),)  # A tuple, since the schema leaves the number of results open.


CASES = [
    *(case(f"aten::{op}", x, dtypes=ALL) for op in READS for x in (torch.tensor(2.75), torch.zeros(1, 1), t(3)[2:])),
    *(case(f"aten::{op}Implicit", torch.tensor(x)) for op in ("Scalar", "Float") for x in (2.5, 3)),
    case("aten::IntImplicit", torch.tensor(3)),
    *(case("prim::tolist", t(*shape), len(shape), 1, reference=tolist) for shape in ((), (2, 3), (2, 0))),
    case("prim::tolist", t(4, dtype=torch.int64), 1, 0, reference=tolist),
    case("prim::tolist", t(4) > 0, 1, 2, reference=tolist),
    *(case("prim::NumToTensor.Scalar", x) for x in (3, 0.1)),
    case("prim::NumToTensor.bool", True),
    *(case(f"aten::{op}.{type(x).__name__}", x) for op in ("tensor", "as_tensor") for x in NUMBERS),
    *(scripted(op, data) for op in ("aten::tensor", "aten::as_tensor.list") for data in DATA),
    *(case("aten::tensor", [1.5, 0.0, 3.0], dtype=dtype, reference=torch.tensor) for dtype in ALL),
    case("aten::tensor.int", 3, dtype=torch.float64),
    case("aten::tensor", [[], []], reference=torch.tensor),
    case("aten::as_tensor", t(2, 3)),
    case("aten::as_tensor", t(2, 3), dtype=torch.int32, dtypes=ALL),
    *(case("aten::_shape_as_tensor", x) for x in (t(), t(2, 3))),
    *(refused(f"aten::{op}", x, saying="one element") for op in ("item", "Bool.Tensor") for x in (t(0), t(2))),
    refused("aten::Int.Tensor", torch.tensor(math.nan), saying="does not fit"),
    refused("aten::IntImplicit", t(), saying="as an int"),
    refused("prim::tolist", t(2), 2, 1, saying="annotated type"),
    refused("prim::tolist", 1, saying="needs a Tensor"),
    *(refused("aten::tensor", data, saying="nested lists") for data in ([[1], [2, 3]], [1, [2]], ["a"], [[], [1]])),
    refused("aten::tensor", [[[[[[[[[[1]]]]]]]]]], saying="dimensions"),
]
