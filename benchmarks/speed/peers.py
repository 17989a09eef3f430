"""Other runtimes: how each exports a model, and a process that times it on request.

Usage: peers.py PEER FOLDER
Prints a JSON line once the model has run, and then the median of N runs for each N that it reads.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks.speed.models import Model

Run = Callable[[], Any]
Inputs = list[torch.Tensor]


def export_script(model: Model, path: Path) -> None:
    script: Any = torch.jit.trace(model.module, model.inputs) if model.traced else torch.jit.script(model.module)
    script._save_for_lite_interpreter(str(path))


def load_lite(path: Path, inputs: Inputs) -> Run:
    module = importlib.import_module("torch.jit.mobile")._load_for_lite_interpreter(str(path))
    return lambda: module(*inputs)


def load_static(path: Path, inputs: Inputs) -> Run:
    bindings: Any = torch._C
    module = bindings._jit_to_static_module(importlib.import_module("torch.jit").load(str(path))._c)
    return lambda: module(*inputs)


def export_onnx(model: Model, path: Path) -> None:
    torch.onnx.export(model.module, model.inputs, path, dynamo=False, opset_version=18)


def load_onnx(path: Path, inputs: Inputs) -> Run:
    ort = importlib.import_module("onnxruntime")
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = ort.InferenceSession(path, options)
    feed = {given.name: tensor.numpy() for given, tensor in zip(session.get_inputs(), inputs, strict=True)}
    return lambda: session.run(None, feed)


def export_executorch(model: Model, path: Path) -> None:
    xnnpack = importlib.import_module("executorch.backends.xnnpack.partition.xnnpack_partitioner")
    lowered = importlib.import_module("executorch.exir").to_edge_transform_and_lower(
        torch.export.export(model.module, model.inputs), partitioner=[xnnpack.XnnpackPartitioner()]
    )
    path.write_bytes(lowered.to_executorch().buffer)


def load_executorch(path: Path, inputs: Inputs) -> Run:
    bindings = importlib.import_module("executorch.extension.pybindings._portable_lib")
    bindings._unsafe_reset_threadpool(1)
    module = bindings._load_for_executorch(str(path))
    return lambda: module.forward(inputs)


class Peer(NamedTuple):
    file: str
    export: Callable[[Model, Path], None]
    load: Callable[[Path, Inputs], Run]
    package: str
    library: str  # Part of the name of the shared library that holds the runtime.


PEERS = {
    "ONNX Runtime": Peer("model.onnx", export_onnx, load_onnx, "onnxruntime", "onnxruntime_pybind11_state"),
    "ExecuTorch": Peer(
        "model.pte",
        export_executorch,
        load_executorch,
        "executorch.extension.pybindings._portable_lib",
        "_portable_lib",
    ),
    "PyTorch lite": Peer("model.ptl", export_script, load_lite, "torch.jit.mobile", "libtorch_cpu"),
    "PyTorch static": Peer("model.ptl", export_script, load_static, "torch.jit", "libtorch_cpu"),
}


def memory_bytes(field: str) -> int:
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024


def seconds(run: Run) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def serve(peer: Peer, folder: Path) -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    importlib.import_module(peer.package)
    inputs = [torch.from_numpy(np.load(path)) for path in sorted((folder / "in").iterdir())]
    before, start = memory_bytes("VmRSS"), time.perf_counter()
    run = peer.load(folder / peer.file, inputs)
    run()
    load = time.perf_counter() - start
    run()
    library = next(word for word in Path("/proc/self/maps").read_text().split() if peer.library in word)
    print(json.dumps({"load": load, "memory": memory_bytes("VmHWM") - before, "library": library}), flush=True)
    for line in sys.stdin:
        run()
        run()
        print(statistics.median(seconds(run) for _ in range(int(line))), flush=True)


if __name__ == "__main__":
    serve(PEERS[sys.argv[1]], Path(sys.argv[2]))
