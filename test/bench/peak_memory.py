"""The section "memory": gcz's peak resident size on long streams through pipes."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Thread
from typing import IO

from commands import PIECE_SIZE, BenchError, finish, peak_marks, pieces
from plan import Plan
from records import Record


def feed(pipe: IO[bytes], stream: Iterator[bytes]) -> None:
    # If the reader has died, its exit status tells more.
    with contextlib.suppress(BrokenPipeError), pipe:
        pipe.writelines(stream)


def delivers(pipe: IO[bytes], stream: Iterator[bytes]) -> bool:
    with pipe:
        return all(pipe.read(len(piece)) == piece for piece in stream) and not pipe.read(1)


def measure(command: list[str], files: list[Path], size: int) -> dict[str, float]:
    """Runs `gcz | gcz -d`, so that the stream is made once and never stored."""
    decode_command = [*command, "-d"]
    start = time.perf_counter()
    encoder = Popen(command, stdin=PIPE, stdout=PIPE, pipesize=PIECE_SIZE)
    decoder = Popen(decode_command, stdin=encoder.stdout, stdout=PIPE, pipesize=PIECE_SIZE)
    assert encoder.stdin and encoder.stdout and decoder.stdout
    encoder.stdout.close()

    Thread(target=feed, args=(encoder.stdin, pieces(files, size)), daemon=True).start()
    restored = delivers(decoder.stdout, pieces(files, size))
    encoding, decoding = finish(encoder, command, start), finish(decoder, decode_command, start)
    if not restored:
        raise BenchError(f"a stream of {size} bytes was not restored")
    return {"compress_peak_mib": encoding.peak_mib, "decompress_peak_mib": decoding.peak_mib}


def memory(plan: Plan) -> Iterator[Record]:
    for setting, device, gib in itertools.product(plan.settings, plan.devices, plan.stream_gib):
        values = measure(plan.gcz_command(setting, device), plan.files, int(gib * 2**30))
        subject = f"{setting.label}, {device}"
        yield Record("memory", subject, f"{gib:g} GiB", values, marks=peak_marks(values))
