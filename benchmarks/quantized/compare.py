"""Compares statically quantized torchvision models with PyTorch's QNNPACK engine, on one thread."""

# PyTorch's quantization and mobile functions have no annotations.
# mypy: allow-untyped-calls

import os
import resource
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from torch.ao import quantization
from torch.jit.mobile import _load_for_lite_interpreter
from torchvision.models import quantization as zoo  # type: ignore[import-untyped]

MODELS = ("resnet18", "mobilenet_v2", "mobilenet_v3_large", "shufflenet_v2_x1_0")
ROUNDS, RUNS = 3, 10


def save_quantized(name: str, path: Path) -> None:
    model, batch = getattr(zoo, name)(), torch.randn(2, 3, 224, 224)
    # Without real statistics, a random network's output is almost 0 whatever the input.
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None
    model(batch)
    model.eval().fuse_model()
    model.qconfig = quantization.get_default_qconfig("qnnpack")
    quantization.prepare(model, inplace=True)(batch)
    torch.jit.script(quantization.convert(model))._save_for_lite_interpreter(str(path))


def runner_seconds(folder: Path, runs: int) -> float:
    flags = f"--model={folder}/model.ptl", f"--inputs={folder}", f"--outputs={folder}/out", f"--iters={runs}"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.check_output([os.environ["FULL_RUNNER"], *flags])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(name: str, folder: Path) -> None:
    """The two take turns, and each keeps its best CPU time, which other work disturbs least."""
    save_quantized(name, folder / "model.ptl")
    reference, image = _load_for_lite_interpreter(str(folder / "model.ptl")), torch.randn(1, 3, 224, 224)
    np.save(folder / "0.npy", image.numpy())
    expected = reference(image).numpy()
    loading = min(runner_seconds(folder, 1) for _ in range(ROUNDS))
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append((runner_seconds(folder, 1 + RUNS) - loading) * 1e3 / RUNS)
        start = time.process_time()
        for _ in range(RUNS):
            reference(image)
        theirs.append((time.process_time() - start) * 1e3 / RUNS)
    different = np.count_nonzero(np.load(folder / "out/0.npy") != expected)
    print(
        f"{name:20} Whittle {min(ours):6.1f} ms  QNNPACK {min(theirs):6.1f} ms  {different} outputs differ", flush=True
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.backends.quantized.engine = "qnnpack"
    with tempfile.TemporaryDirectory() as temporary, torch.no_grad():
        for model_name in MODELS:
            compare(model_name, Path(temporary))
