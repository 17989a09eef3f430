"""PyTorch's OpInfo database, from the installed package."""

import sys
import types
import unittest
from importlib import import_module

# The samples' module imports expecttest, which conda-forge lacks, for a base class that nothing here uses.
sys.modules.setdefault("expecttest", types.SimpleNamespace(TestCase=unittest.TestCase))
OP_DB = import_module("torch.testing._internal.common_methods_invocations").op_db
OPINFOS = {info.full_name: info for info in OP_DB if not info.name.startswith("jiterator")}  # Those need CUDA.
