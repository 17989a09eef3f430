"""From the demo's build, through git and the `whittle` command, to deltas over gRPC."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.server.api import pb, program, stripped_size

TARGET = pb.Target(project="shop", name="demo")


def sizes(binary):
    """What the file and llvm-strip say."""
    return {"stripped": stripped_size(binary), "unstripped": binary.stat().st_size}


def test_two_commits_differ_as_their_files_do(checkout, sqlite_server):
    (full,), (pruned,) = map(Path, program("FULL")), map(Path, program("PRUNED"))
    before, after = sizes(full), sizes(pruned)
    first = checkout.commit("Use the full runtime")
    checkout.run("push", full, "--target=demo")

    # As `bazel run` starts it: in the runfiles, told where the user is.
    second = checkout.commit("Prune the runtime")
    environment = checkout.environment | {"BUILD_WORKING_DIRECTORY": os.fspath(checkout.folder)}
    subprocess.run([*program("PUSH"), "--target=demo"], env=environment, check=True)

    from_command = checkout.json("compare", "--target=demo")["diff"]
    from_python = sqlite_server.compare(second, TARGET)
    assert from_python.base.commit == first
    for kind in ("stripped", "unstripped"):
        delta = after[kind] - before[kind]
        percent = pytest.approx(100 * delta / before[kind])
        assert delta < 0
        assert (int(from_command[kind]["deltaBytes"]), from_command[kind]["deltaPercent"]) == (delta, percent)
        for diff in (from_python.diff, from_python.head_against_full):
            assert (getattr(diff, kind).delta_bytes, getattr(diff, kind).delta_percent) == (delta, percent)
    assert sqlite_server.get(second, target=TARGET).report.operators


def test_the_whittle_command_analyses_an_upload(sqlite_server):
    (pruned,) = map(Path, program("PRUNED"))
    report = sqlite_server.analyze(pruned.read_bytes())
    assert {"stripped": report.stripped_bytes, "unstripped": report.unstripped_bytes} == sizes(pruned)
