"""The manual holds for the newest PyTorch, or says where it does not."""

import os
import pkgutil
import re
import subprocess

import pytest
import torch
from torch import nn

from tests.docs.pages import PAGES, blocks

WHITTLE = os.path.abspath(os.environ["WHITTLE"])
RELEASE = "PyTorch " + ".".join(torch.__version__.split(".")[:2])
SCRIPTS = blocks("docs/exporting.md", "python") + blocks("docs/quantization.md", "python")


@pytest.mark.parametrize("script", [script for script in SCRIPTS if "torch.jit" not in script])
def test_exports_give_files_that_whittle_takes(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(script, {"torch": torch, "model": nn.Sequential(nn.Linear(224, 4), nn.ReLU())})
    (model,) = tmp_path.iterdir()
    assert "verified on" in subprocess.check_output([WHITTLE, "optimize", model, "-o", "out.ptl"], text=True)


def exists(name):
    try:
        pkgutil.resolve_name(name)
    except (AttributeError, ImportError):
        return False
    return True


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_a_page_that_names_a_removed_call_names_the_release(page):
    text = page.read_text()
    removed = {name for name in re.findall(r"(?<![\w.])torch(?:\.[a-z_]\w*)+", text) if not exists(name)}
    assert not removed or RELEASE in text, removed
