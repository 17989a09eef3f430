"""Lets pip install Whittle from a checkout or a git URL, as PEP 517 defines it. Bazel builds the wheel."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

_TARGET = "//tools/release:wheel"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    # pip's own variables would reach the Python that Bazel runs.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    # pip removes its clone afterwards, so neither outputs nor a server may stay behind. The disk cache keeps the work.
    with tempfile.TemporaryDirectory() as outputs:
        bazel = ["tools/bazel", f"--output_base={outputs}/base"]
        try:
            subprocess.run([*bazel, "build", f"--symlink_prefix={outputs}/", _TARGET], env=environment, check=True)
            (wheel,) = Path(outputs, "bin/tools/release").glob("*.whl")
            shutil.copyfile(wheel, Path(wheel_directory, wheel.name))
        finally:
            subprocess.run([*bazel, "clean", "--expunge", f"--symlink_prefix={outputs}/"], env=environment, check=False)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise RuntimeError("Whittle has no source distribution; build only the wheel, or run tools/release/sources.sh")
