"""The section "numbers": gcz with no flags, beside compressors that are told the type.

It takes the files whose suffix is a type, such as .f32, as little-endian arrays.
"""

import importlib
import importlib.metadata
import importlib.util
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from commands import BenchError, json_lines, require_success
from in_memory import gcz_rows, to_record
from plan import Plan
from records import Record

PCODEC, FLAC = "pcodec -8", "flac -8"
# NumPy has no bf16, and pcodec does as well with its bits as f16.
NUMPY_TYPES = {f".{kind}{8 * size}": f"<{kind}{size}" for kind in "uif" for size in (2, 4, 8)}
NUMPY_TYPES[".bf16"] = "<f2"
FLAC_CHANNELS_MAX = 8


def speed(size: int, repeats: int, work: Callable[[], object]) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return size / median(seconds() for _ in range(repeats)) / 1e9


def pcodec_record(plan: Plan, file: Path) -> Record:
    numpy, pcodec = map(importlib.import_module, ("numpy", "pcodec"))
    values = numpy.fromfile(file, NUMPY_TYPES[file.suffix])
    config = pcodec.ChunkConfig(compression_level=8)
    compress, decompress = pcodec.standalone.simple_compress, pcodec.standalone.simple_decompress
    packed = compress(values, config)
    if decompress(packed).tobytes() != values.tobytes():
        raise BenchError(f"pcodec did not restore {file}")
    size, repeats = values.nbytes, plan.repeats
    figures = {
        "ratio": size / len(packed),
        "kernel_encode_gb_per_s": speed(size, repeats, lambda: compress(values, config)),
        "kernel_decode_gb_per_s": speed(size, repeats, lambda: decompress(packed)),
    }
    version = f"pcodec {importlib.metadata.version('pcodec')}"
    return Record("numbers", PCODEC, file.name, figures, version=version)


def flac_records(plan: Plan, file: Path) -> Iterator[Record]:
    """flac is told the channels that gcz finds."""
    (found,) = json_lines([str(plan.gcz), "--analyze", "--json", "--device=cpu", str(file)])
    size, channels = file.stat().st_size, max(found["columns"], 1)
    if channels > FLAC_CHANNELS_MAX or size % (2 * channels):
        return
    raw = ["--force-raw-format", "--endian=little", "--sign=signed", "--bps=16"]
    shape = [f"--channels={channels}", "--sample-rate=44100"]
    command = [
        "flac",
        "-8sc",
        "--no-md5-sum",
        "--no-padding",
        "--no-seektable",
        *raw,
        *shape,
        str(file),
    ]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    require_success(command, done.returncode)
    yield Record("numbers", FLAC, file.name, {"ratio": size / len(done.stdout)})


def numbers(plan: Plan) -> Iterator[Record]:
    plan = replace(plan, files=[file for file in plan.files if file.suffix in NUMPY_TYPES])
    if not plan.files:
        return
    for row in gcz_rows(plan, plan.default_setting, "cpu"):
        if row["tool"] == "gcz":
            yield to_record("numbers", plan.default_setting.label, row, [PCODEC, FLAC])
    if importlib.util.find_spec("pcodec"):
        yield from (pcodec_record(plan, file) for file in plan.files)
    else:
        print("bench: leaving out pcodec: this python3 does not have it", file=sys.stderr)
    for file in plan.files:
        if file.suffix == ".i16" and "flac" in plan.tools:
            yield from flac_records(plan, file)
