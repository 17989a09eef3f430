"""Writes one model that runs PyTorch's samples of many operators, and its answers.  Usage: make_samples.py FOLDER"""

import sys
from pathlib import Path

import torch

from tests.models.support import save
from tests.operators import harness
from tests.operators.opinfo import OPINFOS
from tests.zoo.answers import save_answers

NAMES = """
abs add addcmul addmm amax argmin atan2 baddbmm cat clamp constant_pad_nd cumsum diag_embed div.floor_rounding einsum
eq erf exp expand flip floor_divide fmod gather index_add index_select isnan lerp linalg.vector_norm log1p log_softmax
logical_xor logit logsumexp masked_fill matmul maximum mean permute pow prod remainder repeat roll round rsqrt rsub
scatter_add sigmoid sign sin slice_scatter softmax sort stack std sub sum take_along_dim tanh topk tril unfold var where
nn.functional.adaptive_avg_pool2d nn.functional.avg_pool2d nn.functional.conv1d nn.functional.conv2d
nn.functional.conv_transpose2d nn.functional.elu nn.functional.gelu nn.functional.glu nn.functional.grid_sample
nn.functional.group_norm nn.functional.hardswish nn.functional.interpolate.bilinear nn.functional.layer_norm
nn.functional.leaky_relu nn.functional.linear nn.functional.max_pool2d nn.functional.pad.reflect
nn.functional.pixel_shuffle nn.functional.prelu nn.functional.silu nn.functional.softplus nn.functional.unfold
"""


def largest_sample(info):
    samples = [((s.input, *s.args), s.kwargs) for s in info.sample_inputs("cpu", torch.float32, set_seed=False)]
    return max(samples, key=lambda sample: sum(x.numel() for x in harness.tensors_in(sample)))


class Samples(torch.nn.Module):
    def forward(self, *tensors):
        given, results = iter(tensors), []
        for operator, sample in CALLS:
            args, kwargs = harness.map_tensors(lambda _: next(given), sample)
            results += harness.tensors_in(operator(*args, **kwargs))
        return tuple(results)


torch.manual_seed(0)
torch.set_grad_enabled(False)
CALLS = [(OPINFOS[name].op, largest_sample(OPINFOS[name])) for name in NAMES.split()]
inputs = tuple(x.clone(memory_format=torch.contiguous_format) for _, s in CALLS for x in harness.tensors_in(s))
folder = Path(sys.argv[1])
save(torch.jit.trace(Samples(), inputs, check_trace=False), folder / "samples.ptl", inputs)
save_answers(Samples(), inputs, folder / "samples.npz")
