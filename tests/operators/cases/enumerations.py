import torch

from tests.operators.harness import ALL, FLOATS, case, refused, t

sparse = t(3, 4).relu()

CASES = [
    *(case("aten::nonzero_static", sparse, size=size, fill_value=-2, dtypes=ALL) for size in (0, 3, 20)),
    refused("aten::nonzero_static", sparse, size=-1),
    *(case("aten::combinations", t(4), r, repeats, dtypes=ALL) for r in (0, 1, 3, 5) for repeats in (False, True)),
    case("aten::combinations", t(0), 2, True),
    refused("aten::combinations", t(200), 100, saying="too many"),
    refused("aten::combinations", sparse, saying="[3, 4]"),
    *(case("aten::vander", t(4), n, rising, dtypes=FLOATS) for n in (None, 0, 3) for rising in (False, True)),
    *(case("aten::linalg_vander", t(2, 3), N=n, dtypes=(*FLOATS, torch.int32)) for n in (None, 5)),
]
