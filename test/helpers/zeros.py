"""Writes one frame that holds so many GiB of zeros, without compressing them: zeros.py GCZ GIB."""

import subprocess
import sys

from damage import CRC_AT, OFFSET_AT, RECORD_SIZE, crc32c, reseal, split

BLOCK_SIZE = 8 << 20


def placed(record: bytearray, offset: int) -> bytearray:
    record[OFFSET_AT : OFFSET_AT + 8] = offset.to_bytes(8, "little")
    reseal(record, RECORD_SIZE)
    return record


def main(gcz: str, gib: str) -> None:
    command = [gcz, "--device=cpu", f"--block-size={BLOCK_SIZE}"]
    header, block, end = split(subprocess.check_output(command, input=bytes(BLOCK_SIZE)))
    length = int(gib) << 30
    sys.stdout.buffer.write(header)
    for offset in range(0, length, BLOCK_SIZE):
        sys.stdout.buffer.write(placed(block, offset))
    check = crc32c(block[CRC_AT : CRC_AT + 4] * (length // BLOCK_SIZE))
    end[CRC_AT : CRC_AT + 4] = check.to_bytes(4, "little")
    sys.stdout.buffer.write(placed(end, length))


if __name__ == "__main__":
    main(*sys.argv[1:])
