"""Runs Whittle and its peers on the same models, taking turns, and writes a table and a plot."""

import argparse
import importlib
import json
import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.speed import int8, models, runners
from benchmarks.speed.peers import PEERS, export_onnx

SECONDS_A_TURN = 0.15


class Figures(NamedTuple):
    seconds: float
    load: float
    memory: int
    code: int


Results = dict[str, dict[str, Figures]]


class PeerProcess:
    def __init__(self, name: str, folder: Path) -> None:
        command = [sys.executable, "-B", "-m", "benchmarks.speed.peers", name, str(folder)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        facts = json.loads(self.answer())
        self.load, self.memory, self.program = facts["load"], facts["memory"], Path(facts["library"])

    def answer(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline()

    def median(self, runs: int) -> float:
        print(runs, file=self.process.stdin, flush=True)
        return float(self.answer())


@torch.no_grad()
def export(name: str, folder: Path) -> None:
    """Writes the inputs, each runtime's file, and last the reference answer."""
    if (folder / "want.npy").exists():
        return
    print(f"exporting {name}", flush=True)
    model = models.make(name)
    (folder / "in").mkdir(parents=True, exist_ok=True)
    for index, tensor in enumerate(model.inputs):
        np.save(folder / f"in/{index}.npy", tensor.numpy())
    if model.int8:
        export_onnx(model, folder / "model.onnx")
        int8.quantize(model, folder / "model.onnx")
        want, tolerance = int8.answer(model, folder / "model.onnx")
        np.save(folder / "tolerance.npy", tolerance)
        np.save(folder / "want.npy", want)
        return
    torch.export.save(torch.export.export(model.module, model.inputs), folder / "model.pt2")
    for file, peer in {peer.file: peer for peer in PEERS.values()}.items():
        try:
            peer.export(models.make(name), folder / file)  # An exporter may change its module.
        except Exception as error:  # A peer that cannot take a model is left out of its row.
            print(f"  {file} failed: {str(error)[:200]}")
    want = model.module(*model.inputs).numpy()
    np.save(folder / "tolerance.npy", 2e-4 * np.abs(want).max())
    np.save(folder / "want.npy", want)


def code_bytes(program: Path, scratch: Path) -> int:
    subprocess.run(["llvm-strip", program, "-o", scratch], check=True)
    sections = subprocess.check_output(["readelf", "-SW", scratch], text=True)
    weights = re.search(r"\.whittle\.weights\s+\w+\s+\w+\s+\w+\s+(\w+)", sections)
    return scratch.stat().st_size - (int(weights[1], 16) if weights else 0)


def measure(folder: Path, rounds: int, code_sizes: dict[Path, int]) -> dict[str, Figures]:
    engines: dict[str, runners.Runner | PeerProcess] = {way: runners.Runner(way, folder) for way in runners.WAYS}
    for name in (name for name, peer in PEERS.items() if (folder / peer.file).exists()):
        try:
            engines[name] = PeerProcess(name, folder)
        except json.JSONDecodeError:
            print(f"{name} cannot run {folder.name}, or gives another answer")
    runs = {name: max(3, round(SECONDS_A_TURN / engine.median(3))) for name, engine in engines.items()}
    turns = [{name: engine.median(runs[name]) for name, engine in engines.items()} for _ in range(rounds)]
    figures = {}
    for name, engine in engines.items():
        if isinstance(engine, PeerProcess):
            engine.process.communicate()
        if engine.program not in code_sizes:
            code_sizes[engine.program] = code_bytes(engine.program, folder / "stripped")
        median = statistics.median(turn[name] for turn in turns)
        figures[name] = Figures(median, engine.load, engine.memory, code_sizes[engine.program])
    print(folder.name, {name: round(own.seconds * 1e3, 4) for name, own in figures.items()}, flush=True)
    return figures


def ratio(row: dict[str, Figures], name: str) -> float:
    """To the fastest peer."""
    return row[name].seconds / min(row[peer].seconds for peer in PEERS if peer in row)


def tables(results: Results) -> str:
    names = [*runners.WAYS, *PEERS]
    lines = []
    for title, field, unit in [
        ("Median time, ms", "seconds", 1e-3),
        ("File to first result, ms", "load", 1e-3),
        ("Peak memory, MiB", "memory", 2**20),
        ("Stripped code, KiB", "code", 2**10),
    ]:
        lines += [f"| {title} | {' | '.join(names)} |", "|---" + "|--:" * len(names) + "|"]
        for model, row in results.items():
            values = [getattr(row[name], field) / unit if name in row else None for name in names]
            cells = ["" if value is None else f"{value:.3g}" if value < 100 else f"{value:,.0f}" for value in values]
            lines.append(f"| `{model}` | {' | '.join(cells)} |")
        lines.append("")
    ratios = ", ".join(f"`{model}` {ratio(row, 'Whittle'):.2f}" for model, row in results.items())
    return "\n".join([*lines, f"Whittle's time over the fastest peer's: {ratios}.", ""])


def plot(results: Results, path: Path) -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    names = [*runners.WAYS, *PEERS]
    colours = ["#08519c", "#3c9bd6", "#b3d4ec", "#d95f02", "#e6ab02", "#1b9e77", "#7570b3", "#666666", "#bbbbbb"]
    figure, axes = pyplot.subplots(figsize=(12, 3.8), layout="constrained")
    for index, (name, colour) in enumerate(zip(names, colours, strict=True)):
        heights = [ratio(row, name) if name in row else 1 for row in results.values()]
        places = np.arange(len(results)) + (index - 4) / 10
        axes.bar(places, np.array(heights) - 1, 1 / 10, bottom=1, label=name, color=colour)
    axes.axhline(1, color="black", linewidth=0.6)
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_xticks(range(len(results)), results, fontsize=7)
    axes.set_ylabel("time over the fastest peer's (lower is faster)", fontsize=8)
    figure.legend(loc="outside upper center", ncols=5, frameon=False, fontsize=8)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="for speed.md, speed.png and the exported models, which are reused")
    parser.add_argument("models", nargs="*", default=list(models.MODELS), help=", ".join(models.MODELS))
    parser.add_argument("--rounds", type=int, default=9, help="turns that each runtime takes")
    args = parser.parse_args()
    if unknown := set(args.models) - models.MODELS.keys():
        parser.error(f"there is no model {min(unknown)}; there are {', '.join(models.MODELS)}")
    folders = [args.output.absolute() / name for name in args.models]
    for folder in folders:
        export(folder.name, folder)
    runners.build(folders)
    code_sizes: dict[Path, int] = {}
    results = {folder.name: measure(folder, args.rounds, code_sizes) for folder in folders}
    (args.output / "speed.md").write_text(tables(results))
    plot(results, args.output / "speed.png")
    print(tables(results))


if __name__ == "__main__":
    main()
