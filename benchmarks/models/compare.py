"""Compares whole models with PyTorch, in each form that PyTorch can save them in.

Each file runs as it is (a .ptl) and after the optimizer, on the inputs that it was saved with and on others,
and must stay within the tracer's "safe" selection.
"""

import argparse
import copy
import functools
import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.jit.mobile import _load_for_lite_interpreter
from torch.utils._pytree import tree_leaves
from torch.utils.mobile_optimizer import optimize_for_mobile

from benchmarks.models import layers, pretrained, vision
from benchmarks.models.entry import FORMS, Entry
from tests.optimizer import driver

MODELS = layers.MODELS | pretrained.MODELS | vision.MODELS


class Files:
    """The files of one model, each made when it is first asked for."""

    def __init__(self, entry: Entry, folder: Path) -> None:
        self.entry, self.folder = entry, folder
        folder.mkdir(parents=True, exist_ok=True)

    @functools.cached_property
    def model(self) -> torch.nn.Module:
        torch.manual_seed(0)
        return self.entry.build().eval()

    @functools.cached_property
    def calls(self) -> list[tuple[Any, ...]]:
        torch.manual_seed(1)
        return [self.entry.inputs() for _ in range(2)]

    @functools.cached_property
    def script(self) -> Any:
        return torch.jit.script(self.model)

    @functools.cached_property
    def trace(self) -> Any:
        return torch.jit.trace(copy.deepcopy(self.model), self.calls[0], strict=False, check_trace=False)

    @functools.cached_property
    def mobile(self) -> Any:
        return optimize_for_mobile(self.script if "script" in self.entry.forms else self.trace)

    @functools.cached_property
    def export(self) -> torch.export.ExportedProgram:
        return torch.export.export(copy.deepcopy(self.model), self.calls[0])

    @functools.cached_property
    def decomposed(self) -> torch.export.ExportedProgram:
        program: torch.export.ExportedProgram = self.export.run_decompositions()
        return program

    def cached(self, name: str, save: Callable[[Path], None]) -> Path:
        path = self.folder / name
        if not path.exists():
            unfinished = path.with_stem("unfinished")
            save(unfinished)
            unfinished.rename(path)
        return path

    def saved(self, form: str) -> Path:
        if form in ("export", "decomposed"):
            return self.cached(f"{form}.pt2", lambda path: torch.export.save(getattr(self, form), path))
        return self.cached(f"{form}.ptl", lambda path: getattr(self, form)._save_for_lite_interpreter(str(path)))

    def expected(self, form: str) -> Any:
        """optimize_for_mobile changes the answers of some models, so that form is compared with its own file's."""

        def save(path: Path) -> None:
            model = _load_for_lite_interpreter(str(self.saved(form))) if form == "mobile" else self.model
            with torch.no_grad():
                torch.save([tensors_of(model(*call)) for call in self.calls], path)

        return torch.load(self.cached("expected_mobile.pt" if form == "mobile" else "expected.pt", save))


def tensors_of(result: Any) -> list[torch.Tensor]:
    """The forms differ in the containers that they return."""
    return [leaf for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)]


def check(files: Files, form: str, path: Path) -> None:
    for outcome, expected in zip(driver.run_on_whittle(path, files.calls), files.expected(form), strict=True):
        assert not outcome.error, outcome.error
        assert not outcome.unselected, f"beyond the safe selection: {outcome.unselected}"
        driver.assert_same(tensors_of(outcome.result), expected, "result")


def check_form(files: Files, form: str) -> None:
    path = files.saved(form)
    with tempfile.TemporaryDirectory() as temporary:
        if path.suffix == ".ptl":
            check(files, form, path)
        check(files, form, driver.optimize(path, Path(temporary) / "optimized.ptl"))


def main(cache: Path, pattern: str, forms: list[str]) -> int:
    passed = failed = 0
    for name, entry in MODELS.items():
        if not re.search(pattern, name):
            continue
        files = Files(entry, cache / name)
        for form in (form for form in forms if form in entry.forms):
            try:
                check_form(files, form)
                passed += 1
                print(f"{name:30} {form:11} ok", flush=True)
            except Exception as failure:
                failed += 1
                print(f"{name:30} {form:11} FAILED {type(failure).__name__}: {str(failure)[:600]}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the models' names")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the saved models between runs")
    parser.add_argument("--packages", help="a folder where transformers is installed")
    options = parser.parse_args()
    if options.packages:
        sys.path.append(options.packages)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as default_cache:
        sys.exit(main(options.cache or Path(default_cache), options.pattern, options.forms))
