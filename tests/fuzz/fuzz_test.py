"""Runs each libFuzzer target on its seeds, and then on a few inputs of its own. It needs --config=fuzz.

With FUZZ_SECONDS in the environment, each runs for that long instead, from a random seed.
"""

import os
import subprocess

import pytest

from tests.fuzz.seeds import write_seeds

RUNS = {
    "caffe2": 3000,
    "compact": 20000,
    "flatbuffer": 3000,
    "npy": 20000,
    "onnx": 3000,
    "pickle": 10000,
    "pt2": 200,
    "run": 8000,
    "torchscript": 1000,
    "yaml": 500,
    "zip": 3000,
}


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    return write_seeds(tmp_path_factory.mktemp("seeds"))


def assert_passes(*command, **environment):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=os.environ | environment)
    assert done.returncode == 0, (done.stdout + done.stderr)[-8000:]


@pytest.mark.parametrize("target", RUNS)
def test_fuzzing_finds_nothing(seeds, tmp_path, target):
    seconds = os.environ.get("FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={RUNS[target]}"]
    findings = f"-artifact_prefix={os.environ.get('TEST_UNDECLARED_OUTPUTS_DIR', tmp_path)}/{target}-"
    flags = [*length, findings, "-malloc_limit_mb=64"]
    # A damaged model can make a list hold itself, which is never freed.
    leaks = f"detect_leaks={int(target in ('flatbuffer', 'npy', 'yaml'))}"
    options = f"{os.environ.get('ASAN_OPTIONS', '')}:{leaks}"
    assert_passes(f"tests/fuzz/{target}_fuzzer", *flags, tmp_path, seeds / target, ASAN_OPTIONS=options)


def test_every_failed_allocation_is_an_error(seeds):
    assert_passes("tests/fuzz/allocations_test", SEEDS=str(seeds))
