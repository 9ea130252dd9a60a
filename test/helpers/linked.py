"""Writes a frame of linked blocks by hand: linked.py WINDOW REFERENCE BLOCK...

REFERENCE is "-", or the size and checksum that gcz -l --json gives, as SIZE:CHECKSUM, with the
file on standard input. A BLOCK is its residue and then its copies: TEXT,GAP:SIZE:DISTANCE,...
A block that ends in *N comes N times. Copies that break a rule repeat zeros, so that the rule is
the only thing wrong.
"""

import functools
import struct
import sys

from damage import crc32c

BLOCK_SIZE = 65536


@functools.cache
def crc(data: bytes) -> int:
    return crc32c(bytearray(data))


def sealed(header: bytes) -> bytes:
    return header + struct.pack("<I", crc(header))


def record(kind: int, offset: int, size: int, payload: bytes, check: int) -> bytes:
    fields = struct.pack("<HBBQIII", 0xB7C9, kind, 0, offset, size, len(payload), check)
    return sealed(fields) + payload


def stream(numbers: list[int]) -> bytes:
    plain = bytearray()
    for number in numbers:
        while number >= 128:
            plain.append(number % 128 + 128)
            number //= 128
        plain.append(number)
    return struct.pack("<II", len(plain), len(plain)) + plain


def copy_list(copies: list[list[int]], latest: int) -> bytes:
    codes = []
    for _, _, distance in copies:
        step, latest = distance - latest, distance
        codes.append(2 * step if step >= 0 else 1 - 2 * step)
    gaps, sizes = ([copy[field] for copy in copies] for field in (0, 1))
    return stream(gaps) + stream(sizes) + stream(codes) if copies else b""


def append_block(history: bytearray, residue: bytes, copies: list[list[int]]) -> bytes:
    start = len(history)
    for gap, size, distance in copies:
        history += residue[:gap]
        residue = residue[gap:]
        source = history[-distance:][:size] if 0 < distance <= len(history) else b"\0"
        history += (source * (size // len(source) + 1))[:size]
    history += residue
    return bytes(history[start:])


def main(window: str, reference: str, *blocks: str) -> None:
    size, checksum = reference.split(":") if reference != "-" else ("0", "0")
    history = bytearray(sys.stdin.buffer.read() if reference != "-" else b"")
    archive = bytearray(sealed(b"\x89GCZ" + struct.pack("<IIQ", 1, BLOCK_SIZE, 0)))
    checks: list[int] = []
    offset = 0
    for block in blocks:
        fields, _, times = block.partition("*")
        text, *listed = fields.split(",")
        residue, copies = text.encode(), [list(map(int, copy.split(":"))) for copy in listed]
        packed_list = copy_list(copies, int(size))
        entry = struct.pack("<BIII", 0, len(residue), len(residue), crc(residue)) if text else b""
        for _ in range(int(times or 1)):
            plain = append_block(history, residue, copies)
            checks.append(crc(plain))
            terms = struct.pack("<QQQI", int(window), int(size), int(checksum, 16), checks[0])
            counts = struct.pack("<III", len(copies), len(packed_list), crc(packed_list))
            header = sealed(struct.pack("<H", bool(text)) + terms + counts + entry)
            archive += record(4, offset, len(plain), header + residue + packed_list, checks[-1])
            offset += len(plain)
    all_checks = struct.pack(f"<{len(checks)}I", *checks)
    sys.stdout.buffer.write(archive + record(2, offset, 0, b"", crc(all_checks)))


if __name__ == "__main__":
    main(*sys.argv[1:])
