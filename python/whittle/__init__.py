"""Turns PyTorch and ONNX models into the smallest C++ runtime that runs them.

>>> whittle.optimize("net.pt2", "net.ptl")
>>> scores = whittle.load("net.ptl")(image)
>>> whittle.export("net.ptl", "third_party/rt", name="rt")
>>> whittle.size("build/app").stripped_bytes
"""

from ._commands import SizeReport, export, optimize, size
from ._error import Error
from ._model import Model, load

__all__ = ["Error", "Model", "SizeReport", "export", "load", "optimize", "size"]
