"""The section "awkward": speed on inputs that can stall a match finder or a decoder."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from commands import PIECE_SIZE, write_repeated
from in_memory import gcz_rows
from plan import Plan
from records import Record

MIX_SIZE_MAX = 64 << 20
LONG_PERIOD = 100_003
TO_BASES = b"ACGT" * 64


def write_inputs(files: list[Path], folder: Path) -> list[Path]:
    """The files joined, and then the awkward inputs, which are as long."""
    size = min(sum(file.stat().st_size for file in files), MIX_SIZE_MAX)
    noise = random.Random(1).randbytes
    periods = {
        "zeros": bytes(PIECE_SIZE),
        "a period of 7 bytes": noise(7) * (PIECE_SIZE // 7),
        "long repeats": noise(LONG_PERIOD),
        "DNA": noise(size).translate(TO_BASES),
        "random bytes": noise(size),
    }
    inputs = [write_repeated(files, size, folder / "mix")]
    for name, period in periods.items():
        (folder / "period").write_bytes(period)
        inputs.append(write_repeated([folder / "period"], size, folder / name))
    return inputs


def awkward(plan: Plan) -> Iterator[Record]:
    with plan.scratch_folder() as folder:
        plan = replace(plan, files=write_inputs(plan.files, folder))
        for device in (device for device in plan.devices if device != "auto"):
            for setting in plan.settings:
                rows = [row for row in gcz_rows(plan, setting, device) if row["tool"] == "gcz"]
                for row in rows:
                    values: dict[str, float] = {}
                    for way in ("encode", "decode"):
                        key = f"kernel_{way}_gb_per_s"
                        if row[key]:
                            values |= {key: row[key], f"{way}_over_mix": row[key] / rows[0][key]}
                    subject = f"{setting.label}, {device}"
                    yield Record("awkward", subject, Path(row["file"]).name, values)
