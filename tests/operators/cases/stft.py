import torch

from tests.operators.harness import COMPLEX, FLOATS, case, refused, t, z

WINDOW = torch.hann_window(16) + 0.1

CASES = [
    case("aten::stft", t(2, 90), 16, 5, 11, t(11), True, None, False, dtypes=FLOATS),
    case("aten::stft", t(40), 9, None, None, None, False, False, False),
    case("aten::stft", t(1, 800), 400, 160, 300, None, False, True, False),
    case("aten::stft", t(2, 90), 16, 5, 11, t(11), return_complex=True, dtypes=FLOATS + COMPLEX),
    case("aten::stft", t(60), 14, 3, None, t(14, dtype=torch.float64), return_complex=True),
    case("aten::stft", z(2, 40), 8),
    case("aten::stft", t(40), 8, 2, 6, z(6)),
    case("aten::stft", z(40), 8, return_complex=False),
    case("aten::stft", t(40), 10, 3, 6, t(6), return_complex=True, align_to_window=True),
    case("aten::stft.center", t(2, 40), 8, 3, return_complex=True, dtypes=COMPLEX),
    case("aten::stft.center", t(40), 9, 3, 5, t(5), True, "constant", return_complex=False),
    case("aten::stft.center", t(40), 8, center=False, return_complex=True),
    refused("aten::stft", t(40), 64, saying="n_fft 64"),
    refused("aten::stft", t(40), 8, 0, saying="hop_length 0"),
    refused("aten::stft", t(40), 8, 2, 8, t(7), saying="window of shape [7]"),
    refused("aten::stft", z(40), 8, onesided=True, saying="one-sided"),
    case("aten::istft", z(2, 9, 7), 16, 4, None, WINDOW),
    case("aten::istft", z(9, 7, dtype=torch.complex128), 16, 5, 12, None, True, True),
    case("aten::istft", z(2, 16, 7), 16, 4, None, WINDOW, False),
    case("aten::istft", z(2, 16, 7), 16, 4, None, WINDOW, return_complex=True),
    *(case("aten::istft", z(8, 6), 15, 4, length=length) for length in (9, 28, 40)),
    refused("aten::istft", t(9, 7, 2), 16, saying="needs a complex spectrogram"),
    refused("aten::istft", z(10, 7), 16, saying="10 frequencies"),
    refused("aten::istft", z(9, 7), 16, 4, None, torch.hann_window(16), False, saying="add up to zero"),
    refused("aten::istft", z(9, 7), 16, return_complex=True, saying="one-sided"),
]
