"""Times the symbol report against `nm --size-sort -C`, on libtorch_cpu.so and on ever more symbols."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROUNDS = 5
SYMBOL_COUNTS = [50_000, 100_000, 200_000, 400_000, 800_000]


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float


def measure(command: list[str]) -> Usage:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(binary: Path) -> dict[str, Usage]:
    """Runs the tools in turns, each listing every symbol. Returns median times and peak memory."""
    commands = {
        "whittle": [os.environ["WHITTLE"], "size", str(binary), "--by=symbol", "--limit=0"],
        "nm": [os.environ["NM"], "--size-sort", "-C", str(binary)],
    }
    rounds = [{tool: measure(command) for tool, command in commands.items()} for _ in range(ROUNDS)]
    return {
        tool: Usage(
            statistics.median(result[tool].seconds for result in rounds),
            statistics.median(result[tool].cpu_seconds for result in rounds),
            max(result[tool].mebibytes for result in rounds),
        )
        for tool in commands
    }


def make_library(folder: Path, count: int) -> Path:
    """Links a shared library of `count` small functions with C++ names."""
    with (folder / "many.s").open("w") as source:
        for i in range(count):
            name = f"_ZN5bench8Kernel{i % 100:02}ILi{i}EE3RunERKSt6vectorIfSaIfEE"
            size = 1 + i * 7919 % 127
            source.write(f".type {name},@function\n{name}: .fill {size},1,0xC3\n.size {name},{size}\n")
    clang = str(Path(os.environ["CLANG"]).resolve())
    flags = ["--no-default-config", "-fuse-ld=lld", "-nostdlib", "-shared"]
    subprocess.run([clang, *flags, "many.s", "-o", "many.so"], check=True, cwd=folder)
    return folder / "many.so"


def main() -> None:
    libtorch = Path(sys.prefix) / "lib/libtorch_cpu.so"
    print(f"libtorch_cpu.so, {libtorch.stat().st_size:,} bytes; medians of {ROUNDS} runs", flush=True)
    for tool, usage in compare(libtorch).items():
        print(f"{tool:>9} {usage.seconds:6.2f} s {usage.cpu_seconds:6.2f} s of CPU {usage.mebibytes:6.0f} MiB")

    print("\n  symbols  whittle       nm  whittle's CPU a symbol", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for count in SYMBOL_COUNTS:
            ours, theirs = compare(make_library(Path(folder), count)).values()
            each = ours.cpu_seconds / count * 1e6
            print(f"{count:9,} {ours.seconds:6.2f} s {theirs.seconds:6.2f} s  {each:.1f} µs", flush=True)


if __name__ == "__main__":
    main()
