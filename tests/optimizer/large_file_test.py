"""Writes a file of more than 4 GiB. It needs about 10 GiB each of memory and disk."""

import os
import subprocess
import zipfile

import numpy
import torch
from torch.jit.mobile import _load_for_lite_interpreter

from tests.optimizer.driver import module_of, optimize

ROWS, WIDTH = (1 << 20) + 1024, 1024


def whittle(*words):
    return subprocess.check_output([os.environ["WHITTLE"], *map(str, words)], text=True)


def export(path):
    """One record is over 4 GiB, and the next starts beyond that. Returns inputs and PyTorch's answer."""
    ids = torch.tensor([0, ROWS // 2, ROWS - 1])
    table = torch.zeros(ROWS, WIDTH)
    table[ids] = torch.randn(3, WIDTH)
    model = module_of(
        lambda self, ids: self.head(self.table(ids)),
        table=torch.nn.Embedding.from_pretrained(table),
        head=torch.nn.Linear(WIDTH, 4),
    )
    torch.export.save(torch.export.export(model, (ids,)), path)
    return ids, model(ids).detach()


def test_a_file_of_more_than_4_gib(tmp_path):
    source, output = tmp_path / "large.pt2", tmp_path / "large.ptl"
    try:
        ids, want = export(source)
        optimize(source, output, "--portable")
        assert output.stat().st_size > 1 << 32
        with zipfile.ZipFile(output) as archive:
            assert archive.testzip() is None
        torch.testing.assert_close(_load_for_lite_interpreter(str(output))(ids), want)

        (tmp_path / "in").mkdir()
        numpy.save(tmp_path / "in/0.npy", ids.numpy())
        whittle("run", output, f"--inputs={tmp_path}/in", f"--outputs={tmp_path}/out")
        torch.testing.assert_close(torch.from_numpy(numpy.load(tmp_path / "out/0.npy")), want)
        assert "zip64" in whittle("trace", output)
        assert "zip64" in whittle("trace", source)
    finally:
        source.unlink(missing_ok=True)
        output.unlink(missing_ok=True)
