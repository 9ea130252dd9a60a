"""Checks that each kernel can be launched on each architecture that it was compiled for.

usage: kernel_resources.py OBJECT...

A kernel that needs too many registers compiles, and fails only when it is launched on that card.
The figures come from the machine code that nvcc embeds in an object, an ELF file for each
architecture. Not every packaging of the toolkit has cuobjdump, which would print them.
"""

import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# The limits on a thread block. Every card has this many registers, and at least this much shared
# memory unless the kernel opts in to more at run time, which `make test-small-card` tests.
REGISTERS, SHARED_BYTES, THREADS = 1 << 16, 48 << 10, 1024
# Registers are handed out in eights, to warps in fours.
REGISTER_STEP, THREAD_STEP = 8, 128
# From compute capability 9.0 on, the size of shared memory includes what the driver reserves.
RESERVED_BYTES = 1024

CUDA_ELF = re.compile(rb"\x7fELF.{14}\xbe\x00", re.DOTALL)
# The attributes that are read, and the format of those whose size is stated.
MAX_THREADS, REGISTER_COUNT, SIZED = 0x05, 0x2F, 4


class Section(NamedTuple):
    size: int
    content: bytes


class Kernel(NamedTuple):
    name: str
    architecture: int
    registers: int
    shared_bytes: int
    threads: int  # from __launch_bounds__, or else the most that a launch can ask for


def text_at(strings: bytes, at: int) -> str:
    return strings[at : strings.index(0, at)].decode()


def sections_of(elf: bytes) -> dict[str, Section]:
    table_at, entry_size, count, names_index = struct.unpack_from("<Q10xHHH", elf, 0x28)
    entries = [struct.unpack_from("<I20xQQ", elf, table_at + i * entry_size) for i in range(count)]
    names = elf[entries[names_index][1] :]
    return {text_at(names, name): Section(size, elf[at : at + size]) for name, at, size in entries}


def attributes(section: Section, wanted: int) -> Iterator[bytes]:
    at = 0
    while at < section.size:
        form, kind, size = struct.unpack_from("<BBH", section.content, at)
        start, at = at + 4, at + 4 + (size if form == SIZED else 0)
        if kind == wanted:
            yield section.content[start:at]


def kernels_of(elf: bytes) -> Iterator[Kernel]:
    sections = sections_of(elf)
    nothing = Section(0, b"")
    architecture = elf[0x31 if elf[8] >= 8 else 0x30]  # version 8 of the ABI moved it
    for value in attributes(sections.get(".nv.info", nothing), REGISTER_COUNT):
        symbol, registers = struct.unpack("<II", value)
        (name_at,) = struct.unpack_from("<I", sections[".symtab"].content, 24 * symbol)
        name = text_at(sections[".strtab"].content, name_at)
        bounds = attributes(sections[f".nv.info.{name}"], MAX_THREADS)
        threads = next(
            (x * y * z for x, y, z in map(struct.Struct("<III").unpack, bounds)), THREADS
        )
        shared_bytes = sections.get(f".nv.shared.{name}", nothing).size
        yield Kernel(name, architecture, registers, shared_bytes, threads)


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def fault_of(kernel: Kernel) -> str | None:
    registers = round_up(kernel.registers, REGISTER_STEP) * round_up(kernel.threads, THREAD_STEP)
    if registers > REGISTERS:
        return f"{registers} registers with {kernel.threads} threads; state its __launch_bounds__"
    if kernel.shared_bytes > SHARED_BYTES + (RESERVED_BYTES if kernel.architecture >= 90 else 0):
        return f"{kernel.shared_bytes} bytes of shared memory"
    return None


def main(paths: list[str]) -> int:
    checked = faults = 0
    for path in paths:
        content = Path(path).read_bytes()
        for start in CUDA_ELF.finditer(content):
            for kernel in kernels_of(content[start.start() :]):
                checked += 1
                if fault := fault_of(kernel):
                    faults += 1
                    print(f"{path}: on sm_{kernel.architecture}, {kernel.name} needs {fault}")
    if not checked:
        print("no machine code was found; if nvcc compresses it, add --no-compress to NVCCFLAGS")
    return int(faults > 0 or not checked)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
