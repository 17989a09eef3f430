"""Runs SmolLM2-135M on Whittle and on llama.cpp, taking turns, and then one row through wide linear layers."""

import argparse
import math
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.language import gguf_file, llama, make_layers

ROOT = Path(__file__).parents[2]
BUILT = ROOT / "bazel-bin/benchmarks/language"
SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
WHITTLES = {
    "float32": "float32",
    "bfloat16": "bfloat16",
    "int8": "int8",
    "int8_int8": "int8, int8 activations",
    "int4": "int4",
    "int4_int8": "int4, int8 activations",
}
LAYERS = ("float32", "float16", "int8", "int4")


class Contestant:
    """A process that stays loaded between its turns."""

    def __init__(self, command: list[Any], is_python: bool) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        self.memory_before = self.answer()[0] if is_python else 0
        self.times: list[list[float]] = []

    def answer(self) -> list[float]:
        assert self.process.stdout
        return [float(word) for word in self.process.stdout.readline().split()]

    def ask(self, command: str, tokens: list[int]) -> list[float]:
        print(command, *tokens, file=self.process.stdin, flush=True)
        return self.answer()

    def milliseconds(self, part: int) -> str:
        """The first turn only warms it up."""
        return f"{1000 * statistics.median(turn[part] for turn in self.times[1:]):.1f}"

    def memory(self) -> float:
        return llama.resident_bytes(self.process.pid, "VmHWM") - self.memory_before


def stripped_size(binary: Path, folder: Path) -> int:
    subprocess.run(["strip", "-o", folder / "stripped", binary], check=True)
    return (folder / "stripped").stat().st_size


def gguf_files(model: Any, folder: Path) -> dict[str, Path]:
    files = {kind: folder / f"{kind}.gguf" for kind in ("F32", "Q8_0", "Q4_0")}
    if not all(file.exists() for file in files.values()):
        gguf_file.write(model, files["F32"])
        for kind in ("Q8_0", "Q4_0"):
            llama.quantize(files["F32"], files[kind], kind)
    return files


def compare_language_models(flags: argparse.Namespace) -> None:
    model = AutoModelForCausalLM.from_pretrained(SOURCE, dtype=torch.float32).requires_grad_(False)
    text = AutoTokenizer.from_pretrained(SOURCE)(flags.text.read_text(), verbose=False).input_ids
    step = len(text) // (flags.passages + 1)
    passages = [text[start : start + llama.LENGTH] for start in range(step, step * flags.passages + 1, step)]
    losses = [model(tokens, labels=tokens).loss.item() for tokens in torch.tensor(passages).split(1)]
    print(f"PyTorch's perplexity in float32 is {math.exp(statistics.mean(losses)):.2f}.\n", flush=True)

    libraries = (Path(llama_cpp.__file__).parent / "lib").glob("*.so")
    llama_code = sum(stripped_size(library, flags.folder) for library in libraries)
    rows: dict[str, tuple[Any, Path, int]] = {
        f"Whittle, {label}": (
            [BUILT / "driver"],
            BUILT / f"{name}.ptl",
            stripped_size(BUILT / f"{name}_rt_runner", flags.folder),
        )
        for name, label in WHITTLES.items()
    } | {
        f"llama.cpp, {kind}": ([sys.executable, "-B", "-m", "benchmarks.language.llama"], file, llama_code)
        for kind, file in gguf_files(model, flags.folder).items()
    }
    running = {
        label: [Contestant([*command, file, threads], label.startswith("llama")) for threads in "12"]
        for label, (command, file, _) in rows.items()
    }
    for turn in range(flags.rounds + 1):
        print(f"round {turn} of {flags.rounds}", file=sys.stderr, flush=True)
        for pair in running.values():
            for contestant in pair:
                contestant.times.append(contestant.ask("time", passages[0][: 2 * llama.PROMPT_LENGTH]))
    print("| | token | on two threads | prompt | on two threads | file | memory | code | perplexity |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for label, (one, two) in running.items():
        _, file, code = rows[label]
        times = " | ".join(contestant.milliseconds(part) for part in (1, 0) for contestant in (one, two))
        sizes = f"{file.stat().st_size / 1e6:.1f} | {one.memory() / 1e6:.0f} | {code / 1024:,.0f}"
        # The recipe's test shows that the wide models give PyTorch's answers, and they are slow to score.
        is_wide = label.endswith(("float32", "bfloat16"))
        scores = [] if is_wide else [two.ask("score", passage)[0] for passage in passages]
        print(f"| {label} | {times} | {sizes} | {f'{math.exp(statistics.mean(scores)):.2f}' if scores else ''} |")
        for contestant in (one, two):
            contestant.process.communicate()


def compare_layers(flags: argparse.Namespace) -> None:
    (flags.folder / "in").mkdir(exist_ok=True)
    np.save(flags.folder / "in/0.npy", np.random.default_rng(0).standard_normal((1, make_layers.WIDTH), np.float32))
    times: dict[str, list[float]] = {name: [] for name in LAYERS}
    memory = {}
    for _ in range(flags.rounds):
        for name in LAYERS:
            runner = [BUILT / f"layers_{name}_rt_runner", f"--model={BUILT}/layers_{name}.ptl", "--iters=20"]
            command = ["time", "-f", "%M", *runner, f"--inputs={flags.folder}/in", f"--outputs={flags.folder}/out"]
            done = subprocess.run(list(map(str, command)), check=True, capture_output=True)
            times[name].append(int(done.stdout.split()[-1]) / 1e6)
            memory[name] = int(done.stderr) * 1024
    print("\n| weights | ms | share of float32's | memory beyond the file, MiB |\n|---|--:|--:|--:|")
    for name in LAYERS:
        median, wide = statistics.median(times[name]), statistics.median(times["float32"])
        beyond = memory[name] - (BUILT / f"layers_{name}.ptl").stat().st_size
        print(f"| {name} | {median:.2f} | {median / wide:.2f} | {beyond / 2**20:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for llama.cpp's files, which a later run reuses")
    parser.add_argument("--text", type=Path, required=True, help="to measure the perplexity on")
    parser.add_argument("--passages", type=int, default=8, help="of 512 tokens each, spread over the text")
    parser.add_argument("--rounds", type=int, default=5)
    flags = parser.parse_args()
    flags.folder.mkdir(parents=True, exist_ok=True)
    models = [*WHITTLES, *(f"layers_{name}" for name in LAYERS)]
    targets = ["driver", *models, *(f"{name}_rt_runner" for name in models)]
    subprocess.run(["tools/bazel", "build", *(f"//benchmarks/language:{t}" for t in targets)], check=True, cwd=ROOT)
    print(next(line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line))
    compare_language_models(flags)
    compare_layers(flags)


if __name__ == "__main__":
    main()
