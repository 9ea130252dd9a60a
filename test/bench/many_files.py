"""The section "files": tiny files, many files, and a small range of a large archive."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from commands import BenchError, run_timed, write_repeated
from plan import Plan
from records import Record
from tools import Tool, gcz_tool, require_same

SMALL, LARGE, RANGE = 10 << 10, 8 << 20, 1 << 20
SMALL_COUNT = 2000
SUFFIX = {"zstd": ".zst"}


def cut_files(plan: Plan, size: int, count: int, folder: Path) -> None:
    folder.mkdir()
    whole = write_repeated(plan.files, size * count, folder.with_name("whole"))
    with whole.open("rb") as source:
        for number in range(count):
            (folder / f"{number:05}").write_bytes(source.read(size))


def remove(folder: Path, pattern: str) -> None:
    for file in folder.glob(pattern):
        file.unlink()


def both_ways(tool: Tool, folder: Path, repeats: int) -> dict[str, float]:
    """Takes a folder there and back with -r, and leaves it as it was."""
    archives = "*" + SUFFIX.get(tool.command[0], ".gcz")
    there, back = [], []
    for _ in range(repeats):
        there.append(run_timed([*tool.command, *tool.level, "-r", str(folder)]).seconds)
        remove(folder, "?????")
        back.append(run_timed([*tool.command, "-d", "-r", str(folder)]).seconds)
        remove(folder, archives)
    return {"compress_ms": median(there) * 1e3, "decompress_ms": median(back) * 1e3}


def require_restored(tool: Tool, folder: Path) -> None:
    with folder.with_name("whole").open("rb") as whole:
        for file in sorted(folder.iterdir()):
            if file.read_bytes() != whole.read(file.stat().st_size):
                raise BenchError(f"{tool.label} did not restore {file}")
        if whole.read(1):
            raise BenchError(f"{tool.label} lost a file of {folder}")


def folders(plan: Plan, tools: list[Tool], size: int, count: int, name: str) -> Iterator[Record]:
    with plan.scratch_folder() as scratch:
        cut_files(plan, size, count, scratch / "files")
        for tool in tools:
            # A run of a millisecond needs many more repeats.
            values = both_ways(tool, scratch / "files", tool.repeats * (20 if count == 1 else 1))
            require_restored(tool, scratch / "files")
            yield Record("files", tool.label, name, values, tool.rivals)


def one_file(plan: Plan, tool: Tool, size: int) -> Iterator[Record]:
    with plan.scratch_folder() as folder:
        whole = write_repeated(plan.files, size, folder / "whole")
        archive, restored = folder / "archive", folder / "restored"
        there = [tool.run([], whole, archive).seconds for _ in range(tool.repeats)]
        back = [tool.run(["-d"], archive, restored).seconds for _ in range(tool.repeats)]
        require_same(plan, tool, whole, restored)
        values = {"compress_ms": median(there) * 1e3, "decompress_ms": median(back) * 1e3}
        yield Record("files", tool.label, "the same bytes as one file", values)

        last = ["-d", f"--range={size - RANGE}:{RANGE}"]
        seconds = median(tool.run(last, archive, restored).seconds for _ in range(tool.repeats))
        with whole.open("rb") as source:
            source.seek(size - RANGE)
            if restored.read_bytes() != source.read():
                raise BenchError(f"{tool.label} did not restore a range")
        yield Record("files", tool.label, "its last MiB", {"decompress_ms": seconds * 1e3})


def files(plan: Plan) -> Iterator[Record]:
    gcz = gcz_tool(plan, plan.default_setting, "auto")
    zstd = [Tool(f"zstd -{n}", ["zstd", "-q"], plan.repeats, [f"-{n}"]) for n in plan.zstd_levels]
    tools = [gcz, *(zstd if "zstd" in plan.tools else [])]
    yield from folders(plan, tools, SMALL, 1, "one file of 10 KiB")
    yield from folders(plan, tools, SMALL, SMALL_COUNT, f"{SMALL_COUNT:,} files of 10 KiB")
    yield from folders(plan, [gcz], LARGE, plan.large_files, f"{plan.large_files} files of 8 MiB")
    yield from one_file(plan, gcz, LARGE * plan.large_files)
