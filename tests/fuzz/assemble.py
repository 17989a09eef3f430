"""Writes small model files by hand, with contents that PyTorch would refuse to save."""

import io
import struct
import zipfile
from dataclasses import dataclass

import torch

from tests.operators.wire import ENUM_NUMBERS


@dataclass
class Raw:
    """Pickle opcodes that leave one value."""

    opcodes: bytes


@dataclass
class View:
    """A tensor with any sizes and strides over the storage of `base`."""

    base: torch.Tensor
    sizes: tuple
    strides: tuple
    offset: int = 0


def short(number):
    """An integer that the fuzzer's mutator leaves alone."""
    return Raw(b"J" + struct.pack("<i", number))


def named(name):
    return Raw(b"c" + "\n".join(name.rsplit(".", 1)).encode() + b"\n")


class Pickler:
    """Integers and floats take 8 bytes after a marker, by which run_fuzzer.cc finds them."""

    def __init__(self):
        self.storages = []

    def dump(self, value):
        if isinstance(value, torch.dtype | torch.layout | torch.memory_format):
            value = ENUM_NUMBERS[value]
        match value:
            case Raw():
                return value.opcodes
            case None | bool():
                return {None: b"N", True: b"\x88", False: b"\x89"}[value]
            case int():
                return b"\x8a\x08" + struct.pack("<q", value)
            case float():
                return b"\x80\x02G" + struct.pack(">d", value)
            case complex():
                return self.call("builtins.complex", value.real, value.imag)
            case str():
                return b"X" + struct.pack("<I", len(value.encode())) + value.encode()
            case torch.device():
                return self.call("torch.device", "cpu")
            case torch.Tensor():
                return self.dump(View(value, tuple(value.shape), value.stride(), value.storage_offset()))
            case View():
                return self.view(value)
            case torch.ScriptObject():
                return self.object(value._type().qualified_name(), value.__getstate__()[0])
            case object(name=name, state=state):
                return self.object(name, state)
            case dict():
                return b"}(" + b"".join(self.dump(part) for pair in value.items() for part in pair) + b"u"
        items = b"".join(map(self.dump, value))
        return b"](" + items + b"e" if isinstance(value, list) else b"(" + items + b"t"

    def call(self, function, *args):
        return self.dump(named(function)) + self.dump(args) + b"R"

    def object(self, name, state):
        return self.dump(named(name)) + b")\x81" + self.dump(state) + b"b"

    def view(self, view):
        base = view.base
        kind = named("torch." + torch.storage._dtype_to_storage_type_map()[base.dtype])
        storage = Raw(self.dump(("storage", kind, str(len(self.storages)), "cpu", None)) + b"Q")
        self.storages.append(bytes(torch.empty(0, dtype=torch.uint8).set_(base.untyped_storage()).numpy()))
        args = (storage, view.offset, view.sizes, view.strides)
        no_gradient_or_hooks = (False, Raw(b"}"))
        if not base.is_quantized:
            return self.call("torch._utils._rebuild_tensor_v2", *args, *no_gradient_or_hooks)
        if base.qscheme() == torch.per_tensor_affine:
            scheme = (base.q_scale(), base.q_zero_point())
        else:
            scheme = (base.q_per_channel_scales(), base.q_per_channel_zero_points(), base.q_per_channel_axis())
        quantizer = (named(str(base.qscheme())), *scheme)
        return self.call("torch._utils._rebuild_qtensor", *args, quantizer, *no_gradient_or_hooks)


def model(instructions, constants=(), operators=()):
    """The bytes of a model whose forward takes no input, and has `self` in register 1."""
    code = {
        "instructions": tuple((name, short(x), short(n)) for name, x, n in [("STORE", 1, 0), *instructions]),
        "operators": tuple(name.partition(".")[::2] for name in operators),
        "constants": tuple(constants),
        "register_size": short(2),
    }
    pickler = Pickler()
    records = {
        "bytecode.pkl": pickler.dump((short(8), ("M.M.forward", tuple(code.items())))) + b".",
        "data.pkl": pickler.object("M.M", {}) + b".",
        "version": b"10",
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in (records | {f"constants/{i}": data for i, data in enumerate(pickler.storages)}).items():
            archive.writestr(zipfile.ZipInfo(f"m/{name}"), data)
    return file.getvalue()


def one_call(operator, *args):
    """A model that returns the last result of one operator."""
    loads = [("LOADC", i, 0) for i in range(len(args))]
    return model([("LOAD", 1, 0), *loads, ("OPN", 0, len(args)), ("RET", 0, 0)], args, [operator])
