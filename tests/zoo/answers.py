import numpy as np

from tests.models.support import leaves


def save_answers(model, inputs, path):
    """Writes the arrays in0, in1, ... and PyTorch's out0, out1, ..."""
    arrays = {f"in{i}": leaf.copy() for i, leaf in enumerate(leaves(inputs))}
    np.savez(path, **arrays, **{f"out{i}": leaf for i, leaf in enumerate(leaves(model(*inputs)))})


def recorded(name, part):
    """The arrays that start with "in" or "out"."""
    arrays = np.load(f"tests/zoo/{name}.npz")
    return [arrays[key] for key in arrays if key.startswith(part)]
