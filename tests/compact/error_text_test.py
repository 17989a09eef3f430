"""A runtime without error text fails where one with it does, and `whittle explain` gives the same words."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.compact.models import INPUT, layers
from tests.models.support import assert_same, leaves, program, run, run_runner

WHITTLE = program("WHITTLE")
HERE = Path("tests/compact")
WITH_TEXT, WITHOUT_TEXT = HERE / "with_text_runner", HERE / "without_text_runner"
LAYERS = HERE / "samples/layers.wtl"


def assert_explained(model, *inputs):
    tokens = run_runner(WITHOUT_TEXT, model, inputs, code=1)
    assert re.search(r"E\d+", tokens)
    assert run(WHITTLE, "explain", tokens).stdout == run_runner(WITH_TEXT, model, inputs, code=1)


def test_it_answers_as_pytorch_does_and_is_smaller():
    assert_same(run_runner(WITHOUT_TEXT, LAYERS, [INPUT]), leaves(layers()(INPUT)))
    for text in (b"the file is damaged", b"do not broadcast"):
        assert text in WITH_TEXT.read_bytes() and text not in WITHOUT_TEXT.read_bytes()


@pytest.mark.parametrize("inputs", [(), (INPUT, INPUT), (INPUT.t(),), (INPUT.long(),)])
def test_bad_inputs(inputs):
    assert_explained(LAYERS, *inputs)


@pytest.mark.parametrize("name", ["branches", "containers", "quantized"])
def test_models_that_the_runtime_cannot_run(name):
    assert_explained(HERE / f"samples/{name}.wtl", INPUT)


def test_damaged_and_missing_files(tmp_path):
    assert_explained(tmp_path / "missing", INPUT)
    for contents in (b"", b"text", LAYERS.read_bytes()[:-8]):
        (tmp_path / "model").write_bytes(contents)
        assert_explained(tmp_path / "model", INPUT)


def test_a_log_keeps_its_other_text():
    log = "12:00 E404 {started}\n12:01 E1919948491{[2, 3]}{[4]}\n"
    done = subprocess.run([WHITTLE, "explain"], input=log, capture_output=True, text=True, check=True)
    assert done.stdout == "12:00 E404 {started}\n12:01 shapes [2, 3] and [4] do not broadcast\n"


def test_a_message_without_tokens_is_refused():
    assert "no token" in run(WHITTLE, "explain", "E1", code=1).stderr
