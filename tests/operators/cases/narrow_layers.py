"""The layers on narrow weights, against PyTorch's on the weights that they stand for."""

import math

import torch
from torch.nn import functional

from tests.operators.harness import GENERATOR, case, refused, t

OPEN, RELU6 = (-math.inf, math.inf), (0.0, 6.0)
FORMS = ("float16", "bfloat16", "int8", "int4")


def weights(form, outputs, depth, group=32, dtype=torch.float32, has_zero_points=False):
    """The arguments that each of the operators starts with."""
    panels, padded = -(-outputs // 16), -(-depth // 32) * 32
    if form.endswith("float16"):
        return t(panels, depth, 16, dtype=getattr(torch, form)), None, None, [outputs, depth], 0
    words = torch.randint(-(2**31), 2**31, (panels, padded * int(form[3]) // 32, 16), generator=GENERATOR).int()
    scales, zero_points = t(2, panels, -(-padded // group), 16, dtype=dtype)
    return words, scales / 16, zero_points if has_zero_points else None, [outputs, depth], group


def panels_of(form, weight, scales, zero_points, shape, group):
    if scales is None:
        return weight.float()
    octets = torch.stack([weight << 24 - 8 * i >> 24 for i in range(4)], 2)
    integers = (octets if form == "int8" else torch.cat([octets & 15, octets >> 4 & 15], 2) - 8).flatten(1, 2)
    groups = torch.arange(shape[1]) // group
    steps = integers[:, : shape[1]].float() - (0 if zero_points is None else zero_points.float()[:, groups])
    return steps * scales.float()[:, groups]


def matrix_of(form, *stored):
    return panels_of(form, *stored).mT.flatten(0, 1)[: stored[3][0]]


def rounded(x):
    blocks = functional.pad(x, (0, -x.size(-1) % 32)).unflatten(-1, (-1, 32))
    largest = blocks.abs().amax(-1, keepdim=True)
    return ((blocks * (127 / largest)).round() * (largest / 127)).flatten(-2)[..., : x.size(-1)]


def linear(form, stored, x, bias=None, bounds=OPEN, name="narrow_linear"):
    def reference(*given):
        x, bias, low, high = given[5:]
        x = rounded(x) if name == "rounded_linear" else x
        return functional.linear(x, matrix_of(form, *given[:5]), bias).clamp(low, high).contiguous()

    return case(f"whittle::{name}.{form}", *stored, x, bias, *bounds, reference=reference)


def cases_of(form):
    stored = weights(form, 21, 70)
    for rows in [(), (1,), (3,), (2, 9), (0,)]:
        yield linear(form, stored, t(*rows, 70), t(21), RELU6)
    yield linear(form, weights(form, 90, 5), t(230, 5))
    for indices in (torch.tensor([[20, 0], [16, 3]]), torch.tensor(7).int(), torch.tensor([]).long()):
        yield case(
            f"whittle::narrow_embedding.{form}",
            *stored,
            indices,
            reference=lambda *given: functional.embedding(given[5], matrix_of(form, *given[:5])),
        )
    yield case(
        f"whittle::widen_panels.{form}",
        *stored,
        [1, 2, 7, 2, 5, 16],
        reference=lambda *given: panels_of(form, *given[:5]).contiguous().view(given[5]),
    )
    yield refused(f"whittle::narrow_embedding.{form}", *stored, torch.tensor([21]), saying="out of range")
    yield refused(f"whittle::narrow_embedding.{form}", *stored, t(2), saying="int64 or int32")
    yield refused(f"whittle::widen_panels.{form}", *stored, [2, 70, 15], saying="not packed")
    yield refused(f"whittle::narrow_linear.{form}", *stored, t(2, 69), None, *OPEN, saying="70 channels")
    yield refused(f"whittle::narrow_linear.{form}", *stored, t(70).double(), None, *OPEN, saying="float32")
    yield refused(f"whittle::narrow_linear.{form}", *stored, t(70), t(20), *OPEN, saying="not packed")
    for shape in ([33, 70], [21, 2**62], [21], [0, 70]):
        damaged = (*stored[:3], shape, stored[4])
        yield refused(f"whittle::narrow_linear.{form}", *damaged, t(70), None, *OPEN, saying="not packed")


ROUNDED = {"int8": weights("int8", 70, 75, 96), "int4": weights("int4", 70, 150, 64, torch.float16)}

CASES = [
    *(each for form in FORMS for each in cases_of(form)),
    *(
        linear(form, weights(form, 21, 100, group, dtype, has_zero_points=True), t(rows, 100))
        for form in ("int8", "int4")
        for group, dtype in [(8, torch.float32), (48, torch.float16), (128, torch.float32)]
        for rows in (1, 5)
    ),
    *(
        linear(form, stored, t(*rows, stored[3][1]), t(70), RELU6, "rounded_linear")
        for form, stored in ROUNDED.items()
        for rows in [(), (7,), (0,)]
    ),
    refused("whittle::narrow_linear.int8", *weights("int8", 4, 32, 4), t(32), None, *OPEN, saying="not packed"),
    refused("whittle::rounded_linear.int8", *weights("int8", 4, 64), t(64), None, *OPEN, saying="not packed"),
    refused("whittle::rounded_linear.int4", *weights("int4", 4, 64, 16), t(64), None, *OPEN, saying="not packed"),
]
