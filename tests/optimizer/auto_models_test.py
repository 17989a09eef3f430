"""weights = "auto" on trained networks: a quarter of the size, and the error on inputs that it never saw."""

import re
import subprocess
import time
from pydoc_data.topics import topics

import numpy as np
import pytest
import torch

from tests.optimizer import trained
from tests.optimizer.driver import OPTIMIZER, run_on_whittle

pytestmark = pytest.mark.filterwarnings("ignore")


def resnet():
    calibration = trained.crops(["coffee.png", "astronaut.png", "rocket.jpg"] * 8)
    return trained.resnet(), calibration, trained.crops(["chelsea.png", "motorcycle_left.png"] * 8), None


def minilm():
    """It is calibrated on sentences of Python's manual, and tried on everyday ones."""
    sentences = re.findall(r"(?<=\. )[A-Z][\w ,]{30,150}\.", " ".join(topics["types"].split()))
    model, calibration, shapes = trained.minilm(sentences[:24])
    return model, calibration, trained.minilm()[1], shapes


@pytest.mark.parametrize("make_model", [resnet, minilm])
def test_auto_makes_it_four_times_smaller(make_model, tmp_path):
    torch.manual_seed(0)
    model, calibration, others, shapes = make_model()
    source, result = tmp_path / "model.pt2", tmp_path / "model.ptl"
    torch.export.save(torch.export.export(model.eval(), calibration[0], dynamic_shapes=shapes), source)
    command = [OPTIMIZER, f"--model={source}", f"--output={result}", "--weights=auto"]
    for index, call in enumerate(calibration):
        np.savez(tmp_path / f"{index}.npz", *(tensor.numpy() for tensor in call))
        command.append(f"--calibration={tmp_path / f'{index}.npz'}")
    start = time.monotonic()
    report = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds = time.monotonic() - start

    ratio = 4 * sum(weight.numel() for weight in model.parameters()) / result.stat().st_size
    with torch.no_grad():
        pairs = [(got.result, model(*call)) for got, call in zip(run_on_whittle(result, others), others, strict=True)]
    error = max((got - want).abs().max() / want.abs().max() for got, want in pairs)
    print(report, f"  {ratio:.2f} times smaller in {seconds:.0f} s; on other inputs the largest error is {error:.2g}")
    assert ratio >= 4
    assert error <= 0.2  # The tolerance, 0.1, binds only the calibration inputs.
