"""Ruins sectors of an archive of one frame, and checks what --recover makes of each.

Usage: sectors.py GCZ ARCHIVE PLAIN. It tries the sectors around each record, with zeros and with
noise. Only the blocks that a sector touches may be lost, and the list of losses must name them.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

SECTOR_SIZE, RECORD_SIZE = 512, 28


def check(gcz: str, ruined: bytes, plain: bytes, touched: list[range]) -> None:
    Path("ruined.gcz").write_bytes(ruined)
    result = subprocess.run([gcz, "-dc", "--recover", "ruined.gcz"], capture_output=True)
    report = result.stderr.decode()
    assert result.returncode == 1, report
    expected = bytearray(plain)
    for block in touched:
        expected[block.start : block.stop] = bytes(len(block))
    if touched and touched[-1].stop == len(plain) and "unknown amount" in report:
        del expected[max(len(result.stdout), touched[0].start) :]
    assert result.stdout == expected, report
    listed = re.findall(r"lost (\d+) bytes at offset (\d+)", report)
    lost = range(touched[0].start, min(touched[-1].stop, len(expected))) if touched else range(0)
    assert listed == ([(str(len(lost)), str(lost.start))] if lost else []), report


def main(gcz: str, archive_name: str, plain_name: str) -> None:
    archive, plain = Path(archive_name).read_bytes(), Path(plain_name).read_bytes()
    listing = subprocess.check_output([gcz, "-lv", "--json", archive_name])
    blocks = [json.loads(line) for line in listing.splitlines()[:-1]]
    records = [block["offset"] for block in blocks] + [len(archive) - RECORD_SIZE]
    sectors = {at // SECTOR_SIZE + step for at in records for step in (-1, 0, 1)}
    for start in sorted(n * SECTOR_SIZE for n in sectors if 0 <= n * SECTOR_SIZE < len(archive)):
        end = min(start + SECTOR_SIZE, len(archive))
        for fill in bytes(end - start), random.Random(start).randbytes(end - start):
            ruined = archive[:start] + fill + archive[end:]
            touched = [
                range(block["plain_offset"], block["plain_offset"] + block["plain_bytes"])
                for block, at, until in zip(blocks, records, records[1:])
                if ruined[at:until] != archive[at:until]
            ]
            print("sector at", start)
            if ruined != archive:
                check(gcz, ruined, plain, touched)


if __name__ == "__main__":
    main(*sys.argv[1:])
