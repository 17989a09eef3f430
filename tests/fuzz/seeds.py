"""The fuzz targets' first inputs, made from the other tests' models, cases and selections."""

import collections
import io
import itertools
import re
import zipfile
import zlib
from pathlib import Path

import numpy as np
import torch
from torchao import quantization

from tests.complex import models as complex_models
from tests.fuzz import assemble
from tests.models import forms, samples
from tests.models.support import save
from tests.onnx import cases as onnx_cases
from tests.onnx.support import build as build_onnx
from tests.operators import harness
from tests.operators.operators_test import CASES
from tests.torchscript.programs import PROGRAMS

LARGEST_SEED = 12_000
SEEDS_FOR_AN_OPERATOR = 3


def models(scratch):
    extra = {"labels.txt": "cat"}
    for make in (samples.Branches, samples.Exits, samples.Restored, samples.Interfaces, samples.Queries, samples.Views):
        flat = save(make(), scratch / "flat.ptl", flatbuffer=True, extra_files=extra).read_bytes()
        yield from (("flatbuffer", flat), ("run", flat))
    yield "flatbuffer", save(samples.convolutional(), scratch / "flat.ptl", mobile=True, flatbuffer=True).read_bytes()
    # A complex weight and a complex number.
    yield "flatbuffer", save(complex_models.Correlation(), scratch / "flat.ptl", flatbuffer=True).read_bytes()
    for make in (samples.Containers, samples.Objects, samples.Restored, samples.convolutional, samples.Division):
        records = forms.records(save(make(), scratch / "model.ptl", extra_files=extra))
        records = {name: data for name, data in records.items() if "/code/" not in name}
        yield "run", forms.write_zip(records, scratch / "model.ptl", zipfile.ZIP_STORED).read_bytes()
        for name, data in records.items():
            if name.endswith(("/data.pkl", "/bytecode.pkl")):
                yield from (("pickle", data), ("zip", zlib.compress(data, wbits=-15)))
    for rewrite, _ in forms.ARCHIVES.values():
        yield "zip", rewrite(scratch / "model.ptl", scratch / "form.ptl").read_bytes()
    for path in sorted(Path("tests/compact/samples").iterdir()):
        yield from (("compact", path.read_bytes()), ("run", path.read_bytes()))


def operator_calls():
    counts = collections.Counter()
    for name, test in CASES.items():
        # An operator's complex form is other code, which the last variant of such a case reaches.
        kind = test.operator, name.startswith("complex_forms")
        if test.must_fail is None and counts[kind] < SEEDS_FOR_AN_OPERATOR:
            *_, (_, change, _) = harness.variants(test)
            args, kwargs = (
                harness.map_elements(change, (test.args, test.kwargs)) if kind[1] else (test.args, test.kwargs)
            )
            seed = assemble.one_call(test.operator, *harness.positional(test.operator, args, kwargs))
            if len(seed) < LARGEST_SEED:
                counts[kind] += 1
                yield "run", seed


def findings():
    """Calls that once went on far beyond the limit on memory."""
    yield "run", assemble.one_call("aten::rjust", "", 1 << 27)
    yield "run", assemble.one_call("aten::mul.left_t", [1], 1 << 27)


class Exported(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(3, 2)

    def forward(self, x, options):
        y = torch.cond(x.sum() > 0, torch.sin, torch.cos, (self.linear(x),))
        return {"y": y.reshape(x.shape[0] * 2) * options["scale"]}


class Effects(torch.nn.Module):
    def forward(self, x):
        torch.ops.aten._print("text")
        return torch.ops.higher_order.out_dtype(torch.ops.aten.mm.default, torch.int32, x, x)


def joined_records(path):
    """As records.h reads an archive."""
    records = {name: data for name, data in forms.below("", path).items() if "debug" not in name}
    return b"\n----\n".join(name.encode() + b"\n" + data for name, data in records.items())


def quantized(config):
    layer = torch.nn.Linear(32, 2)
    quantization.quantize_(layer, config)
    return torch.export.export(layer, (torch.ones(1, 32),))


def exports(scratch):
    # Two programs from PyTorch 2.16, with loops, vmap, autocast, a transposed example and an extra file.
    yield "pt2", joined_records(Path("tests/optimizer/samples/loops.pt2"))
    x, rows = torch.ones(4, 3), {0: torch.export.Dim("rows", max=9)}
    for exported in (
        torch.export.export(samples.Simple(), (x,)),
        torch.export.export(Exported(), (x, {"scale": 2}), dynamic_shapes=(rows, {"scale": None})),
        torch.export.export(Effects(), (torch.ones(2, 2, dtype=torch.int8),)).run_decompositions(),
        torch.export.export(complex_models.Correlation(), (x,)),
        quantized(quantization.Int8DynamicActivationIntxWeightConfig(torch.int4)),
    ):
        for node in exported.graph.nodes:
            node.meta.pop("stack_trace", None)  # Most of the file, and never read.
        torch.export.save(exported, scratch / "model.pt2")
        yield "pt2", joined_records(scratch / "model.pt2")


def scripts(scratch):
    for path in sorted(Path("tests/torchscript/samples").glob("*.pt")):
        yield "torchscript", joined_records(path)
    for make in PROGRAMS:
        torch.jit.script(make().eval()).save(scratch / "model.pt")
        yield "torchscript", joined_records(scratch / "model.pt")


def caffe2_nets():
    for folder in sorted(Path("tests/caffe2/samples").iterdir()):
        yield "caffe2", b"\n----\n".join((folder / net).read_bytes() for net in ("predict_net.pb", "init_net.pb"))
    # One net for each operator that the importer knows, so that mutations of its arguments are tried.
    manual = Path("docs/caffe2.md").read_text().partition("## Operators")[2]
    lists = "".join(
        f'arg {{ name: "{name}" ints: 1 ints: 2 }}' for name in ("shape", "dims", "kernels", "starts", "ends")
    )
    fill = f'op {{ type: "ConstantFill" output: "w" {lists} }}'
    for index, name in enumerate(re.findall(r"`([A-Z]\w+)`", manual)):
        for inputs in ("x", "w"), ("w",), ("x", "w", "w") if index % 2 else ():
            names = "".join(f'input: "{blob}" ' for blob in inputs)
            op = f'op {{ type: "{name}" {names} output: "y" output: "z" {lists} arg {{ name: "axis" i: 1 }} }}'
            yield "caffe2", f'{op} op {{ type: "Relu" input: "x" output: "r" }}\n----\n{fill}'.encode()


def onnx_models():
    for symbolic, (text, values) in zip(itertools.cycle((False, True)), onnx_cases.CASES.values()):
        yield "onnx", build_onnx(text, symbolic=symbolic, **values)[0].SerializeToString()


def arrays():
    for array in (np.ones((2, 3), np.float32), np.ones((3, 2), bool).T, np.array(5), np.ones((0, 2), np.float16)):
        for version in ((1, 0), (2, 0)):
            file = io.BytesIO()
            np.lib.format.write_array(file, array, version)
            yield "npy", file.getvalue()


def selections():
    for path in ("models/format_1.yaml", "pruning/pytorch_format.yaml", "pruning/root_operators.txt"):
        yield "yaml", (Path("tests") / path).read_bytes()
    yield "yaml", b"build_features: [zip64]\noperators: [aten::relu]\net_kernel_metadata: {aten::add.out: [v1/6;0,1]}\n"


def write_seeds(folder):
    """Each target's go in a folder of its name."""
    for index, (target, contents) in enumerate(
        [
            *models(folder),
            *operator_calls(),
            *findings(),
            *exports(folder),
            *scripts(folder),
            *caffe2_nets(),
            *onnx_models(),
            *arrays(),
            *selections(),
        ]
    ):
        (folder / target).mkdir(exist_ok=True)
        (folder / target / str(index)).write_bytes(contents)
    return folder
