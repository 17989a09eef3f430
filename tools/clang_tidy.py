"""Runs clang-tidy, with Bazel's own flags, on the C and C++ files named on standard input.

Usage: python -m tools.clang_tidy LINTERS_FOLDER
The generated headers must have been built.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.compile_commands import compiler_command, flags_by_source

# Parsing these takes most of a host source's time, so it is done once.
COMMON_HEADERS = ["absl/status/statusor.h", "absl/strings/str_cat.h", "absl/strings/str_join.h", "filesystem", "map"]


def precompile(clang: Path, flags: list[str], output: Path) -> list[str]:
    header = output.with_suffix(".h")
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS))
    subprocess.run([clang, *flags, "-fpch-instantiate-templates", "-xc++-header", header, "-o", output], check=True)
    return ["-include-pch", str(output)]


def commands(linters: Path, sources: list[str], folder: Path) -> list[list[str]]:
    flags_of, system = flags_by_source(), compiler_command()[1:]
    precompiled: dict[tuple[str, ...], list[str]] = {}
    result = []
    for source in sources:
        flags = system + flags_of[source]
        if "-DNDEBUG" in flags:  # It comes with abseil.
            dialect = tuple(flag for flag in flags if flag.startswith(("-D", "-O", "-fno-", "-std")))
            if dialect not in precompiled:
                precompiled[dialect] = precompile(linters / "clang-22", flags, folder / f"{len(precompiled)}.pch")
            flags += precompiled[dialect]
        result.append([str(linters / "clang-tidy"), "--quiet", source, "--", *flags])
    return result


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    sources = sys.stdin.read().split()
    if not sources:
        return 0
    print(f"clang-tidy: {len(sources)} files", flush=True)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(passes, commands(Path(sys.argv[1]), sources, Path(folder))))) else 1


if __name__ == "__main__":
    sys.exit(main())
