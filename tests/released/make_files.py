"""Writes tests/released/VERSION: files that a release stores, which every later one must open.

Run it once for each release, with that release's //cli:whittle and //sizer:sizer_tool:

    bazel run //tests/released:make_files -- VERSION WHITTLE SIZER_TOOL

The expected answers are PyTorch's, and the expected sizes are llvm-strip's.
"""

import json
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import torch
from torch import nn

from tests.models import forms
from tests.models.support import run, save
from tests.released.tools import ASK, REASON, measure, serving, sizer_job

FIXTURES = Path("tests/sizer/fixtures").absolute()
TOOLCHAIN = Path(os.environ["CLANG"]).resolve().parent


def write_models(whittle):
    torch.manual_seed(0)
    net = nn.Sequential(
        nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(64, 16)
    )
    net(torch.randn(4, 3, 6, 6))  # It gives the batch norm statistics.
    image = torch.randn(1, 3, 6, 6)
    np.save("input.npy", image.numpy())
    np.save("answer.npy", net.eval()(image).detach().numpy())
    # The source code and its debugging tables have the paths of the machine.
    records = forms.records(save(net, "net.ptl"))
    kept = {name: data for name, data in records.items() if "/code/" not in name and "debug" not in name}
    forms.write_zip(kept, "net.ptl", zipfile.ZIP_STORED)
    given = "--input_files=input.npy"
    run(whittle, "optimize", "net.ptl", given, "-o", "optimized.ptl")
    for weights in ("float16", "int8"):
        printed = run(whittle, "optimize", "net.ptl", given, f"--weights={weights}", "-o", f"{weights}.ptl").stdout
        assert " 0 weights are stored narrow" not in printed
    run(whittle, "trace", "optimized.ptl", "float16.ptl", "int8.ptl", given, "-o", "selection.yaml")
    run(whittle, "compile", "net.ptl", given, "--output_source", "", "--output_llvm", "")


def link(name, *flags):
    """A miniature runtime, which is measured and never run."""
    run(TOOLCHAIN / "clang", "--no-default-config", f"--sysroot={TOOLCHAIN.parent}/x86_64-conda-linux-gnu/sysroot",
        "-fuse-ld=lld", "-Os", "-ffunction-sections", "-fdata-sections", "-fno-ident", "-Wl,--gc-sections",
        "-nostartfiles", "-Wl,-e,main", "-lm", *flags, "-o", name)  # fmt: skip


def stripped_size(binary):
    run(TOOLCHAIN / "llvm-strip", binary, "-o", "stripped")
    return Path("stripped").stat().st_size


def write_sizes(whittle, sizer_tool):
    shutil.copy(FIXTURES / "table.c", ".")
    link("table.o", "-c", "table.c")
    link("app", "table.o")
    link("app.relocs", "table.o", "-Wl,--emit-relocs")
    link("smaller", "table.c", "-DWITHOUT_TANH")
    describe = {
        "binary": {"path": "app", "link_info": "app.sizeinfo", "relocs": "app.relocs"},
        "inputs": [{"path": "table.o", "package": "//shop", "sources": ["shop/table.c"]}],
        "manifests": [str(FIXTURES / "table.manifest.json")],
        "models": ["optimized.ptl"],
    }
    sizer_job(sizer_tool, describe=describe)
    measure(sizer_tool, "smaller", "baseline.json")
    run(whittle, "size", "app", "--format=json", "--output=report.json")
    Path("stripped_sizes.json").write_text(
        json.dumps({name: stripped_size(name) for name in ("app", "smaller")}) + "\n"
    )


def write_database(whittle):
    with serving(whittle, "sizes.db") as server:
        run(whittle, "report", "push", "smaller", server, *ASK, "--commit=one", "--branch=main")
        run(whittle, "report", "push", "report.json", server, *ASK, "--commit=two", "--parent=one", "--branch=main")
        run(whittle, "report", "accept", server, *ASK, "--commit=two", f"--reason={REASON}")


def main(version, whittle, sizer_tool):
    folder = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"], "tests/released", version)
    assert not folder.exists(), f"{folder} is there, and what a release wrote never changes"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_models(whittle)
        write_sizes(whittle, sizer_tool)
        write_database(whittle)
        unneeded = shutil.ignore_patterns("table.*", "smaller", "stripped")
        shutil.copytree(scratch, folder, ignore=unneeded, copy_function=shutil.copyfile)
        folder.chmod(0o755)


if __name__ == "__main__":
    typed_in = os.environ.pop("BUILD_WORKING_DIRECTORY")  # Otherwise whittle would go there too.
    main(sys.argv[1], *(Path(typed_in, path) for path in sys.argv[2:]))
