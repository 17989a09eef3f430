import torch

from tests.operators.harness import FLOATS, case, refused, t

y = t(3, 4, 5)
places = [(t(count).abs() + 0.5).cumsum(0) for count in y.shape]
DTYPES = (*FLOATS, torch.int64)

CASES = [
    *(
        test
        for op in ("aten::trapezoid", "aten::trapz", "aten::cumulative_trapezoid")
        for test in (
            case(f"{op}.dx", y, dx=0.3, dim=1, dtypes=DTYPES),
            case(f"{op}.dx", t(2, 1)),
            case(f"{op}.x", y, places[1], dim=1, dtypes=DTYPES),
            case(f"{op}.x", y, t(4, 5)),
        )
    ),
    refused("aten::trapezoid.x", y, places[0], saying="3 coordinates"),
    *(
        test
        for edges in ({"edge_order": 1}, {"edge_order": 2})
        for test in (
            case("aten::gradient.scalarint", y, dtypes=DTYPES, **edges),
            case("aten::gradient.scalarint", y, spacing=0.5, dim=-1, **edges),
            case("aten::gradient.scalararray", y, spacing=2, dim=[2, 0], **edges),
            case("aten::gradient.array", y, dim=[1], **edges),
            case("aten::gradient.scalarrayint", y, spacing=[1.0, 2.0, 0.5], **edges),
            case("aten::gradient.scalarrayarray", y, spacing=[3, 2], dim=[0, 1], **edges),
            case("aten::gradient.tensorarrayint", y, spacing=places, dtypes=FLOATS, **edges),
            case("aten::gradient.tensorarray", y, spacing=places[1:2], dim=[1], **edges),
        )
    ),
    case("aten::gradient.scalarint", t(2)),
    refused("aten::gradient.scalarint", t(2), edge_order=2, saying="more than 2 samples"),
    refused("aten::gradient.scalarrayint", y, spacing=[1.0], saying="each of 3"),
]
