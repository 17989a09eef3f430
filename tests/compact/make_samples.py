"""Writes samples/*.wtl.  Usage: python -m tests.compact.make_samples WHITTLE FOLDER

The committed files are version 1 of the format, which every release must read. Add files, but do not write them again.
"""

import sys
import tempfile
from pathlib import Path

from tests.compact.models import MODELS
from tests.models.support import run, save

whittle, folder = sys.argv[1], Path(sys.argv[2])
with tempfile.TemporaryDirectory() as scratch:
    for name, (make, flags) in MODELS.items():
        source = save(make(), Path(scratch) / "model.ptl", extra_files={"labels.txt": "cat"})
        run(whittle, "optimize", source, "-o", folder / f"{name}.wtl", "--format=compact", "--input_dims=2,3", *flags)
