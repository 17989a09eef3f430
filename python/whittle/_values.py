"""Converts between Python's values and the runtime's."""

import ctypes
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np

from ._c_api import DTYPES, Kind, library
from ._error import Error

_DTYPE_NAMES = {code: name for name, code in DTYPES.items()}


def _checked_dtype(name: str) -> str:
    if name not in DTYPES:
        raise TypeError(f"an input has the dtype {name}; convert it to one of {', '.join(DTYPES)}")
    return name


class Converter(ExitStack):
    """Serves one call, and frees the runtime's values at its end. A caller who gives tensors gets tensors back."""

    def __init__(self) -> None:
        super().__init__()
        self._torch: Any = None

    def own(self, handle: int | None) -> int:
        if not handle:
            raise Error("the runtime cannot hold this value: it has too many dimensions, or there is too little memory")
        self.callback(library.whittle_value_free, handle)
        return handle

    def to_array(self, values: Iterable[object]) -> "ctypes.Array[ctypes.c_void_p]":
        handles = [self.own(self._to_runtime(value)) for value in values]
        return (ctypes.c_void_p * len(handles))(*handles)

    def _container(self, kind: Kind, values: Iterable[object]) -> Any:
        items = self.to_array(values)
        return library.whittle_container(kind, items, len(items))

    def _tensor(self, array: "np.ndarray[Any, Any]", dtype: str) -> Any:
        dense = np.require(array, array.dtype.newbyteorder("="), "C")
        shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        return library.whittle_tensor(DTYPES[dtype], dense.ctypes.data, shape, array.ndim)

    def _to_runtime(self, value: object) -> Any:
        # Whoever has a tensor has imported PyTorch.
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor):
            self._torch = torch
            dtype = _checked_dtype(str(value.dtype).removeprefix("torch."))
            # numpy has no bfloat16, so its bits travel as integers.
            tensor = value.detach().view(torch.int16) if dtype == "bfloat16" else value
            return self._tensor(tensor.numpy(force=True), dtype)
        match value:
            case np.ndarray():
                return self._tensor(value, _checked_dtype(value.dtype.name))
            case None:
                return library.whittle_none()
            case bool() | np.bool_():
                return library.whittle_bool(bool(value))
            case int() | np.integer():
                return library.whittle_int(int(np.int64(int(value))))  # numpy refuses what ctypes would wrap.
            case float() | np.floating():
                return library.whittle_float(float(value))
            case str():
                return library.whittle_string(c_string(value))
            case list():
                return self._container(Kind.LIST, value)
            case tuple():
                return self._container(Kind.TUPLE, value)
            case Mapping():
                return self._container(Kind.DICT, (part for item in value.items() for part in item))
        raise TypeError(
            f"an input is a {type(value).__name__}; give arrays, tensors, numbers, strings, None, or containers of them"
        )

    def _tensor_to_python(self, handle: int) -> Any:
        dtype = _DTYPE_NAMES.get(library.whittle_value_dtype(handle))
        if dtype is None:
            raise Error(
                "the model returns a quantized or complex tensor; make it return dequantize() or view_as_real()"
            )
        shape = library.whittle_value_shape(handle)
        array = np.empty([shape[i] for i in range(library.whittle_value_rank(handle))], dtype.replace("bfloat", "uint"))
        ctypes.memmove(array.ctypes.data, library.whittle_value_data(handle), array.nbytes)
        if dtype != "bfloat16":
            return self._torch.from_numpy(array) if self._torch else array
        if self._torch:
            return self._torch.from_numpy(array.view(np.int16)).view(self._torch.bfloat16)
        return np.asarray(array.astype(np.uint32) << np.uint32(16)).view(np.float32)

    def _parts(self, handle: int, part: Any) -> list[Any]:
        return [self.to_python(self.own(part(handle, i))) for i in range(library.whittle_value_size(handle))]

    def to_python(self, handle: int) -> Any:
        match library.whittle_value_kind(handle):
            case Kind.NONE:
                return None
            case Kind.BOOL:
                return library.whittle_value_as_bool(handle)
            case Kind.INT:
                return library.whittle_value_as_int(handle)
            case Kind.FLOAT:
                return library.whittle_value_as_float(handle)
            case Kind.STRING:
                return library.whittle_value_as_string(handle).decode()
            case Kind.TENSOR:
                return self._tensor_to_python(handle)
            case Kind.LIST:
                return self._parts(handle, library.whittle_value_item)
            case Kind.TUPLE:
                return tuple(self._parts(handle, library.whittle_value_item))
            case Kind.DICT:
                keys = self._parts(handle, library.whittle_value_key)
                return dict(zip(keys, self._parts(handle, library.whittle_value_item), strict=True))
        raise Error("the model returns an object; make it return tensors, numbers, strings, or containers of them")


def c_string(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} has a NUL character, at which the runtime would cut it off")
    return text.encode(errors="surrogateescape")
