"""Writes samples/. Run it from the repository's root with PyTorch 2.9: python -m tests.complex.make_samples"""

import io
import zipfile
from pathlib import Path

import torch

from tests.complex.models import MODELS

SAMPLES = Path(__file__).parent / "samples"


def save(name):
    make, _ = MODELS[name]
    saved = io.BytesIO(torch.jit.script(make().eval())._save_to_buffer_for_lite_interpreter())
    # The source and its debug information hold this machine's paths.
    with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(SAMPLES / f"{name}.ptl", "w") as out:
        for record in whole.namelist():
            if "/code/" not in record:
                out.writestr(zipfile.ZipInfo(record), whole.read(record))


if __name__ == "__main__":
    torch.manual_seed(0)
    for model in ("denoiser", "correlation"):
        save(model)
