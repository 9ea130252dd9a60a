"""Damages an archive of one frame in place: damage.py HOW ARCHIVE [BLOCK, from 1]."""

import sys
from pathlib import Path

HEADER_SIZE, RECORD_SIZE = 24, 28
VERSION_AT, BLOCK_SIZE_AT = 4, 8
KIND_AT, CODEC_AT, OFFSET_AT, PLAIN_SIZE_AT, PACKED_SIZE_AT, CRC_AT = 2, 3, 4, 12, 16, 20
SKIPPABLE = 3


def crc32c(data: bytearray) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def reseal(part: bytearray, size: int) -> None:
    part[size - 4 : size] = crc32c(part[: size - 4]).to_bytes(4, "little")


def split(archive: bytes) -> list[bytearray]:
    """The frame header, then each record with its payload."""
    parts = [bytearray(archive[:HEADER_SIZE])]
    at = HEADER_SIZE
    while at < len(archive):
        size_at = at + PACKED_SIZE_AT
        end = at + RECORD_SIZE + int.from_bytes(archive[size_at : size_at + 4], "little")
        parts.append(bytearray(archive[at:end]))
        at = end
    return parts


def inflate(part: bytearray, size: int, at: int, width: int = 4) -> None:
    """Gives a field its largest value, under a header CRC that holds."""
    part[at : at + width] = b"\xff" * width
    reseal(part, size)


def damage(how: str, parts: list[bytearray], number: int) -> None:
    block = parts[number]
    if how == "flip-payload":
        block[(RECORD_SIZE + len(block)) // 2] ^= 0x10
    elif how == "fill-payload":
        block[RECORD_SIZE:] = b"\xff" * (len(block) - RECORD_SIZE)
    elif how == "flip-record":
        block[PACKED_SIZE_AT + 3] ^= 0x40
    elif how == "flip-header":
        parts[0][HEADER_SIZE // 2] ^= 1
    elif how == "wrong-checksum":
        block[CRC_AT] ^= 1
        reseal(block, RECORD_SIZE)
    elif how == "drop":
        del parts[number]
    elif how == "repeat":
        parts.insert(number - 1, parts[number - 1])
    elif how == "swap":
        parts[number : number + 2] = parts[number + 1], block
    elif how == "future-codec":
        block[CODEC_AT] = 200
        reseal(block, RECORD_SIZE)
    elif how == "unknown-content":
        parts[-1][CODEC_AT] = 3
        reseal(parts[-1], RECORD_SIZE)
    elif how == "future-version":
        parts[0][VERSION_AT] = 3
        reseal(parts[0], HEADER_SIZE)
    elif how == "huge-block-size":
        inflate(parts[0], HEADER_SIZE, BLOCK_SIZE_AT)
    elif how == "huge-offset":
        inflate(block, RECORD_SIZE, OFFSET_AT, 8)
    elif how == "huge-plain-size":
        inflate(block, RECORD_SIZE, PLAIN_SIZE_AT)
    elif how == "huge-packed-size":
        inflate(block, RECORD_SIZE, PACKED_SIZE_AT)
    elif how == "huge-length":
        inflate(parts[-1], RECORD_SIZE, OFFSET_AT, 8)
    elif how == "huge-skippable":
        block[KIND_AT] = SKIPPABLE
        block[PLAIN_SIZE_AT:PACKED_SIZE_AT] = bytes(4)
        inflate(block, RECORD_SIZE, PACKED_SIZE_AT)
    elif how == "huge-counts":
        block[RECORD_SIZE : RECORD_SIZE + 8] = b"\xff" * 8
    else:
        sys.exit(f"damage.py: unknown damage {how}")


def main(how: str, name: str, number: str = "1") -> None:
    parts = split(Path(name).read_bytes())
    damage(how, parts, int(number))
    Path(name).write_bytes(b"".join(parts))


if __name__ == "__main__":
    main(*sys.argv[1:])
