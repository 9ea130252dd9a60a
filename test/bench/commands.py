"""Runs programs, feeds them, and accounts for their time and memory."""

import itertools
import json
import os
import shlex
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from records import AT_MOST

NULL = Path(os.devnull)
PIECE_SIZE = 1 << 20


class BenchError(Exception):
    """A program failed, or a round trip did."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def require_success(command: list[str], status: int) -> None:
    if status != 0:
        raise BenchError(f"exit status {status} from: {shlex.join(command)}")


def finish(child: "subprocess.Popen[bytes]", command: list[str], start: float) -> Usage:
    _, status, used = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    require_success(command, child.returncode)
    return Usage(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def run_timed(command: list[str], stdout: Path = NULL) -> Usage:
    with stdout.open("wb") as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output)
        return finish(child, command, start)


def peak_marks(values: dict[str, float]) -> dict[str, str]:
    """Linux starts a child's peak at its parent's, so a peak no higher than that is only a bound.

    For the same reason this driver never holds much data.
    """
    inherited = run_timed(["true"]).peak_mib + 1  # the kernel counts pages lazily
    peaks = (key for key in values if key.endswith("_peak_mib"))
    return {key: AT_MOST for key in peaks if values[key] <= inherited}


def json_lines(command: list[str], stdin: bytes = b"") -> list[dict[str, Any]]:
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=False)
    require_success(command, done.returncode)
    return [json.loads(line) for line in done.stdout.splitlines()]


def output_or_nothing(command: list[str]) -> str:
    """Both outputs of a program that may be absent or fail."""
    try:
        done = subprocess.run(command, input="", capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return (done.stdout + done.stderr).strip()


def pieces(files: list[Path], size: int) -> Iterator[bytes]:
    """The files, over and over, up to `size` bytes."""
    for file in itertools.cycle(files):
        with file.open("rb") as source:
            while piece := source.read(min(PIECE_SIZE, size)):
                size -= len(piece)
                yield piece
        if size == 0:
            return


def write_repeated(files: list[Path], size: int, target: Path) -> Path:
    with target.open("wb") as output:
        output.writelines(pieces(files, size))
    return target
