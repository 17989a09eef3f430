import torch

from tests.operators.harness import FLOATS, case, of_contiguous, refused, t

CASES = [
    case(
        "aten::stft",
        t(2, 90),
        16,
        5,
        11,
        t(11),
        True,
        None,
        False,
        dtypes=FLOATS,
        reference=of_contiguous(torch.ops.aten.stft),
    ),
    case("aten::stft", t(40), 9, None, None, None, False, False, False),
    case("aten::stft", t(1, 800), 400, 160, 300, None, False, True, False),
    refused("aten::stft", t(40), 8, return_complex=True, saying="return_complex=False"),
    refused("aten::stft", t(40), 64, saying="n_fft 64"),
]
