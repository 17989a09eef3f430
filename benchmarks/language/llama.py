"""llama.cpp's side of compare.py. It answers as driver.cc does, after a line with the memory that Python holds."""

import ctypes
import sys
import time
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np

PROMPT_LENGTH, LENGTH = 64, 512


def resident_bytes(process: int | str, field: str) -> int:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def feed(context: Any, tokens: list[int]) -> None:
    held = (llama_cpp.llama_token * len(tokens))(*tokens)  # The batch only points to them.
    assert llama_cpp.llama_decode(context, llama_cpp.llama_batch_get_one(held, len(tokens))) == 0


def timed(context: Any, tokens: list[int]) -> str:
    start = time.perf_counter()
    feed(context, tokens[:PROMPT_LENGTH])
    prompted = time.perf_counter()
    for token in tokens[PROMPT_LENGTH:]:
        feed(context, [token])
    return f"{prompted - start} {(time.perf_counter() - prompted) / (len(tokens) - PROMPT_LENGTH)}"


def scored(context: Any, tokens: list[int], vocabulary: int) -> str:
    count = len(tokens) - 1
    batch = llama_cpp.llama_batch_init(count, 0, 1)
    batch.n_tokens = count
    for i in range(count):
        batch.token[i], batch.pos[i], batch.n_seq_id[i], batch.logits[i] = tokens[i], i, 1, True
        batch.seq_id[i][0] = 0
    assert llama_cpp.llama_decode(context, batch) == 0
    llama_cpp.llama_batch_free(batch)
    scores = np.ctypeslib.as_array(llama_cpp.llama_get_logits(context), (count, vocabulary)).astype(np.float64)
    return str((np.log(np.exp(scores).sum(1)) - scores[np.arange(count), tokens[1:]]).mean())


def quantize(source: Path, output: Path, kind: str) -> None:
    settings = llama_cpp.llama_model_quantize_default_params()
    settings.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
    assert llama_cpp.llama_model_quantize(bytes(source), bytes(output), ctypes.pointer(settings)) == 0


def main(file: str, threads: str) -> None:
    print(resident_bytes("self", "VmRSS"), flush=True)
    model = llama_cpp.llama_model_load_from_file(file.encode(), llama_cpp.llama_model_default_params())
    settings = llama_cpp.llama_context_default_params()
    settings.n_ctx = LENGTH
    settings.n_threads = settings.n_threads_batch = int(threads)
    context = llama_cpp.llama_init_from_model(model, settings)
    vocabulary = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
    for line in sys.stdin:
        command, *words = line.split()
        tokens = [int(word) for word in words]
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(context), False)
        print(timed(context, tokens) if command == "time" else scored(context, tokens, vocabulary), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
