"""Runs clang-tidy, with Bazel's own flags, on the C and C++ files named on standard input.

Usage: python -m tools.clang_tidy CLANG_TIDY_PROGRAM
The generated headers must have been built.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tools.compile_commands import compiler_command, flags_by_source


def main() -> int:
    sources = sys.stdin.read().split()
    if not sources:
        return 0
    flags = flags_by_source()
    system = compiler_command()[1:]

    def lint(source: str) -> bool:
        command = [sys.argv[1], "--quiet", source, "--", *system, *flags[source]]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    print(f"clang-tidy: {len(sources)} files", flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(lint, sources))) else 1


if __name__ == "__main__":
    sys.exit(main())
