"""Builds Whittle's runners through the public rules, and times them."""

import shutil
import subprocess
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
PACKAGE = "scratch/speed"
# For each way to run a model: the suffix of its target, and whether it takes the model's file.
WAYS = {"Whittle": ("_all", True), "Whittle AOT": ("_aot", False), "Whittle, AVX2 only": ("_default", True)}

TARGETS = """
optimized_model(name = "{0}_o", model = "{1}", input_files = {2})
pruned_runtime(name = "{0}_all", models = [":{0}_o"], cpu_features = ["all"])
pruned_runtime(name = "{0}_default", models = [":{0}_o"])
aot_model(name = "{0}_aot", model = "{1}", input_files = {2}, cpu_features = ["all"])
"""


def check_answer(got: np.ndarray, folder: Path) -> None:
    want = np.load(folder / "want.npy")
    np.testing.assert_allclose(got.ravel(), want.ravel(), atol=np.load(folder / "tolerance.npy"))


def build(folders: list[Path]) -> None:
    """Leaves the runners and their model files in each model's folder."""
    package = ROOT / PACKAGE
    shutil.rmtree(package, ignore_errors=True)
    package.mkdir(parents=True)
    try:
        lines = ['load("//rules:defs.bzl", "aot_model", "optimized_model", "pruned_runtime")']
        for folder in folders:
            (package / folder.name).symlink_to(folder / "in")
            source = folder / ("model.onnx" if folder.name.endswith("_int8") else "model.pt2")
            (package / f"{folder.name}{source.suffix}").symlink_to(source)
            inputs = sorted(f"{folder.name}/{path.name}" for path in (folder / "in").iterdir())
            lines.append(TARGETS.format(folder.name, folder.name + source.suffix, inputs))
        (package / "BUILD.bazel").write_text("\n".join(lines))
        files = [(folder, f"{folder.name}{suffix}_runner") for folder in folders for suffix, _ in WAYS.values()]
        targets = [f"//{PACKAGE}:{name}" for _, name in files] + [f"//{PACKAGE}:{folder.name}_o" for folder in folders]
        subprocess.run(["tools/bazel", "build", *targets], check=True, cwd=ROOT)
        for folder, name in files + [(folder, f"{folder.name}_o.ptl") for folder in folders]:
            shutil.copyfile(ROOT / "bazel-bin" / PACKAGE / name, folder / name)
            (folder / name).chmod(0o755)
    finally:
        shutil.rmtree(package)


class Runner:
    def __init__(self, way: str, folder: Path) -> None:
        target, takes_model = WAYS[way]
        self.program = folder / f"{folder.name}{target}_runner"
        self.command = [str(self.program), f"--inputs={folder}/in", f"--outputs={folder}/got"]
        if takes_model:
            self.command.append(f"--model={folder / folder.name}_o.ptl")
        start = time.perf_counter()
        subprocess.run(self.command, check=True)
        self.load = time.perf_counter() - start
        check_answer(np.load(folder / "got/0.npy"), folder)
        timed = subprocess.run(["time", "-f", "%M", *self.command, "--iters=2"], check=True, capture_output=True)
        self.memory = int(timed.stderr) * 1024

    def median(self, runs: int) -> float:
        return int(subprocess.check_output([*self.command, f"--iters={runs}"]).split()[-1]) / 1e9
