#!/usr/bin/env python3
"""Measures gcz beside the peers that are present, and prints Markdown tables."""

import argparse
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import awkward
import chart
import in_memory
import machine
import many_files
import peak_memory
import ratios
import records
import specialists
import tables
import whole_process
from commands import BenchError
from plan import Plan, settings_for
from tools import PEERS

SECTIONS = {
    "ratios": ratios.ratios,
    "kernels": in_memory.kernels,
    "cpu": in_memory.cpu,
    "words": in_memory.words,
    "process": whole_process.process,
    "sizes": whole_process.sizes,
    "files": many_files.files,
    "memory": peak_memory.memory,
    # These come last, since what they hold would raise the peaks of the others.
    "numbers": specialists.numbers,
    "awkward": awkward.awkward,
}

# What --slow stands for.
SLOW_DEFAULTS = {
    "sections": "ratios,kernels,cpu,process,awkward",
    "codecs": "auto,zstd,gzip-member",
    "levels": "9,10,13,16,19",
    "zstd_levels": "17,19",
    "tools": "zstd,xz,libdeflate-gzip",
    "steps": "compress,decompress-null",
    "repeats": "1",
}


def names(choices: list[str] | None = None) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        chosen = [name for name in text.split(",") if name]
        if choices and not set(chosen) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose among {','.join(choices)}")
        return chosen

    return parse


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def levels(text: str) -> list[int]:
    return [count(level) for level in names()(text)]


def sizes(text: str) -> list[float]:
    return [abs(float(size)) for size in names()(text)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Lists are joined by commas.")
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a file, or a folder of files")
    add("--gcz", type=Path, default="build/gcz", help="default: %(default)s")
    add("--peers", type=Path, default="build/peers", help="what `make bench-peers` built")
    add("--slow", action="store_true", help="take the defaults that suit the levels up to -19")
    add("--sections", type=names(list(SECTIONS)), help=f"default: {','.join(SECTIONS)}")
    add("--codecs", type=names(), help="also gzip, gzip-member, zstd and sz; default: every codec")
    add("--levels", type=levels, default="6", help="for codecs that have levels; default: 6")
    add("--zstd-levels", type=levels, help="default: 1,3,6 and gcz's")
    add("--gcz-options", type=shlex.split, default="", help="added to every command of gcz")
    add("--threads", type=count, default=len(os.sched_getaffinity(0)), help="for every tool")
    add("--save", type=Path, default=os.devnull, help="write the records here, as JSON lines")
    add("--chart", type=Path, help="draw ratio against whole-process speed here, as SVG")
    add("--keywords", type=Path, default="data/common-words.txt", help="default: %(default)s")
    add("--part-mib", type=float, default=1024, help="of a file, for what is slow; default: 1024")
    add("--load", action="store_true", help="measure nothing: the PATHs were written by --save")

    add = parser.add_argument_group("the sections process, sizes, files and memory").add_argument
    tools, steps = PEERS, whole_process.STEPS
    add("--devices", type=names(), help="default: gpu,cpu,auto; gpu with --slow; cpu without a GPU")
    add("--tools", type=names(tools), default=",".join(tools), help="default: %(default)s")
    add("--steps", type=names(steps), default=",".join(steps), help="default: %(default)s")
    add("--repeats", type=count, default=5, help="runs behind each median; default: 5")
    add("--peer-repeats", type=count, help="the same for the peers in process, which are slow")
    add("--tmpfs", type=Path, default="/dev/shm", help="for outputs; default: %(default)s")
    add("--stream-gib", type=sizes, default="4,16", help="default: %(default)s")
    add("--sizes-mib", type=sizes, default="1,32,256,1024,4096", help="default: %(default)s")
    add("--large-files", type=count, default=512, help="of 8 MiB, in files; default: %(default)s")
    if parser.parse_args().slow:
        parser.set_defaults(**SLOW_DEFAULTS)
    return parser.parse_args()


def files_in(paths: list[Path]) -> list[Path]:
    found = [
        file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    files = [file.absolute() for file in found if file.stat().st_size > 0 and file.is_file()]
    if not files:
        raise BenchError("there are no files to measure")
    if len({file.name for file in files}) < len(files):
        raise BenchError("two files have the same name, so their rows could not be told apart")
    return files


def make_plan(arguments: argparse.Namespace, has_gpu: bool) -> Plan:
    gcz = arguments.gcz.absolute()
    settings = settings_for(arguments.codecs or machine.codecs_of(gcz), arguments.levels)
    usual_levels = sorted({1, 3, 6} | {setting.zstd_level for setting in settings})
    usual_devices = ["gpu"] if arguments.slow else ["gpu", "cpu", "auto"]
    return Plan(
        gcz=gcz,
        gcz_options=arguments.gcz_options,
        peers=arguments.peers.absolute(),
        files=files_in(arguments.paths),
        settings=settings,
        zstd_levels=usual_levels if arguments.zstd_levels is None else arguments.zstd_levels,
        threads=arguments.threads,
        devices=arguments.devices or (usual_devices if has_gpu else ["cpu"]),
        tools=[tool for tool in arguments.tools if shutil.which(tool)],
        steps=arguments.steps,
        repeats=arguments.repeats,
        peer_repeats=arguments.peer_repeats or arguments.repeats,
        tmpfs=arguments.tmpfs,
        stream_gib=arguments.stream_gib,
        sizes_mib=arguments.sizes_mib,
        large_files=arguments.large_files,
        keywords=arguments.keywords,
        part_mib=arguments.part_mib,
    )


def measure(arguments: argparse.Namespace) -> records.Results:
    has_gpu = machine.has_gpu(arguments.gcz.absolute())
    sections = [name for name in arguments.sections or SECTIONS if has_gpu or name != "kernels"]
    if not sections:
        raise BenchError("the section kernels needs a GPU")
    plan = make_plan(arguments, has_gpu)
    results = records.Results(machine.describe(plan))
    with arguments.save.open("w") as log:
        records.save_machine(results.machine, log)
        for section in sections:
            print(f"bench: measuring the section {section}", file=sys.stderr)
            for record in SECTIONS[section](plan):
                records.save_record(record, log)
                results.records.append(record)
    return results


def main() -> None:
    arguments = parse_arguments()
    try:
        results = records.load(arguments.paths) if arguments.load else measure(arguments)
        print(tables.markdown(results))
        if arguments.chart and (picture := chart.svg(results.records)):
            arguments.chart.write_text(picture)
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
