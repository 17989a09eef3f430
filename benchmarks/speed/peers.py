"""Other runtimes: how each exports a model, and a process that times it on request.

Usage: peers.py PEER FOLDER
Prints a JSON line once the model has run, and then the median of N runs for each N that it reads.
"""

import importlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks.speed.models import Model
from benchmarks.speed.runners import check_answer

Run = Callable[[], Any]
Inputs = list[torch.Tensor]


def export_script(model: Model, path: Path) -> None:
    script: Any = torch.jit.trace(model.module, model.inputs, check_trace=False)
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
    return lambda: session.run(None, feed)[0]


def load_openvino(path: Path, inputs: Inputs) -> Run:
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
    request = importlib.import_module("openvino").Core().compile_model(path, "CPU", settings).create_infer_request()
    arrays = [tensor.numpy() for tensor in inputs]
    return lambda: request.infer(arrays, share_inputs=True, share_outputs=True)[0]


def export_ncnn(model: Model, path: Path) -> None:
    (image,) = model.inputs
    if not image.is_floating_point():
        raise ValueError("only models of one float input are converted")
    export_script(model, path.with_name("model.pt"))
    converter = Path(str(importlib.import_module("pnnx").__file__)).with_name("pnnx")
    shape = ",".join(map(str, image.shape))
    subprocess.run(
        [converter, "model.pt", f"inputshape=[{shape}]", "fp16=0"], cwd=path.parent, check=True, capture_output=True
    )


def load_ncnn(path: Path, inputs: Inputs) -> Run:
    ncnn = importlib.import_module("ncnn")
    net, image = ncnn.Net(), ncnn.Mat(inputs[0][0].numpy()).clone()
    net.opt.num_threads = 1
    for option in ("fp16_storage", "fp16_packed", "fp16_arithmetic", "bf16_storage"):
        setattr(net.opt, f"use_{option}", False)
    if net.load_param(str(path)) != 0 or net.load_model(str(path.with_suffix(".bin"))) != 0:
        raise ValueError(f"ncnn cannot load {path}")

    def run() -> Any:
        with net.create_extractor() as extractor:
            extractor.input("in0", image)
            return np.array(extractor.extract("out0")[1])

    return run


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
    return lambda: module.forward(inputs)[0]


class Peer(NamedTuple):
    file: str
    export: Callable[[Model, Path], None]
    load: Callable[[Path, Inputs], Run]
    package: str
    library: str  # Part of the name of the shared library that holds the runtime.


PEERS = {
    "ONNX Runtime": Peer("model.onnx", export_onnx, load_onnx, "onnxruntime", "onnxruntime_pybind11_state"),
    "OpenVINO": Peer("model.onnx", export_onnx, load_openvino, "openvino", "libopenvino_intel_cpu_plugin"),
    "ncnn": Peer("model.ncnn.param", export_ncnn, load_ncnn, "ncnn", "/ncnn.cpython"),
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
    check_answer(np.asarray(run()), folder)
    library = next(word for word in Path("/proc/self/maps").read_text().split() if peer.library in word)
    print(json.dumps({"load": load, "memory": memory_bytes("VmHWM") - before, "library": library}), flush=True)
    for line in sys.stdin:
        run()
        run()
        print(statistics.median(seconds(run) for _ in range(int(line))), flush=True)


if __name__ == "__main__":
    serve(PEERS[sys.argv[1]], Path(sys.argv[2]))
