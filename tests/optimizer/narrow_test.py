"""weights, activations and calibration: what the file holds, and how far its answers are from PyTorch's."""

import re

import numpy as np
import pytest
import torch
from torch import nn

from tests.optimizer import decoders
from tests.optimizer.driver import module_of, optimize_and_count, run_on_pytorch, run_on_whittle, try_optimize

pytestmark = pytest.mark.filterwarnings("ignore")


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 32, 3), nn.BatchNorm2d(32), nn.ReLU(True), nn.MaxPool2d(2))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Conv2d(32, 32, 3, padding=1), nn.ReLU(True), nn.Conv2d(32, 32, 3, padding=1, groups=2))
            for _ in range(2)
        )
        self.head = nn.Sequential(nn.Conv2d(32, 32, 3, groups=32), nn.Flatten(), nn.Linear(32 * 25, 40))

    def forward(self, x):
        x = self.stem(x)
        for block in self.blocks:
            x = block(x).add_(x).relu_()
        return self.head(x)


class Subject:
    """An exported model, with calls of it and PyTorch's answers."""

    def __init__(self, folder, model, calls, program=None):
        self.source, self.file, self.calls = folder / "model.pt2", folder / "model.ptl", calls
        torch.export.save(program or torch.export.export(model.eval(), calls[0]), self.source)
        self.expected = run_on_pytorch(model, calls)
        self.weights = sum(weight.numel() for weight in model.parameters())

    def optimize(self, *flags):
        self.report, self.counts = optimize_and_count(self.source, self.file, *flags)
        return self

    def refusal(self, *flags):
        done = try_optimize(self.source, self.file.with_name("refused.ptl"), *flags)
        assert done.returncode != 0 and not self.file.with_name("refused.ptl").exists()
        return done.stdout + done.stderr

    def bytes_per_weight(self):
        return self.file.stat().st_size / self.weights

    def error(self):
        errors = []
        for got, want in zip(run_on_whittle(self.file, self.calls), self.expected, strict=True):
            assert not got.error and not got.unselected and got.result.dtype == want.result.dtype
            errors.append((got.result - want.result).abs().max() / want.result.abs().max())
        return max(errors)

    def calibration(self):
        np.save(self.source.with_name("images.npy"), torch.cat([call[0] for call in self.calls]).numpy())
        return f"--calibration={self.source.with_name('images.npy')}"


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    torch.manual_seed(0)
    return Subject(tmp_path_factory.mktemp("images"), Residual(), [(torch.randn(1, 3, 16, 16),) for _ in range(12)])


def decoder_in(folder, dtype):
    model = decoders.Decoder(decoders.Style()).to(dtype)
    return Subject(folder, model, decoders.calls(5, 1, 1, 9), decoders.export(model))


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    return decoder_in(tmp_path_factory.mktemp("decoder"), torch.float32)


# The most bytes for a weight, with the file's code, and the largest error.
FORMATS = {"float16": (2.4, 2e-3), "bfloat16": (2.4, 2e-2), "int8": (1.35, 3e-2), "int4": (0.95, 0.3)}


@pytest.mark.parametrize("name", FORMATS)
def test_convolutions_and_linear_layers_read_narrow_weights(name, images):
    images.optimize(f"--weights={name}")
    assert images.counts["whittle::widen_panels"] == 5 and images.counts[f"whittle::narrow_linear.{name}"] == 1
    assert images.bytes_per_weight() < FORMATS[name][0] and 0 < images.error() < FORMATS[name][1]


@pytest.mark.parametrize("name", FORMATS)
def test_a_tied_embedding_is_stored_once(name, decoder):
    decoder.optimize(f"--weights={name}")
    assert decoder.counts[f"whittle::narrow_embedding.{name.replace('int4', 'int8')}"] == 1
    assert decoder.counts["whittle::narrow_linear"] == 7 * decoders.LAYERS + 1
    assert decoder.bytes_per_weight() < FORMATS[name][0] and 0 < decoder.error() < FORMATS[name][1]


def test_a_large_convolution_is_widened_in_parts(tmp_path):
    subject = Subject(tmp_path, nn.Sequential(nn.Conv2d(256, 500, 3), nn.ReLU()), [(torch.randn(2, 256, 5, 5),)])
    counts = subject.optimize("--weights=float16").counts
    assert counts["whittle::widen_panels"] == 3 and "aten::cat" not in counts and subject.error() < 2e-3


@pytest.mark.parametrize(("dtype", "error"), [(torch.float16, 4e-3), (torch.bfloat16, 3e-2)])
def test_a_16_bit_export_keeps_its_weights(dtype, error, tmp_path):
    name = str(dtype).removeprefix("torch.")
    subject = decoder_in(tmp_path, dtype).optimize()
    assert subject.counts[f"whittle::narrow_linear.{name}"] == 7 * decoders.LAYERS + 1
    assert subject.counts[f"whittle::cached_attention.{name}"] == decoders.LAYERS
    assert subject.bytes_per_weight() < 2.4 and subject.error() < error
    # With `weights`, it computes in float32 between its inputs and its results.
    assert subject.optimize(f"--weights={name}").counts["aten::rms_norm"] == 2 * decoders.LAYERS + 1
    assert subject.bytes_per_weight() < 2.4 and subject.error() < error
    assert subject.optimize("--weights=int8").bytes_per_weight() < 1.4 and subject.error() < 2 * error + 2e-2

    model = nn.Sequential(nn.Conv2d(8, 32, 3), nn.ReLU(), nn.Conv2d(32, 16, 1)).to(dtype)
    subject = Subject(tmp_path, model, [(torch.randn(1, 8, 6, 6).to(dtype),)])
    for flags in ([], [f"--weights={name}"]):
        assert subject.optimize(*flags).counts[f"whittle::widen_panels.{name}"] == 2 and subject.error() < error


def test_other_weights_are_widened_at_load(tmp_path):
    def forward(self, x):
        return self.lstm(self.up(x) + self.table)[0]

    model = module_of(forward, up=nn.ConvTranspose1d(16, 16, 2, 2), lstm=nn.LSTM(64, 64))
    model.table = nn.Parameter(torch.randn(16, 64))
    subject = Subject(tmp_path, model, [(torch.randn(1, 16, 32),)]).optimize("--weights=int4")
    assert subject.bytes_per_weight() < 1.5 and subject.error() < 3e-2


def test_activations_are_rounded_as_the_model_runs(images, decoder):
    images.optimize("--activations=int8")
    assert images.counts["whittle::integer_conv.dynamic"] == 5 and images.counts["whittle::rounded_linear.int8"] == 1
    assert images.error() < 5e-2
    decoder.optimize("--weights=int4", "--activations=int8")
    assert decoder.counts["whittle::rounded_linear"] == 7 * decoders.LAYERS + 1 and decoder.error() < 0.3


def test_calibration_fixes_the_scales_and_keeps_integers_between_layers(images):
    counts = images.optimize("--activations=int8", images.calibration()).counts
    assert (counts["whittle::integer_conv"], counts["whittle::integer_linear"]) == (6, 1)
    assert counts["whittle::integer_add"] == 2 and counts["quantized_decomposed::quantize_per_tensor"] == 1
    assert "verified on 12 calibration inputs" in images.report and images.error() < 6e-2


def choices(report):
    return re.findall(r"\] +(\w+) +\d+$", report, re.MULTILINE)


def test_auto_narrows_as_far_as_the_tolerance_allows(images):
    sizes = []
    for tolerance in (1e-5, 2e-3, 0.03, 0.5):
        images.optimize("--weights=auto", images.calibration(), f"--tolerance={tolerance}")
        assert images.error() <= tolerance * 1.1 and len(choices(images.report)) == 7
        assert "tuned on 9 of 12" in images.report and "on the other 3, which it was not tuned on" in images.report
        sizes.append(images.file.stat().st_size)
    assert sizes == sorted(set(sizes), reverse=True) and choices(images.report).count("int4") == 6
    first = images.file.read_bytes()
    assert images.optimize("--weights=auto", images.calibration(), "--tolerance=0.5").file.read_bytes() == first


def test_auto_gives_the_least_error_that_fits(images):
    errors = []
    for size in (60_000, 90_000, 150_000):
        images.optimize("--weights=auto", images.calibration(), f"--max_size={size}")
        assert 0.7 * size < images.file.stat().st_size <= size
        errors.append(images.error())
    assert errors == sorted(errors, reverse=True)
    text = images.refusal("--weights=auto", images.calibration(), "--max_size=20kB")
    assert "largest error" in text and re.search(r"nearest result.* has \d+ bytes", text)
    assert "raise the tolerance or max_size" in images.refusal(
        "--weights=auto", images.calibration(), "--max_size=60kB", "--tolerance=1e-3"
    )


def test_auto_with_activations(images):
    images.optimize("--weights=auto", "--activations=int8", images.calibration(), "--tolerance=0.06")
    assert images.counts["whittle::integer_conv"] > 0 and images.error() < 0.066


def test_calibration_takes_calls_in_each_form(decoder, tmp_path):
    files = []
    for index, (tokens, positions) in enumerate(decoder.calls):
        np.savez(tmp_path / f"{index}.npz", positions=positions.numpy(), tokens=tokens.numpy())
        files += [tmp_path / f"tokens{index}.npy", tmp_path / f"positions{index}.npy"]
        np.save(files[-2], tokens.numpy())
        np.save(files[-1], positions.numpy())
    np.savez(tmp_path / "stack.npz", np.ones((4, 1, 2), np.int64), np.arange(8).reshape(4, 2))
    for paths in (sorted(tmp_path.glob("?.npz")), files, [tmp_path / "stack.npz"]):
        decoder.optimize("--weights=int8", *(f"--calibration={path}" for path in paths))
        assert "verified on 4 calibration inputs" in decoder.report
    assert "whole calls" in decoder.refusal("--weights=int8", f"--calibration={files[0]}")
    assert "fails on a calibration input" in decoder.refusal("--weights=int8", f"--calibration={files[1]},{files[0]}")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--weights=auto", "name some in calibration"),
        ("--weights=int8 --max_size=1MB", "max_size needs"),
        ("--calibration=none.npy", "no use without"),
        ("--weights=int8 --calibration=none.npy", "none.npy"),
        ("--weights=float16 --activations=int8", "need integer weights"),
        ("--weights=int4 --portable", "leave out portable"),
        ("--weights=auto --calibration=none.npy --max_size=big", "not a size"),
    ],
)
def test_settings_that_do_not_go_together(flags, message, images):
    assert message in images.refusal(*flags.split())
