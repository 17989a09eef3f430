import dataclasses
import math
import os

import torch

from tests.operators.harness import ALL, scripted, t

# picolibc prints no more digits than a number needs, where PyTorch prints 17.
TENTH = [] if os.environ.get("WHITTLE_DEVICE_LACKS") == "long_decimals" else [0.1]
VALUES = [3, -2.0, *TENTH, 1e20, math.nan, -math.inf, True, None, "text", [1, 2], [[0.5], [2.0]], ["a", "b"], (1,)]
SHAPES = [(), (3,), (0,), (2, 15), (2, 0, 2), (2, 1, 2, 2), (1, 2, 12)]
SCALES = [1, 1e-5, 300, 1e7, 1e12]

CASES = [
    *(scripted("aten::str", value) for value in [*VALUES, (1, "a", 2.5), {"a": [1], "b": [2]}, torch.device("cpu")]),
    *(scripted("aten::str", t(*shape) * scale) for shape in SHAPES for scale in SCALES),
    *(scripted("aten::str", torch.tensor(x)) for x in (math.inf, 1e20, [1e-3, math.nan, 200], [[math.nan]])),
    dataclasses.replace(scripted("aten::str", t(2, 3)), dtypes=ALL),
]
