import torch

from tests.operators.harness import COMPLEX, FLOATS, case, refused, t, z

# Each radix alone and mixed, and lengths with other prime factors.
LENGTHS = (1, 2, 3, 4, 5, 7, 8, 9, 25, 30, 97, 400, 441, 1024)
FROM_REAL = ("fft", "ifft", "rfft", "ihfft")
FROM_COMPLEX = ("fft", "ifft", "irfft", "hfft")


def transforms(name, make):
    dtypes = (*FLOATS, torch.int64, torch.bool) if make is t else ()
    yield case(f"aten::fft_{name}", make(3, 10), dtypes=dtypes)
    yield case(f"aten::fft_{name}", make(3, 10, 2), 7, 1, "ortho")
    yield case(f"aten::fft_{name}", make(4, 3), 11, 0, "forward")
    yield case(f"aten::fft_{name}2", make(2, 5, 6))
    yield case(f"aten::fft_{name}2", make(5, 2, 6), [4, 13], [2, 0], "ortho")
    yield case(f"aten::fft_{name}n", make(3, 4, 5))
    yield case(f"aten::fft_{name}n", make(2, 3, 4, 5), [-1, 6], None, "forward")
    yield case(f"aten::fft_{name}n", make(2, 3, 4, 5), None, [3, 0, 1])


CASES = [
    *(test for name in FROM_REAL for test in transforms(name, t)),
    *(test for name in FROM_COMPLEX for test in transforms(name, z)),
    *(case("aten::fft_fft", z(11, n)) for n in LENGTHS),
    *(case("aten::fft_rfft", t(n), dtypes=FLOATS) for n in LENGTHS),
    *(case("aten::fft_irfft", z(2, n // 2 + 1, dtype=torch.complex128), n) for n in LENGTHS),
    case("aten::fft_ifft", t(2, 5003), dtypes=COMPLEX),
    case("aten::fft_irfft", t(2, 5)),
    case("aten::fft_hfft2", t(3, 5)),
    case("aten::fft_fftn", t(2, 5), None, []),
    *(case("aten::_fft_r2c", t(3, 4, 6), dims, 1, one_sided) for dims in ([2], [2, 0]) for one_sided in (False, True)),
    *(case("aten::_fft_c2c", z(3, 4, 6), dims, 2, forward) for dims in ([1], [2, 0]) for forward in (False, True)),
    *(case("aten::_fft_c2r", z(3, 4, 6), dims, 0, size) for dims, size in (([2], 11), ([2, 1], 6))),
    *(case(f"aten::fft_{name}", n, 0.25) for name in ("fftfreq", "rfftfreq") for n in (1, 6, 7)),
    case("aten::fft_fftfreq", 5, dtype=torch.float64),
    refused("aten::fft_rfft", z(4), saying="needs a real tensor"),
    refused("aten::fft_fft", t(4), 0, saying="points"),
    refused("aten::fft_fft", t(4), 2**40, saying="points"),
    refused("aten::fft_irfft", z(1), saying="points"),
    refused("aten::fft_fft", t(), saying="dimension"),
    refused("aten::fft_fft", t(4), None, 0, "both", saying="norm must be"),
    refused("aten::fft_fft", t(4, dtype=torch.float16), saying="convert the tensor to float32"),
    refused("aten::fft_fftn", t(4, 4), [2], [0, 1], saying="equally long"),
    refused("aten::fft_fftn", t(4, 4), None, [0, 0]),
    refused("aten::fft_rfftn", t(4), None, [], saying="needs a dimension"),
    refused("aten::_fft_c2r", z(4), [], 0, 6, saying="needs a dimension"),
]
