"""`whittle bench`."""

import json
import re

import pytest

from tests.models.support import program, run

INPUTS = {
    "encoder": ["--input_dims=2,24", "--input_types=int64"],
    "mobilenet_v2": ["--input_dims=1,3,96,96"],
    "ranker": ["--input_dims=2,10;7;2", "--input_types=float32;int64;int64"],
}


def bench(name, *flags, code=0):
    return run(program("WHITTLE"), "bench", f"tests/zoo/{name}.ptl", "--iters=2", *flags, code=code)


@pytest.mark.parametrize("suffix", ["", "_fast"])
@pytest.mark.parametrize("name", INPUTS)
def test_the_arena_is_within_a_tenth_of_what_is_alive_at_once(name, suffix):
    report = bench(name + suffix, *INPUTS[name], "--profile", "--compare_results").stdout
    figures = {label: int(number) for number, label in re.findall(r"^ +(\d+) ([a-z].*)$", report, re.MULTILINE)}
    peak = figures["bytes alive at once, at most"]
    assert peak <= figures["bytes of arena"] <= 1.1 * peak < figures["bytes managed"]
    assert 0 < figures["of them reuse another's memory"] < figures["tensors managed"]
    assert "results are the same" in report


def test_the_profile_and_the_trace_count_each_node(tmp_path):
    report = bench("mobilenet_v2", "--profile", f"--trace={tmp_path}/trace.json", "--threads=2").stdout
    rows = re.findall(r"^ +([\d.]+) +([\d.]+)% +(\d+)  (\S+)$", report, re.MULTILINE)
    assert {name: int(nodes) for _, _, nodes, name in rows}["aten::conv2d"] == 52
    assert [float(row[0]) for row in rows] == sorted((float(row[0]) for row in rows), reverse=True)
    assert "set-up:" in report and "over 2 runs on 2 threads" in report
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert len(events) == sum(int(row[2]) for row in rows) and {event["ph"] for event in events} == {"X"}


def test_planning_can_be_switched_off():
    report = bench("counter", "--input_dims=3", "--profile", "--plan_memory=false", "--compare_results").stdout
    assert "bytes of arena" not in report and "results are the same" in report


def test_a_model_without_inputs_asks_for_them():
    assert "give --input_dims" in bench("counter", code=1).stderr
    assert "median" in bench("ranker_fast").stdout  # It has a record of them.
    assert "--iters" in bench("ranker", "--iters=0", code=2).stderr
