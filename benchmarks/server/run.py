"""Measures the size service on loopback: bazel run //benchmarks/server [-- --engine=sqlite]

Two servers hold 10,000 and 100,000 reports. They are queried in turn, and each figure is the median of the rounds.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.server.processes import ServerProcess, running_postgres

SIZES = (10_000, 100_000)
LARGE_SYMBOLS = 200_000


def load(mode: str, server: ServerProcess, count: int) -> dict[str, float]:
    return dict(json.loads(subprocess.check_output([os.environ["LOAD"], mode, server.address, str(count)])))


def measure(engine: str, rounds: int) -> None:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(running_postgres()) if engine == "postgres" else None
        servers, pushes = {}, {}
        for size in SIZES:
            print(f"{engine}: recording {size:,} reports", file=sys.stderr)
            location = postgres.create_database().location if postgres else folder / f"{size}.db"
            servers[size] = ServerProcess([os.environ["SERVE"], f"--database={location}"], folder / f"{size}.log")
            stack.callback(servers[size].kill)
            pushes[size] = load("fill", servers[size], size)["per_second"]

        runs: dict[int, list[dict[str, float]]] = {size: [] for size in SIZES}
        for number in range(1, rounds + 1):
            for size in SIZES:
                runs[size].append(load("query", servers[size], size))
                print(f"{engine}: round {number}, {size:,} reports: {runs[size][-1]}", file=sys.stderr)
        for size in SIZES:
            median = {name: statistics.median(run[name] for run in runs[size]) for name in runs[size][0]}
            print(
                f"{engine}, {size:,} reports: {median['per_second']:,.0f} queries/s, p50 {median['p50_ms']:.1f} ms, "
                f"p99 {median['p99_ms']:.1f} ms; {pushes[size]:,.0f} pushes/s"
            )
        lonely = load("lonely", servers[SIZES[-1]], SIZES[-1])
        print(
            f"{engine}, a check without a baseline: {lonely['empty_ms']:.1f} ms on a branch without builds, "
            f"{lonely['unrelated_ms']:.1f} ms on an unrelated one"
        )
        large = load("large", servers[SIZES[-1]], LARGE_SYMBOLS)
        print(
            f"{engine}, {LARGE_SYMBOLS:,} symbols ({large['megabytes']:.0f} MB): "
            f"push {large['push_s']:.2f} s, compare {large['compare_s']:.2f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=["sqlite", "postgres"], action="append")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores; load average before the run: {os.getloadavg()[0]:.2f}")
    for engine in arguments.engine or ["sqlite", "postgres"]:
        measure(engine, arguments.rounds)


if __name__ == "__main__":
    main()
