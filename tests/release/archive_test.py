"""The relocatable archive works without the checkout."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.models.support import run

GLIBC = re.compile(r"(lib(c|m|dl|pthread|rt|resolv)|ld-linux-x86-64)\.so")


@pytest.mark.parametrize("name", ["whittle", "whittle-server"])
def test_it_loads_only_its_own_libraries_and_glibc(unpacked, name):
    assert not any(path.is_symlink() for path in unpacked.rglob("*"))
    listing = run("env", "-i", "/usr/bin/ldd", unpacked / "bin" / name).stdout
    libraries = [Path(path) for path in re.findall(r"=> (.*?)(?: \(0x.*)?$", listing, re.MULTILINE)]
    assert any("grpc" in path.name for path in libraries) == (name == "whittle-server")
    assert not any(re.search("LLVM|libicu", path.name) for path in libraries)
    assert [path for path in libraries if not GLIBC.match(path.name) and unpacked not in path.parents] == []


def test_the_command_optimises_runs_and_measures(whittle, unpacked, tmp_path):
    whittle("optimize", "app/digits.ptl", "-o", tmp_path / "fast.ptl")
    assert "float32[1, 10]" in whittle("run", "app/digits.ptl").stdout
    binary = unpacked / "bin/whittle-server"
    assert int(json.loads(whittle("size", binary, "--format=json").stdout)["unstrippedBytes"]) == binary.stat().st_size


def test_the_server_records_a_report_and_an_uploaded_binary(whittle, unpacked, tmp_path):
    command = [
        unpacked / "bin/whittle-server",
        "--listen=127.0.0.1:0",
        f"--database={tmp_path}/sizes.db",
        "--dashboard=127.0.0.1:0",
    ]
    with subprocess.Popen(command, env={}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"127\.0\.0\.1:\d+", line)))
            common = [f"--server={address}", "--project=demo", "--target=runner"]
            for commit, source in (("a", "app/pruned_runtime_size.json"), ("b", "app/pruned_runtime_runner")):
                whittle("report", "push", source, *common, f"--commit={commit * 40}", "--branch=main")
            history = whittle("report", "history", *common, "--format=json").stdout
            assert "a" * 40 in history and "b" * 40 in history
        finally:
            server.terminate()


def test_the_command_says_so_when_the_server_is_missing(unpacked, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(unpacked / "lib")
    alone = shutil.copy(unpacked / "bin/whittle", tmp_path / "bin")
    assert "whittle-server cannot run" in run(alone, "serve", code=1).stderr
