"""Quantizes models with PT2E, from torch.ao where PyTorch still has it and otherwise from torchao."""

import importlib.util
import re

import torch

from tests.optimizer import driver

# The quantizers of torch.ao find layers by what only a strict export records.
STRICT = importlib.util.find_spec("torch.ao.quantization.quantize_pt2e") is not None
if STRICT:
    from torch.ao.quantization import quantize_pt2e
    from torch.ao.quantization.quantizer import x86_inductor_quantizer as x86
    from torch.ao.quantization.quantizer import xnnpack_quantizer as xnnpack
else:
    from torchao.quantization.pt2e import quantize_pt2e
    from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86
    from torchao.testing.pt2e import _xnnpack_quantizer as xnnpack

INT8_TOLERANCE = 5e-2  # As a share of a tensor's largest magnitude.
FLOAT_LAYER = re.compile(r"aten::(_?conv|linear|addmm|mm)\w*|whittle::(packed_|winograd_|depthwise_|conv_|linear_)\w+")


def xnnpack_quantizer(**config):
    return xnnpack.XNNPACKQuantizer().set_global(xnnpack.get_symmetric_quantization_config(**config))


def x86_quantizer(**config):
    return x86.X86InductorQuantizer().set_global(x86.get_default_x86_inductor_quantization_config(**config))


def quantized(model, quantizer, calls, trained=False, dynamic_shapes=None):
    """The converted module, calibrated on `calls`."""
    module = torch.export.export(model.train(trained), calls[0], dynamic_shapes=dynamic_shapes, strict=STRICT).module()
    prepared = (quantize_pt2e.prepare_qat_pt2e if trained else quantize_pt2e.prepare_pt2e)(module, quantizer)
    with torch.no_grad():
        for call in calls:
            prepared(*call)
    return quantize_pt2e.convert_pt2e(prepared)


def optimize(source, output, *flags):
    """The optimizer's report, and how often the result calls each operator."""
    done = driver.try_optimize(source, output, *flags)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = re.findall(r"^  (\w+::\S+) +\d+ +(\d+)$", done.stdout, re.M)
    return done.stdout, {name: int(count) for name, count in rows if int(count)}


def integer_layers(counts):
    """Fails if any layer is left in floats."""
    assert [name for name in counts if FLOAT_LAYER.match(name)] == [], counts
    return sum(n for name, n in counts.items() if name.startswith(("whittle::integer_conv", "whittle::integer_linear")))


def largest_error(model, calls, answers):
    """Of the file's results, which are single tensors, as a share of each answer's largest magnitude."""
    errors = []
    for outcome, want in zip(driver.run_on_whittle(model, calls), answers, strict=True):
        assert not outcome.error and not outcome.unselected, outcome.error + outcome.unselected
        assert (outcome.result.dtype, outcome.result.shape) == (want.dtype, want.shape)
        errors.append((outcome.result - want).abs().max() / want.abs().max())
    return torch.stack(errors).max().item()
