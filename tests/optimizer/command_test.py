"""whittle convert, lite_model and whittle inspect --graph."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import torch

from tests.optimizer.driver import assert_agree, run_on_pytorch, run_on_whittle

HERE = Path("tests/optimizer")
FULL, BY_RULE, EXPORT = HERE / "full_script.pt", HERE / "converted.ptl", HERE / "samples/torch_2_16.pt2"


def whittle(*words, **options):
    return subprocess.run([os.environ["WHITTLE"], *map(str, words)], capture_output=True, text=True, **options)


def convert(model, output):
    """It needs no Python, and ignores the flag that names one."""
    return whittle("convert", model, "--output", output, "--python", "absent", env={"PATH": ""})


def test_the_rule_keeps_answers_methods_and_bundled_inputs():
    calls = [(torch.tensor([1.5, -1.0]),)]
    assert_agree(run_on_whittle(BY_RULE, calls), run_on_pytorch(torch.jit.load(FULL), calls), "converted")
    assert "size(" in whittle("inspect", BY_RULE).stdout
    traced = whittle("trace", BY_RULE)
    assert traced.returncode == 0 and "no inputs" not in traced.stderr


def test_the_command_writes_what_the_rule_does(tmp_path):
    output = tmp_path / "it's $HOME.ptl"
    assert convert(FULL, output).returncode == 0
    assert output.read_bytes() == BY_RULE.read_bytes()


def test_a_lite_model_is_copied(tmp_path):
    assert convert(BY_RULE, tmp_path / "copy.ptl").returncode == 0
    assert (tmp_path / "copy.ptl").read_bytes() == BY_RULE.read_bytes()


def assert_refused(model, folder, message):
    output = folder / "kept.ptl"
    output.write_text("earlier")
    done = convert(model, output)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert output.read_text() == "earlier"


def test_other_files_are_refused(tmp_path):
    torch.save({"weight": torch.ones(2)}, tmp_path / "weights.pt")
    (tmp_path / "cut.pt").write_bytes(FULL.read_bytes()[:-50])
    assert_refused(tmp_path / "weights.pt", tmp_path, "which has no code")
    assert_refused(tmp_path / "cut.pt", tmp_path, "cut off")
    assert_refused(tmp_path / "absent.pt", tmp_path, "No such file")
    assert_refused(EXPORT, tmp_path, "whittle optimize")


@pytest.mark.parametrize("command", ["inspect", "run", "trace"])
def test_commands_take_the_full_file(command):
    done = whittle(command, FULL)
    assert done.returncode == 0 and done.stdout, done.stderr


def drawing_of(model):
    """The labels of the boxes, and the arrows as pairs of their first lines."""
    dot = whittle("inspect", "--graph", model, check=True).stdout
    labels = dict(re.findall(r'^(n\d+) \[label="((?:[^"\\\n]|\\.)*)", [^"\n]*"#\w+"\];$', dot, re.MULTILINE))
    titles = {name: label.split("\\n")[0] for name, label in labels.items()}
    return set(labels.values()), {(titles[a], titles[b]) for a, b in re.findall(r"^(n\d+) -> (n\d+)", dot, re.M)}


def test_the_graph_shows_data_flow_and_weights():
    labels, arrows = drawing_of(BY_RULE)
    assert {("x", "aten::mul.Tensor"), ("aten::mul.Tensor", "aten::relu"), ("aten::relu", "return")} <= arrows
    assert "aten::mul.Tensor\\nother = gain: float32[2]" in labels


def test_the_graph_of_an_export_shows_branches_and_checks():
    labels, arrows = drawing_of(EXPORT)
    assert {("if", "aten::sin"), ("if", "aten::cos"), ("aten::sin", "yield"), ("yield", "end if")} <= arrows
    assert any(label.startswith("check\\nx.shape[0] must be at most 8") for label in labels)


def test_names_stay_text(tmp_path):
    model = torch.nn.Sequential()
    model.add_module('"]; \\N &lt; é\\', torch.nn.Linear(1, 1))
    torch.export.save(torch.export.export(model, (torch.ones(1),)), tmp_path / "odd.pt2")
    labels, _ = drawing_of(tmp_path / "odd.pt2")
    assert any('weight = \\"]; \\\\N &amp;lt; é\\\\.weight' in label for label in labels)
