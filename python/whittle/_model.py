"""Runs models on the full runtime."""

import os
import tempfile
import threading
from contextlib import ExitStack
from typing import Any

from ._c_api import checked, library
from ._commands import FilePath, Option, optimize
from ._error import Error
from ._values import Converter, c_string


class Model:
    """A loaded model, which `load` returns. Calls from several threads take turns."""

    _owned = ExitStack()  # A model that fails to load has nothing to free.

    def __init__(self, path: FilePath, threads: int = 1) -> None:
        if threads < 1:
            raise ValueError(f"threads is {threads}; it counts the calling thread, so give 1 or more")
        self._lock = threading.Lock()
        with ExitStack() as owned:
            model = checked(library.whittle_model_load, library.whittle_runtime_Full(), c_string(os.fspath(path)), None)
            owned.callback(library.whittle_model_free, model)
            pool = library.whittle_threads_new(threads) if threads > 1 else None
            owned.callback(library.whittle_threads_free, pool)
            self._context = checked(library.whittle_context_new, model, None, 0, pool)
            owned.callback(library.whittle_context_free, self._context)
            self._owned = owned.pop_all()

    def __del__(self) -> None:
        self._owned.close()

    def __call__(self, *inputs: object) -> Any:
        """Runs `forward`."""
        return self.run("forward", *inputs)

    def run(self, method: str, *inputs: object) -> Any:
        """Runs a method on copies of the inputs. It returns numpy arrays, or tensors if an input is a tensor."""
        with self._lock, Converter() as values:
            array = values.to_array(inputs)
            result = checked(library.whittle_context_run, self._context, c_string(method), array, len(array))
            return values.to_python(values.own(result))

    def reset(self) -> None:
        """Gives the model the state that is in its file again."""
        with self._lock:
            checked(library.whittle_context_reset, self._context)

    def __reduce__(self) -> str:
        # A copy would keep the handles after the original has freed them.
        raise TypeError("a whittle.Model cannot be copied or pickled; call whittle.load() again")


def load(path: FilePath, *, threads: int = 1, **options: Option) -> Model:
    """Loads a model file, which must not be changed in place while the model is in use.

    A .ptl or compact file runs as it is. Any other format, or any file with options, first goes through `optimize`.
    """
    if not options:
        try:
            return Model(path, threads)
        except Error:
            pass  # The optimizer imports the file, or says what is wrong with it.
    with tempfile.TemporaryDirectory() as folder:
        optimized = os.path.join(folder, "model.ptl")
        optimize(path, optimized, **options)
        return Model(optimized, threads)  # The runtime maps the file, which may then be removed.
