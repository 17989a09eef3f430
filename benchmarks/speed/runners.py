"""Builds Whittle's runners through the public rules, and times them."""

import shutil
import subprocess
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
PACKAGE = "scratch/speed"
# For each way to run a model: the suffix of its target, and that of its model file.
WAYS = {"Whittle": ("_optimized", "_o.ptl"), "Whittle AOT": ("_aot", None), "Whittle, no optimizer": ("_plain", ".ptl")}

TARGETS = """
optimized_model(name = "{0}_o", model = "{0}.ptl", input_files = {1})
pruned_runtime(name = "{0}_optimized", models = [":{0}_o"])
pruned_runtime(name = "{0}_plain", models = ["{0}.ptl"], input_files = {1})
aot_model(name = "{0}_aot", model = "{0}.ptl", input_files = {1})
"""


def build(folders: list[Path]) -> None:
    """Leaves the runners and their model files in each model's folder."""
    package = ROOT / PACKAGE
    shutil.rmtree(package, ignore_errors=True)
    package.mkdir(parents=True)
    try:
        lines = ['load("//rules:defs.bzl", "aot_model", "optimized_model", "pruned_runtime")']
        for folder in folders:
            (package / folder.name).symlink_to(folder / "in")
            (package / f"{folder.name}.ptl").symlink_to(folder / "model.ptl")
            inputs = sorted(f"{folder.name}/{path.name}" for path in (folder / "in").iterdir())
            lines.append(TARGETS.format(folder.name, inputs))
        (package / "BUILD.bazel").write_text("\n".join(lines))
        files = [(folder, f"{folder.name}{suffix}_runner") for folder in folders for suffix, _ in WAYS.values()]
        targets = [f"//{PACKAGE}:{name}" for _, name in files] + [f"//{PACKAGE}:{folder.name}_o" for folder in folders]
        subprocess.run(["tools/bazel", "build", *targets], check=True, cwd=ROOT)
        for folder, name in files + [(folder, f"{folder.name}_o.ptl") for folder in folders]:
            shutil.copyfile(ROOT / "bazel-bin" / PACKAGE / name, folder / name)
            (folder / name).chmod(0o755)
        for folder in folders:
            shutil.copyfile(folder / "model.ptl", folder / f"{folder.name}.ptl")
    finally:
        shutil.rmtree(package)


class Runner:
    def __init__(self, way: str, folder: Path) -> None:
        target, model = WAYS[way]
        self.program = folder / f"{folder.name}{target}_runner"
        self.command = [str(self.program), f"--inputs={folder}/in", f"--outputs={folder}/got"]
        if model:
            self.command.append(f"--model={folder / folder.name}{model}")
        start = time.perf_counter()
        subprocess.run(self.command, check=True)
        self.load = time.perf_counter() - start
        for path in (folder / "out").iterdir():
            want = np.load(path)
            np.testing.assert_allclose(np.load(folder / "got" / path.name), want, atol=2e-4 * np.abs(want).max())
        timed = subprocess.run(["time", "-f", "%M", *self.command, "--iters=2"], check=True, capture_output=True)
        self.memory = int(timed.stderr) * 1024

    def median(self, runs: int) -> float:
        return int(subprocess.check_output([*self.command, f"--iters={runs}"]).split()[-1]) / 1e9
