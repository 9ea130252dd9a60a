"""Builds archives of tiny stored blocks, damages them, and checks what --recover makes of them.

Usage: repeated_damage.py GCZ CHECK, where CHECK is `reads`, `offsets`, `short` or `joined`.
For `reads`, gcz must note its reads in the file $CALL_LOG; see faults.c.
"""

import functools
import os
import random
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from damage import HEADER_SIZE, RECORD_SIZE, SKIPPABLE, crc32c

BLOCK, END = 1, 2
LINE = b"one line of a log\n"


@functools.cache
def checksum(data: bytes) -> int:
    return crc32c(bytearray(data))


def sealed(fields: bytes) -> bytes:
    return fields + struct.pack("<I", checksum(fields))


def record(kind: int, offset: int, size: int = 0, crc: int = 0) -> bytes:
    return sealed(struct.pack("<HBBQIII", 0xB7C9, kind, 0, offset, size, size, crc))


def frame(blocks: list[bytes], block_size: int = 8 << 20) -> list[bytes]:
    """The frame header, each record with its payload, and the end record."""
    parts = [sealed(b"\x89GCZ" + struct.pack("<IIQ", 1, block_size, 0))]
    offset, crcs = 0, bytearray()
    for block in blocks:
        crc = checksum(block)
        parts.append(record(BLOCK, offset, len(block), crc) + block)
        offset += len(block)
        crcs += struct.pack("<I", crc)
    return parts + [record(END, offset, crc=crc32c(crcs))]


def ruined(part: bytes) -> bytes:
    return b"?" + part[1:]


def run_recovery(gcz: str, archive: bytes) -> subprocess.CompletedProcess[bytes]:
    Path("damaged.gcz").write_bytes(archive)
    with open("damaged.gcz", "rb") as file:  # gcz would read a small named file at one go
        result = subprocess.run([gcz, "-d", "--recover"], stdin=file, capture_output=True)
    assert result.returncode == 1, result.stderr
    return result


def recover(gcz: str, archive: bytes) -> bytes:
    return run_recovery(gcz, archive).stdout


def kinds_of_damage() -> dict[str, tuple[Callable[[int], bytes], bytes | None]]:
    """For each kind: an archive with so many faults, and the output for each, if that is sure."""
    header, block, end = frame([LINE])

    def alternate_records(count: int) -> bytes:
        parts = frame([LINE] * (2 * count))
        return b"".join(ruined(part) if at % 2 == 0 < at else part for at, part in enumerate(parts))

    def overlapping(count: int) -> bytes:
        size = count * (HEADER_SIZE + RECORD_SIZE) // 2
        return b"?" + (header + record(BLOCK, 0, size)) * count

    def skippable(count: int) -> bytes:
        return header + ruined(block) + block + ruined(block) + record(SKIPPABLE, 0) * count

    return {
        "cut end records": (lambda count: (header + block + end[:-9]) * count, LINE),
        "missing end records": (lambda count: (header + block) * count, LINE),
        "ruined headers": (lambda count: (ruined(header) + block + end) * count, LINE),
        "garbage between frames": (lambda count: (header + block + end + b"?") * count, LINE),
        "cut payloads": (lambda count: (header + block[:-9]) * count, None),
        "ruined records": (alternate_records, LINE + bytes(len(LINE))),
        "overlapping blocks": (overlapping, None),
        "skippable records": (skippable, None),
    }


def check_reads(gcz: str) -> None:
    log = Path(os.environ["CALL_LOG"])
    for name, (make, output) in kinds_of_damage().items():
        costs = []
        for count in 200, 800:
            log.write_text("")
            recovered = recover(gcz, make(count))
            assert output is None or recovered == output * count, name
            reads = [int(line[5:]) for line in log.read_text().splitlines() if line[:5] == "read "]
            costs.append((len(reads), sum(reads)))
        for few, many in zip(*costs):
            assert 0 < many < 6 * few, f"{name}: the reads and bytes are {costs}"


def check_offsets(gcz: str) -> None:
    generator = random.Random(1)
    for _ in range(20):
        blocks = [generator.randbytes(generator.randint(1, 90)) for _ in range(60)]
        parts = frame(blocks)
        at = generator.choice([0, 2, 3])
        while at < len(blocks):
            lost = range(at, min(at + generator.randint(1, 9), len(blocks)))
            for index in lost:
                parts[1 + index] = generator.randbytes(len(parts[1 + index]))
                blocks[index] = bytes(len(blocks[index]))
            at = lost.stop + generator.randint(2 if at == 0 else 1, 5)
        assert recover(gcz, b"".join(parts)) == b"".join(blocks)


def check_short(gcz: str) -> None:
    """Two short blocks make up a whole one, and the second is lost."""
    whole = b"x" * 65536
    blocks = [whole] * 4 + [whole[:1000], whole[1000:], whole]
    parts = frame(blocks, len(whole))
    parts[6], blocks[5] = ruined(parts[6]), bytes(len(blocks[5]))
    assert recover(gcz, b"".join(parts)) == b"".join(blocks)


def check_joined(gcz: str) -> None:
    """Two frames start with tiny blocks, as those of arrays with headers do."""
    first, second = frame([b"a" * 100, b"b" * 200]), frame([b"c" * 400, b"d" * 900, b"e" * 50])
    parts = first + second

    def warns(lost: range, ruin: Callable[[bytes], bytes]) -> bool:
        archive = b"".join(ruin(part) if at in lost else part for at, part in enumerate(parts))
        return b"an unknown amount may be lost" in run_recovery(gcz, archive).stderr

    for start in range(len(first)):
        for stop in range(len(first) + 1, len(parts)):
            assert warns(range(start, stop), lambda part: bytes(len(part))), (start, stop)
    for at in 1, 2, 5, 6, 7:
        assert not warns(range(at, at + 1), ruined), at


if __name__ == "__main__":
    checks = {
        "reads": check_reads,
        "offsets": check_offsets,
        "short": check_short,
        "joined": check_joined,
    }
    checks[sys.argv[2]](sys.argv[1])
