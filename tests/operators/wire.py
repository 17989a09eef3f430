"""Talks to driver.cc, which runs one operator for each request.

A request is the operator's name and a tuple of arguments. The answer is an error message, the
breaches of the operator's declaration and then, unless it failed, the results and the arguments as
they are afterwards. Every number is 8 bytes. A value starts with its core::Kind; a tensor names
its storage by number, and the bytes follow the first mention. It ends in 0, or in its quantized type
and its scheme, the tuple that a pickle would hold.
"""

import functools
import os
import struct
import subprocess
from dataclasses import dataclass

import torch

NONE, BOOL, INT, DOUBLE, DEVICE, TENSOR, _, STRING, LIST, TUPLE, DICT, OBJECT = range(12)
DTYPE_NUMBERS = {
    torch.uint8: 0,
    torch.int8: 1,
    torch.int16: 2,
    torch.int32: 3,
    torch.int64: 4,
    torch.float16: 5,
    torch.float32: 6,
    torch.float64: 7,
    torch.complex64: 9,
    torch.complex128: 10,
    torch.bool: 11,
    torch.bfloat16: 15,
}
DTYPES_BY_NUMBER = {number: dtype for dtype, number in DTYPE_NUMBERS.items()}
QUANTIZED_NUMBERS = {torch.qint8: 12, torch.quint8: 13, torch.qint32: 14, torch.quint4x2: 16}
QUANTIZED_BY_NUMBER = {number: dtype for dtype, number in QUANTIZED_NUMBERS.items()}
INTEGER_DTYPES = {
    torch.qint8: torch.int8,
    torch.quint8: torch.uint8,
    torch.qint32: torch.int32,
    torch.quint4x2: torch.uint8,
}
ENUM_NUMBERS = (
    DTYPE_NUMBERS
    | QUANTIZED_NUMBERS
    | {
        torch.strided: 0,
        torch.contiguous_format: 0,
        torch.preserve_format: 1,
        torch.channels_last: 2,
        torch.channels_last_3d: 3,
    }
)
DRIVER = os.environ.get("WHITTLE_OPERATOR_DRIVER", "bazel-bin/tests/operators/driver")


@dataclass
class Answer:
    error: str
    breaches: str
    results: tuple = ()
    args: tuple = ()


@dataclass
class Saved:
    """An object of a custom class, in a layout that today's PyTorch does not write."""

    name: str
    state: tuple


def pack(*numbers):
    return struct.pack(f"<{len(numbers)}q", *numbers)


def pack_bytes(data):
    return pack(len(data)) + data


def scheme_of(tensor):
    name = str(tensor.qscheme())
    if tensor.qscheme() == torch.per_tensor_affine:
        return name, tensor.q_scale(), tensor.q_zero_point()
    return name, tensor.q_per_channel_scales(), tensor.q_per_channel_zero_points(), tensor.q_per_channel_axis()


def integers_of(tensor):
    """A view of a quantized tensor's integers, or any other tensor itself."""
    if not tensor.is_quantized:
        return tensor
    integers = torch.empty(0, dtype=INTEGER_DTYPES[tensor.dtype])
    if tensor.dtype == torch.quint4x2:
        return integers.set_(tensor.untyped_storage()).view(len(tensor), -1)
    return integers.set_(tensor.untyped_storage(), tensor.storage_offset(), tensor.shape, tensor.stride())


def quantized_view(integers, dtype, scheme):
    if dtype == torch.quint4x2:
        return integers
    if len(scheme) == 3:
        empty = torch._empty_affine_quantized([0], scale=scheme[1], zero_point=scheme[2], dtype=dtype)
    else:
        channels = {"scales": scheme[1], "zero_points": scheme[2], "axis": scheme[3]}
        empty = torch._empty_per_channel_affine_quantized(integers.shape, **channels, dtype=dtype)
    return empty.set_(integers.untyped_storage(), integers.storage_offset(), integers.shape, integers.stride())


def encode(value, storages):
    """`storages` gathers the storages that were sent, in order."""
    if isinstance(value, torch.dtype | torch.layout | torch.memory_format):
        value = ENUM_NUMBERS[value]
    match value:
        case None:
            return pack(NONE)
        case bool():
            return pack(BOOL, value)
        case int():
            return pack(INT, value)
        case float():
            return pack(DOUBLE) + struct.pack("<d", value)
        case complex():
            return encode_tensor(torch.tensor(value, dtype=torch.complex128), storages)
        case torch.device():
            return pack(DEVICE)
        case str():
            return pack(STRING) + pack_bytes(value.encode())
        case torch.Tensor():
            return encode_tensor(value, storages)
        case torch.ScriptObject():
            return encode(Saved(value._type().qualified_name(), value.__getstate__()[0]), storages)
        case Saved():
            return pack(OBJECT) + pack_bytes(value.name.encode()) + encode(value.state, storages)
        case dict():
            kind, items = DICT, [part for pair in value.items() for part in pair]
        case _:
            kind, items = LIST if isinstance(value, list) else TUPLE, value
    return pack(kind, len(items)) + b"".join(encode(item, storages) for item in items)


def encode_tensor(tensor, storages):
    if not tensor.is_quantized:
        return encode_view(tensor.resolve_conj().resolve_neg(), storages) + pack(0)
    integers = encode_view(integers_of(tensor), storages)
    return integers + pack(QUANTIZED_NUMBERS[tensor.dtype]) + encode(scheme_of(tensor), storages)


def encode_view(tensor, storages):
    storage = tensor.untyped_storage()
    index = next((i for i, sent in enumerate(storages) if sent is storage), len(storages))
    message = pack(TENSOR, index)
    if index == len(storages):
        storages.append(storage)
        message += pack_bytes(torch.empty(0, dtype=torch.uint8).set_(storage).numpy().tobytes())
    dims = [number for pair in zip(tensor.shape, tensor.stride(), strict=True) for number in pair]
    return message + pack(DTYPE_NUMBERS[tensor.dtype], tensor.storage_offset(), tensor.dim(), *dims)


class Reader:
    def __init__(self, stream):
        self.stream, self.storages = stream, {}

    def number(self, form="<q"):
        return struct.unpack(form, self.stream.read(8))[0]

    def data(self):
        return self.stream.read(self.number())

    def value(self):
        kind = self.number()
        if kind in (LIST, TUPLE, DICT):
            items = [self.value() for _ in range(self.number())]
            if kind == DICT:
                return dict(zip(items[::2], items[1::2], strict=True))
            return items if kind == LIST else tuple(items)
        readers = {
            NONE: lambda: None,
            OBJECT: lambda: None,
            BOOL: lambda: bool(self.number()),
            INT: self.number,
            DOUBLE: lambda: self.number("<d"),
            DEVICE: lambda: torch.device("cpu"),
            STRING: lambda: self.data().decode(),
            TENSOR: self.tensor,
        }
        return readers[kind]()

    def tensor(self):
        index = self.number()
        if index not in self.storages:
            padded = bytearray(self.data()) + bytes(8)  # frombuffer refuses an empty buffer.
            self.storages[index] = torch.frombuffer(padded, dtype=torch.uint8).clone().untyped_storage()
        dtype, offset = DTYPES_BY_NUMBER[self.number()], self.number()
        dims = [self.number() for _ in range(2 * self.number())]
        tensor = torch.empty(0, dtype=dtype).set_(self.storages[index], offset, dims[::2], dims[1::2])
        quantized = self.number()
        return quantized_view(tensor, QUANTIZED_BY_NUMBER[quantized], self.value()) if quantized else tensor


@functools.cache
def driver():
    run_under = [os.environ["WHITTLE_RUN_UNDER"]] if "WHITTLE_RUN_UNDER" in os.environ else []
    return subprocess.Popen([*run_under, DRIVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def call(name, args):
    process = driver()
    reader = Reader(process.stdout)
    try:
        process.stdin.write(pack_bytes(name.encode()) + encode(tuple(args), []))
        process.stdin.flush()
        answer = Answer(reader.data().decode(), reader.data().decode())
        if not answer.error:
            answer.results, answer.args = reader.value(), reader.value()
    except (struct.error, BrokenPipeError):
        driver.cache_clear()
        raise AssertionError(f"the driver died with status {process.wait()}") from None
    return answer


@dataclass
class Declared:
    function: str
    form: str
    schema: str
    kernels: list[str]


@functools.cache
def declared_operators():
    # Another device's driver has no catalog.
    listed = os.environ.get("WHITTLE_OPERATOR_SCHEMAS")
    command = ["cat", listed] if listed else [DRIVER, "--schemas"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    rows = (line.split("\t") for line in lines)
    forms = ("functional", "in_place", "out")
    return {name: Declared(function, forms[int(form)], schema, rest) for name, function, form, schema, *rest in rows}
