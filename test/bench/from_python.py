#!/usr/bin/env python3
"""Measures the installed Python package: from_python.py FILE [host|tensor|small]...

`host` repeats the file to 1 GiB, and `tensor` needs PyTorch and a GPU. Their figures are in GB/s,
and are medians of three runs after a first one. `small` cuts the file into pieces of 10 KiB, and
gives medians of five runs, by the processor's time.
"""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gcz

GIB = 1 << 30
SMALL = 10 << 10
SMALL_LEVELS = range(1, 20)
SMALL_ROUNDS = 5


def report(name: str, size: int, work: Callable[[], object]) -> None:
    speeds = []
    for _ in range(4):
        start = time.perf_counter()
        result = work()
        speeds.append(size / (time.perf_counter() - start) / 1e9)
        del result  # freeing it is not timed
    print(f"{name:44}{statistics.median(speeds[1:]):7.3f}   first {speeds[0]:.3f}", flush=True)


def measure_host(sample: bytes) -> None:
    plain = (sample * -(-GIB // len(sample)))[:GIB]
    context = gcz.Context()
    packed = context.compress(plain)
    assert context.decompress(packed) == plain
    report("1 GiB, copy into new bytes", GIB, memoryview(plain).tobytes)
    report("1 GiB, compress()", GIB, partial(gcz.compress, plain))
    report("1 GiB, Context.compress()", GIB, partial(context.compress, plain))
    report("1 GiB, decompress()", GIB, partial(gcz.decompress, packed))
    report("1 GiB, Context.decompress()", GIB, partial(context.decompress, packed))


def measure_tensor(_: bytes) -> None:
    import torch

    # Trained weights are close to a normal distribution.
    torch.manual_seed(1)
    tensor = (torch.randn(GIB // 2, device="cuda") * 0.02).bfloat16()
    out = torch.empty_like(tensor)
    context = gcz.Context()
    packed = context.compress(tensor)
    print(f"bf16 tensor, ratio {GIB / len(packed):.3f}")
    report("bf16 tensor, cpu()", GIB, tensor.cpu)
    report("bf16 tensor, compress()", GIB, partial(gcz.compress, tensor))
    report("bf16 tensor, Context.compress()", GIB, partial(context.compress, tensor))
    report("bf16 tensor, decompress(out=)", GIB, partial(gcz.decompress, packed, out=out))
    report(
        "bf16 tensor, Context.decompress(out=)", GIB, lambda: context.decompress(packed, out=out)
    )
    assert torch.equal(out, tensor)


class Libzstd:
    """Reuses its contexts and its output, so a call costs little more than it does from C."""

    def __init__(self, level: int) -> None:
        zstd = ctypes.CDLL("libzstd.so.1")
        size, pointer = ctypes.c_size_t, ctypes.c_void_p
        zstd.ZSTD_createCCtx.restype = zstd.ZSTD_createDCtx.restype = pointer
        zstd.ZSTD_decompressDCtx.argtypes = [pointer, pointer, size, ctypes.c_char_p, size]
        zstd.ZSTD_compressCCtx.argtypes = [*zstd.ZSTD_decompressDCtx.argtypes, ctypes.c_int]
        self.output = ctypes.create_string_buffer(2 * SMALL)
        room = (self.output, len(self.output))
        encode = partial(zstd.ZSTD_compressCCtx, zstd.ZSTD_createCCtx(), *room)
        decode = partial(zstd.ZSTD_decompressDCtx, zstd.ZSTD_createDCtx(), *room)
        self.compress: Callable[[bytes], Any] = lambda data: encode(data, len(data), level)
        self.decompress: Callable[[bytes], Any] = lambda data: decode(data, len(data))


def seconds_for(function: Callable[[bytes], object], pieces: list[bytes]) -> float:
    start = time.process_time()
    for piece in pieces:
        function(piece)
    return time.process_time() - start


def compare(size: int, ours: Callable[[], float], peer: Callable[[], float]) -> str:
    """The two take turns, so that a change in the machine's load falls on both."""
    rounds = [(ours(), peer()) for _ in range(SMALL_ROUNDS + 1)][1:]
    speed, peer_speed = (size / statistics.median(each) / 1e6 for each in zip(*rounds, strict=True))
    return f"{speed:8.1f} ({peer_speed:6.1f}) {speed / peer_speed:5.2f}x"


def measure_small(sample: bytes) -> None:
    starts = range(0, len(sample) - SMALL + 1, max(SMALL, len(sample) // 500))
    pieces = [sample[start : start + SMALL] for start in starts]
    size = len(pieces) * SMALL
    print("10 KiB: level, ratio, MB/s compressing and restoring; libzstd's in parentheses")
    for level in SMALL_LEVELS:
        ours, peer = gcz.Context(level), Libzstd(level)
        archives = [ours.compress(piece) for piece in pieces]
        frames = [ctypes.string_at(peer.output, peer.compress(piece)) for piece in pieces]
        assert [ours.decompress(archive) for archive in archives] == pieces
        assert all(peer.decompress(frame) == SMALL for frame in frames)
        ratios = [size / sum(map(len, packed)) for packed in (archives, frames)]
        compressing = compare(
            size,
            partial(seconds_for, ours.compress, pieces),
            partial(seconds_for, peer.compress, pieces),
        )
        restoring = compare(
            size,
            partial(seconds_for, ours.decompress, archives),
            partial(seconds_for, peer.decompress, frames),
        )
        print(f"{level:2} {ratios[0]:6.3f} ({ratios[1]:.3f}) {compressing} {restoring}", flush=True)


if __name__ == "__main__":
    measures = {"host": measure_host, "tensor": measure_tensor, "small": measure_small}
    if len(sys.argv) < 2 or not measures.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    with Path(sys.argv[1]).open("rb") as file:
        content = file.read(GIB)
    for chosen in sys.argv[2:] or measures:
        measures[chosen](content)
