from tests.operators.harness import ALL, case, refused, t

x = t(2, 3, 4, 5)
PADS = {1: ([2, 1], [-1, 3], [0, 0]), 2: ([1, 2, 3, 0], [-1, 2, 1, -2]), 3: ([1, 2, 0, 1, 2, 1],)}
SHAPES = {1: (2, 3, 5), 2: (2, 3, 4, 5), 3: (2, 2, 3, 4, 3)}
HUGE = 2**63 - 1

CASES = [
    *(case("aten::constant_pad_nd", x, pads, 1.5) for pads in ([], [1, 2], [-1, 2, 0, -3], [-1, -1], [1] * 8, [-5, 2])),
    case("aten::constant_pad_nd", t(3), [1, 2], 3, dtypes=ALL),
    case("aten::constant_pad_nd", t(0, 2), [0, 1, 1, 1]),
    *(
        case(f"aten::{op}_pad{rank}d", t(*shape), pads)
        for op in ("reflection", "replication")
        for rank, choices in PADS.items()
        for pads in choices
        for shape in (SHAPES[rank], SHAPES[rank][1:])
    ),
    *(case("aten::_pad_circular", t(*SHAPES[rank]), pads) for rank, choices in PADS.items() for pads in choices),
    *(
        case("aten::pad", x, [2, 1, 0, 3], mode, dtypes=ALL)
        for mode in ("constant", "reflect", "replicate", "circular")
    ),
    case("aten::pad", x, [1, 1], "constant", -float("inf")),
    case("aten::pad", t(2, 2), [9, 7], "replicate"),
    case("aten::pad", t(2, 3), [3, 3], "circular"),
    case("aten::pad", t(0, 2, 3), [1, 1], "reflect"),
    *(refused("aten::constant_pad_nd", t(3), pads, saying="do not suit") for pads in ([1], [1] * 4)),
    refused("aten::constant_pad_nd", t(3), [-2, -2], saying="crop"),
    refused("aten::constant_pad_nd", t(3), [HUGE, HUGE], saying="too large"),
    refused("aten::reflection_pad1d", t(2, 3), [3, 0], saying="too large for size 3"),
    refused("aten::reflection_pad2d", t(2, 3), [1] * 4, saying="do not suit"),
    refused("aten::replication_pad1d", t(2, 0), [1, 1], saying="no elements"),
    refused("aten::replication_pad1d", t(2, 3), [-2, -2], saying="negative"),
    refused("aten::_pad_circular", t(2, 3), [4, 0], saying="too large"),
    refused("aten::pad", x, [1, 1], "edge", saying="no mode edge"),
    refused("aten::pad", x, [1] * 4, "reflect", 2.0, saying="takes no value"),
]
