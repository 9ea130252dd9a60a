"""The section "process": wall time from exec to exit, as a shell user sees it."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from commands import NULL, BenchError, Usage, peak_marks, run_timed
from plan import Plan
from records import Record

STEPS = ["compress", "compress-null", "decompress", "decompress-null", "test"]
TOOLS = ["zstd", "pzstd", "lz4", "pigz"]


@dataclass(frozen=True)
class Tool:
    label: str
    command: list[str]  # without the mode and the files
    level: list[str] = field(default_factory=list)  # for compressing only
    # What stands between the input and the output's name; None if only stdout can be chosen.
    output_option: tuple[str, ...] | None = ("-o",)
    rivals: list[str] = field(default_factory=list)

    def run(self, mode: list[str], source: Path, target: Path) -> Usage:
        """A tool opens its own output if it can, since some write faster then."""
        command = [*self.command, *mode]
        if target != NULL:
            target.unlink(missing_ok=True)
        if target == NULL or self.output_option is None:
            return run_timed([*command, "-c", str(source)], stdout=target)
        return run_timed([*command, str(source), *self.output_option, str(target)])


def tools_of(plan: Plan) -> Iterator[Tool]:
    for setting in plan.settings:
        for device in plan.devices:
            rivals = [f"zstd -{setting.zstd_level}", "pzstd -3"]
            yield Tool(
                f"{setting.label}, {device}", plan.gcz_command(setting, device), rivals=rivals
            )
    threads = str(plan.threads)
    peers = [
        *(Tool(f"zstd -{n}", ["zstd", "-q", f"-T{threads}"], [f"-{n}"]) for n in plan.zstd_levels),
        Tool("pzstd -3", ["pzstd", "-q", "-p", threads], ["-3"]),
        Tool("lz4 -1", ["lz4", "-q"], ["-1"], output_option=()),
        Tool("pigz -6", ["pigz", "-p", threads], ["-6"], output_option=None),
    ]
    yield from (tool for tool in peers if tool.command[0] in plan.tools)


def require_round_trip(tool: Tool, original: Path, restored: Path) -> None:
    if subprocess.run(["cmp", "-s", original, restored], check=False).returncode != 0:
        raise BenchError(f"{tool.label} did not restore {original}")


def summarize(step: str, runs: list[Usage], size: int) -> dict[str, float]:
    return {
        f"{step}_gb_per_s": size / median(run.seconds for run in runs) / 1e9,
        f"{step}_cpu_seconds": median(run.cpu_seconds for run in runs),
        f"{step}_peak_mib": max(run.peak_mib for run in runs),
    }


def measure(plan: Plan, tool: Tool, file: Path, folder: Path) -> Record:
    archive, restored = folder / "archive", folder / "restored"
    actions: dict[str, Callable[[], Usage]] = {
        "compress": lambda: tool.run(tool.level, file, archive),
        "compress-null": lambda: tool.run(tool.level, file, NULL),
        "decompress": lambda: tool.run(["-d"], archive, restored),
        "decompress-null": lambda: tool.run(["-d"], archive, NULL),
        "test": lambda: run_timed([*tool.command, "-t", str(archive)]),
    }
    size = file.stat().st_size
    values: dict[str, float] = {"plain_bytes": size}
    for step in STEPS:
        if step in plan.steps:
            values |= summarize(step, [actions[step]() for _ in range(plan.repeats)], size)
        elif step in ("compress", "decompress"):
            actions[step]()  # untimed, for the round trip
    require_round_trip(tool, file, restored)
    values["ratio"] = size / archive.stat().st_size
    return Record("process", tool.label, file.name, values, tool.rivals, marks=peak_marks(values))


def read_into_page_cache(file: Path) -> None:
    with file.open("rb") as source, NULL.open("wb") as nowhere:
        shutil.copyfileobj(source, nowhere, 1 << 20)


def process(plan: Plan) -> Iterator[Record]:
    for file in plan.files:
        read_into_page_cache(file)
        for tool in tools_of(plan):
            with tempfile.TemporaryDirectory(dir=plan.tmpfs, prefix="gcz-bench-") as folder:
                yield measure(plan, tool, file, Path(folder))
