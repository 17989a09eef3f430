"""What the modules that list models share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

FORMS = ("script", "trace", "mobile", "export", "decomposed")
TORCHSCRIPT_FORMS = FORMS[:3]
TRACED_FORMS = FORMS[1:]


@dataclass
class Entry:
    """A model. The functions run only if its files are not in the cache."""

    build: Callable[[], nn.Module]
    inputs: Callable[[], tuple[Any, ...]]
    forms: tuple[str, ...] = FORMS  # Those that PyTorch can save.


def noise(*shapes: tuple[int, ...]) -> Callable[[], tuple[torch.Tensor, ...]]:
    return lambda: tuple(torch.randn(shape) for shape in shapes)
