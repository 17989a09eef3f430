"""Estimates the speed of the layers' innermost loops on 64-bit ARM cores, with llvm-mca.

Usage: estimate.py, from the repository's root. The estimates assume that all data is in the first cache.
"""

import re
import subprocess
from pathlib import Path

CORES = ["cortex-a55", "cortex-a76", "neoverse-v2", "apple-m1"]
# A loop's source, the instruction that it multiplies with, and how many multiply-adds that is.
LOOPS = {
    "float32, NEON": ("gemm/panel.cc", "fmla", 4),
    "int8, NEON": ("quantized/integer_routines.cc", "smlal2?", 4),
    "int8, `dotprod`": ("quantized/integer_routines.cc", "sdot", 16),
    "int8, `i8mm`": ("quantized/integer_routines.cc", "(?:us|s)mmla", 32),
}


def output_of(*command: str | Path, given: str | None = None) -> str:
    return subprocess.run(command, input=given, check=True, capture_output=True, text=True).stdout.strip()


def environment(name: str) -> Path:
    return Path(output_of("tools/setup/conda_env.sh", name))


def assembly(source: str) -> str:
    arm = environment("aarch64")
    target = ["--target=aarch64-conda-linux-gnu", f"--sysroot={arm}/aarch64-conda-linux-gnu/sysroot"]
    flags = ["--no-default-config", f"--gcc-toolchain={arm}", "-std=c++20", "-O2", "-fwrapv", "-fno-exceptions", "-I."]
    highway = ["-idirafter", str(environment("host") / "include")]
    clang = environment("toolchain") / "bin/clang++"
    return output_of(clang, *target, *flags, *highway, "-S", f"runtime/kernels/{source}", "-o", "-")


def main() -> None:
    print(f"| multiply-adds in a cycle | {' | '.join(CORES)} |\n|---|{'--:|' * len(CORES)}")
    for name, (source, instruction, products) in LOOPS.items():
        product = re.compile(rf"^\t{instruction}\t", re.MULTILINE)
        # A block that ends in a branch to its own start.
        loops = re.finditer(r"^(\.LBB\w+):.*\n(?:[\t ].*\n)*?\t(?:b\.\w+|cbnz).*\1\n", assembly(source), re.MULTILINE)
        loop = max((match[0] for match in loops), key=lambda text: len(product.findall(text)))
        rates = []
        for core in CORES:
            if "i8mm" in name and core != "neoverse-v2":
                rates.append("")
                continue
            mca = [f"{environment('toolchain')}/bin/llvm-mca", "-mtriple=aarch64", f"-mcpu={core}", "-iterations=1000"]
            cycles = int(output_of(*mca, given=loop).split("Total Cycles:")[1].split()[0]) / 1000
            rates.append(f"{products * len(product.findall(loop)) / cycles:.1f}")
        print(f"| {name} | {' | '.join(rates)} |")


if __name__ == "__main__":
    main()
