"""The sections "kernels", "cpu" and "words": gcz -b beside the programs that measure libraries."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from commands import json_lines
from plan import Plan, Setting
from records import SAMPLED, Record

Row = dict[str, Any]


def to_record(section: str, subject: str, row: Row, rivals: list[str]) -> Record:
    values = {key: value for key, value in row.items() if type(value) in (int, float)}
    version = f"{row['tool']} {row['version']}" if row.get("version") else ""
    marks = {"ratio": SAMPLED} if row["ratio_sampled"] else {}
    return Record(section, subject, Path(row["file"]).name, values, rivals, version, marks)


def gcz_rows(plan: Plan, setting: Setting, device: str) -> list[Row]:
    return json_lines([*plan.gcz_command(setting, device), "-b", "--json", *map(str, plan.files)])


def peer_rows(plan: Plan, name: str, *arguments: str) -> list[Row]:
    program = plan.peers / name
    if not program.is_file():
        print(f"bench: leaving out {name}: there is no {program}", file=sys.stderr)
        return []
    return json_lines([str(program), *arguments, *map(str, plan.files)])


def nvcomp_label(codec: str) -> str:
    return "device copy" if codec == "copy" else f"nvCOMP {codec}"


def kernels(plan: Plan) -> Iterator[Record]:
    for setting in plan.settings:
        rivals = [nvcomp_label(codec) for codec in setting.profile.nvcomp]
        for row in gcz_rows(plan, setting, "gpu"):
            if row["tool"] == "gcz":
                yield to_record("kernels", setting.label, row, rivals)
    codecs = dict.fromkeys(codec for setting in plan.settings for codec in setting.profile.nvcomp)
    for row in peer_rows(plan, "nvcomp", ",".join(codecs)):
        yield to_record("kernels", nvcomp_label(row["codec"]), row, [])


def library_label(library: str, level: int) -> str:
    return library if library == "libsnappy" else f"{library} -{level}"


def library_rows(plan: Plan) -> Iterator[Row]:
    if any(setting.profile.library == "libsnappy" for setting in plan.settings):
        yield from peer_rows(plan, "libsnappy")
    for level in plan.zstd_levels:
        yield from peer_rows(plan, "libzstd", str(level))


def cpu(plan: Plan) -> Iterator[Record]:
    with plan.scratch_folder() as folder:
        if plan.has_slow_levels:
            plan = replace(plan, files=[plan.first_part(file, folder) for file in plan.files])
        yield from cpu_records(plan)


def cpu_records(plan: Plan) -> Iterator[Record]:
    zlib_rows: list[Row] = []
    for setting in plan.settings:
        rows = gcz_rows(plan, setting, "cpu")
        rival = library_label(setting.profile.library, setting.zstd_level)
        for row in rows:
            if row["tool"] == "gcz":
                yield to_record("cpu", setting.label, row, [rival])
        zlib_rows = [row for row in rows if row["tool"] == "zlib"]
    for row in [*library_rows(plan), *zlib_rows]:
        yield to_record("cpu", library_label(row["tool"], row["level"]), row, [])


def words(plan: Plan) -> Iterator[Record]:
    for device in (device for device in plan.devices if device != "auto"):
        command = [str(plan.gcz), f"--device={device}", f"--count-words={plan.keywords}", "-b"]
        for row in json_lines([*command, "--json", *map(str, plan.files)]):
            values = {"count_gb_per_s": row["count_gb_per_s"]}
            yield Record("words", f"gcz, {device}", Path(row["file"]).name, values)
