"""Times the optimizer, verification included, on ResNet-50 and on graphs of growing length."""

import os
import resource
import statistics
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import torch
import torchvision  # type: ignore[import-untyped]
from torch import nn

RUNS = 3
BLOCK_COUNTS = (200, 2000)


class Block(nn.Module):
    """Work for every pass: a norm, an affine step, a relu, dropout and a repeated expression."""

    def __init__(self) -> None:
        super().__init__()
        self.conv, self.norm, self.dropout = nn.Conv2d(4, 4, 1), nn.BatchNorm2d(4), nn.Dropout()
        self.scale, self.shift = nn.Parameter(torch.rand(4, 1, 1)), nn.Parameter(torch.rand(4, 1, 1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.dropout(torch.relu_(self.norm(self.conv(x)) * self.scale + self.shift))
        return torch.sigmoid(y) - torch.sigmoid(y) * x


def save_lite(model: nn.Module, path: Path) -> Path:
    torch.jit.script(model.eval())._save_for_lite_interpreter(str(path))
    return path


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(title: str, model: Path, *flags: str) -> float:
    """Prints the median times, and returns that of the CPU, which other work disturbs less."""
    command = [os.environ["WHITTLE_OPTIMIZER"], str(model), f"--output={model}.out", "--strict", *flags]
    wall, cpu = [], []
    for _ in range(RUNS):
        start, cpu_start = time.perf_counter(), children_cpu_seconds()
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        wall.append(time.perf_counter() - start)
        cpu.append(children_cpu_seconds() - cpu_start)
    print(f"{title:28} {statistics.median(wall):6.2f} s  {statistics.median(cpu):6.2f} s of CPU", flush=True)
    return statistics.median(cpu)


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    resnet = torchvision.models.resnet50().eval()
    torch.export.save(torch.export.export(resnet, (torch.randn(1, 3, 224, 224),)), folder / "resnet50.pt2")
    measure("ResNet-50, .pt2", folder / "resnet50.pt2")
    measure("ResNet-50, .ptl", save_lite(resnet, folder / "resnet50.ptl"), "--input_dims=1,3,224,224")

    seconds = []
    for count in BLOCK_COUNTS:
        chain = save_lite(nn.Sequential(*(Block() for _ in range(count))), folder / "chain.ptl")
        seconds.append(measure(f"{count} blocks", chain, "--input_dims=1,4,4,4"))
    print(f"{BLOCK_COUNTS[1] // BLOCK_COUNTS[0]} times the blocks take {seconds[1] / seconds[0]:.1f} times as long")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
