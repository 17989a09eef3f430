import torch

from tests.operators.harness import ALL, case, refused, t

x = t(2, 3, 4, 5)
HUGE = 2**63 - 1

CASES = [
    *(case("aten::flip", x, dims) for dims in ([], [1], [-1, 0], [0, 1, 2, 3])),
    *(case("aten::flip", y, [0], dtypes=ALL) for y in (t(5), t(2), t(1), t(), t(0, 2), t(2, 0))),
    *(case("aten::rot90", x, turns, [-1, 1]) for turns in range(-1, 5)),
    case("aten::rot90", t(2, 3)),
    *(case("aten::roll", x, *args) for args in (([7],), ([1], [-1]), ([-2, 9], [1, 2]), ([1, 1], [3, 3]), ([0], [0]))),
    *(case("aten::roll", y, [1]) for y in (t(), t(0, 2))),
    *(case(f"aten::{op}", x, diagonal) for op in ("tril", "triu") for diagonal in (0, 2, -1, 9, -9)),
    *(case(f"aten::{op}", y, dtypes=ALL) for op in ("tril", "triu") for y in (t(4, 2), t(2, 0), t(0, 2))),
    *(case("aten::diag", y, offset) for y in (t(3), t(3, 4)) for offset in (0, 1, -2, 7)),
    *(case("aten::diag_embed", t(2, 3), *args, dtypes=ALL) for args in ((), (1, 2, 0), (-2, 0, 1))),
    *(case("aten::pixel_shuffle", t(*shape), 2) for shape in ((2, 8, 3, 2), (4, 1, 2), (0, 4, 2, 2))),
    *(case("aten::pixel_unshuffle", t(*shape), 3) for shape in ((2, 2, 6, 3), (1, 3, 3), (2, 1, 2, 2, 3, 6))),
    *(
        case(f"aten::{op}", t(*shape), 2)
        for op in ("channel_shuffle", "native_channel_shuffle")
        for shape in ((2, 6, 2, 3), (1, 4, 3))
    ),
    refused("aten::flip", x, [0, -4], saying="repeated"),
    refused("aten::rot90", t(3), saying="out of range"),
    refused("aten::roll", x, [1, 2], [0], saying="do not match"),
    refused("aten::tril", t(3), saying="matrices"),
    refused("aten::diag", x, saying="vector or a matrix"),
    refused("aten::diag", t(3), HUGE, saying="too large"),
    refused("aten::diag_embed", x, 0, 1, 1, saying="different"),
    *(
        refused(f"aten::{op}", x, n, saying="suit shape")
        for op in ("pixel_shuffle", "pixel_unshuffle", "channel_shuffle")
        for n in (0, 2, HUGE)
    ),
    *(case(f"aten::{op}", t(3, 4, 5)) for op in ("flipud", "fliplr", "fft_fftshift", "fft_ifftshift")),
    case("aten::fft_fftshift", t(3, 5), [-1]),
    case("aten::diagflat", t(2, 2), -1),
    *(case(f"aten::{op}_indices", 4, 3, offset) for op in ("tril", "triu") for offset in (-9, -1, 0, 1, 9)),
    case("aten::triu_indices", 2, 5, dtype=torch.int32),
    refused("aten::tril_indices", -1, 3, saying="sides"),
    refused("aten::fliplr", t(3), saying="out of range"),
]
