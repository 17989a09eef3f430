import torch

from tests.operators.harness import case, refused

WINDOWS = ("aten::bartlett_window", "aten::blackman_window", "aten::kaiser_window")

CASES = [
    *(case(op, length) for op in WINDOWS for length in (0, 1, 4, 9, 400)),
    *(case(f"{op}.periodic", 10, periodic, dtype=torch.float64) for op in WINDOWS for periodic in (False, True)),
    case("aten::kaiser_window.beta", 11, False, 5.5),
    refused("aten::bartlett_window", -1),
    refused("aten::blackman_window", 4, dtype=torch.int64, saying="floating"),
]
