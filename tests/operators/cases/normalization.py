import torch

from tests.operators.harness import FLOATS, HALVES, case, dense_case, refused, special, t

REALS = FLOATS + HALVES
SHAPES = [(4, 6), (2, 6, 5), (2, 6, 3, 7), (2, 6, 2, 3, 2)]
AFFINE = (t(6), t(6))
RUNNING = (t(6), t(6).abs() + 0.5)
NEITHER = (None, None)
IMAGE = t(2, 6, 3, 7)

CASES = [
    *(
        case("aten::batch_norm", t(*shape), *AFFINE, *RUNNING, training, 0.1, 1e-5, False, dtypes=REALS)
        for shape in SHAPES
        for training in (False, True)
    ),
    case("aten::batch_norm", IMAGE, *NEITHER, *NEITHER, True, 0.1, 1e-3, False),
    case("aten::batch_norm", t(0, 6, 2), *AFFINE, *RUNNING, False, 0.1, 1e-5, False),
    case("aten::batch_norm", special().expand(1, 6, 13), *AFFINE, *RUNNING, False, 0.1, 1e-5, False),
    case("aten::batch_norm", IMAGE.half(), *AFFINE, *RUNNING, False, 0.1, 1e-5, False),
    *(
        case(f"aten::{op}", IMAGE, *AFFINE, *RUNNING, training, 0.2, 1e-5, dtypes=REALS)
        for op in ("native_batch_norm", "_native_batch_norm_legit")
        for training in (False, True)
    ),
    case("aten::_native_batch_norm_legit_no_training", IMAGE, *AFFINE, *RUNNING, 0.1, 1e-5, dtypes=REALS),
    case("aten::_native_batch_norm_legit.no_stats", IMAGE, *AFFINE, True, 0.1, 1e-5, dtypes=REALS),
    *(
        case("aten::instance_norm", t(*shape), *AFFINE, *running, measures, 0.1, 1e-5, False, dtypes=REALS)
        for shape in SHAPES[1:3]
        for running, measures in ((NEITHER, True), (RUNNING, True), (RUNNING, False))
    ),
    case("aten::instance_norm", t(1, 2, 90, 90) + 5, *NEITHER, *NEITHER, True, 0.1, 1e-5, False),
    *(case("aten::group_norm", t(*shape), 2, *AFFINE, dtypes=REALS) for shape in SHAPES),
    *(case("aten::group_norm", x, 6) for x in (IMAGE, t(0, 6, 2))),
    dense_case("aten::native_group_norm", IMAGE, *AFFINE, 2, 6, 21, 3, 1e-5),
    *(
        case(f"aten::{op}", t(*shape), row, t(*row), t(*row), 1e-5, dtypes=REALS)
        for op in ("layer_norm", "native_layer_norm")
        for shape, row in (((3, 5), [5]), ((2, 3, 4, 5), [4, 5]), ((2, 777), [777]), ((0, 4), [4]), ((6,), [6]))
    ),
    case("aten::layer_norm", t(3, 40) + 10, [40]),
    case("aten::layer_norm", t(3, 0), [0]),
    case("aten::layer_norm", special()[:12].view(4, 3), [3]),
    case("aten::native_layer_norm", t(3, 5).bfloat16(), [5], t(5), t(5), 1e-5),
    case("aten::rms_norm", t(2, 3, 4, 5), [4, 5], t(4, 5), 1e-3, dtypes=REALS),
    case("aten::rms_norm", t(3, 20) * 1e-4, [20], dtypes=FLOATS),
    refused("aten::batch_norm", t(2, 5), *AFFINE, *RUNNING, False, 0.1, 1e-5, False, saying="of 5 elements"),
    refused("aten::batch_norm", t(6), *AFFINE, *RUNNING, False, 0.1, 1e-5, False, saying="shape [6]"),
    refused("aten::batch_norm", IMAGE, *AFFINE, t(6).int(), t(6), True, 0.1, 1e-5, False, saying="int32 statistics"),
    *(refused("aten::group_norm", IMAGE, groups, saying="groups") for groups in (0, 4)),
    refused("aten::native_group_norm", IMAGE, *AFFINE, 2, 6, 22, 3, 1e-5, saying="HxW"),
    *(refused("aten::layer_norm", t(2, 3), row, saying="does not end in") for row in ([2], [], [1, 2, 3])),
    refused("aten::layer_norm", t(2, 3), [3], t(2), saying="of 3 elements"),
    refused("aten::layer_norm", t(2, 3, dtype=torch.int64), [3], saying="int64"),
]
