"""Outside a session the marks do nothing. tests/zoo and tests/state run them inside one."""

import torch

from tests.operators.harness import case, refused

ZEROS = "whittle::initial_zeros"

CASES = [
    case("whittle::replayable", reference=lambda: None),
    case("whittle::replayable.with_state", reference=lambda: None),
    case("whittle::expect_growth", 3, 10, reference=lambda *_: None),
    *(
        case(ZEROS, size, dtype, reference=lambda size, dtype: torch.zeros(size, dtype=dtype))
        for size, dtype in [([2, 3], torch.float32), ([], torch.int64), ([0, 2], torch.bfloat16)]
    ),
    refused(ZEROS, [2, -1], torch.float32, saying="negative"),
    refused(ZEROS, [2**40, 2**40], torch.float32, saying="too large"),
]
