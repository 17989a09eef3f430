"""The functions of runtime/whittle_c.h, in a library that has every operator."""

import os
from ctypes import CDLL, POINTER, byref, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from enum import IntEnum
from typing import Any

from _whittle_tools import FOLDER

from ._error import Error

# The values of WhittleDType, by the name that numpy and PyTorch share.
DTYPES = {
    "uint8": 0,
    "int8": 1,
    "int16": 2,
    "int32": 3,
    "int64": 4,
    "float16": 5,
    "float32": 6,
    "float64": 7,
    "bool": 11,
    "bfloat16": 15,
}


class Kind(IntEnum):
    NONE = 0
    BOOL = 1
    INT = 2
    FLOAT = 3
    STRING = 4
    TENSOR = 5
    LIST = 6
    TUPLE = 7
    DICT = 8


_Handle = c_void_p
_ErrorSlot = POINTER(c_char_p)

# Each function's result, and then its parameters.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "runtime_Full": (_Handle,),
    "error_free": (None, c_char_p),
    "model_load": (_Handle, _Handle, c_char_p, c_void_p, _ErrorSlot),
    "model_free": (None, _Handle),
    "context_new": (_Handle, _Handle, c_void_p, c_size_t, _Handle, _ErrorSlot),
    "context_free": (None, _Handle),
    "context_run": (_Handle, _Handle, c_char_p, POINTER(_Handle), c_size_t, _ErrorSlot),
    "context_reset": (c_bool, _Handle, _ErrorSlot),
    "threads_new": (_Handle, c_int),
    "threads_free": (None, _Handle),
    "none": (_Handle,),
    "bool": (_Handle, c_bool),
    "int": (_Handle, c_int64),
    "float": (_Handle, c_double),
    "string": (_Handle, c_char_p),
    "tensor": (_Handle, c_int, c_void_p, POINTER(c_int64), c_int),
    "container": (_Handle, c_int, POINTER(_Handle), c_size_t),
    "value_free": (None, _Handle),
    "value_kind": (c_int, _Handle),
    "value_as_bool": (c_bool, _Handle),
    "value_as_int": (c_int64, _Handle),
    "value_as_float": (c_double, _Handle),
    "value_as_string": (c_char_p, _Handle),
    "value_dtype": (c_int, _Handle),
    "value_rank": (c_int, _Handle),
    "value_shape": (POINTER(c_int64), _Handle),
    "value_data": (c_void_p, _Handle),
    "value_size": (c_int64, _Handle),
    "value_item": (_Handle, _Handle, c_int64),
    "value_key": (_Handle, _Handle, c_int64),
}

library = CDLL(os.path.join(FOLDER, "libwhittle.so"))
for _name, (_result, *_parameters) in _SIGNATURES.items():
    _function = getattr(library, "whittle_" + _name)
    _function.restype, _function.argtypes = _result, _parameters


def checked(function: Any, *arguments: object) -> int:
    """Calls a function whose last parameter takes the error, and raises that."""
    error = c_char_p()
    result: int = function(*arguments, byref(error))
    if error.value is None:
        return result
    text = error.value.decode(errors="replace")
    library.whittle_error_free(error)
    raise Error(text)
