"""The sections "process" and "sizes": wall time from exec to exit, as a shell user sees it."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from commands import NULL, Usage, peak_marks, run_timed, write_repeated
from plan import Plan
from records import FIRST_PART, Record
from tools import Tool, gcz_tool, peer_tools, require_same

STEPS = ["compress", "compress-null", "decompress", "decompress-null", "test"]


def summarize(step: str, runs: list[Usage], size: int) -> dict[str, float]:
    seconds = median(run.seconds for run in runs)
    return {
        f"{step}_ms": seconds * 1e3,
        f"{step}_gb_per_s": size / seconds / 1e9,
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
    for step in (step for step in STEPS if step in plan.steps):
        if not step.startswith("compress") and not archive.exists():
            actions["compress"]()
        values |= summarize(step, [actions[step]() for _ in range(tool.repeats)], size)
    if archive.exists():
        values["ratio"] = size / archive.stat().st_size
    if archive.exists() and not restored.exists() and tool.rivals and "test" not in plan.steps:
        actions["decompress"]()
    if restored.exists():
        require_same(plan, tool, file, restored)
    return Record("process", tool.label, file.name, values, tool.rivals, marks=peak_marks(values))


def measure_each(plan: Plan, tools: list[Tool], file: Path) -> Iterator[Record]:
    with file.open("rb") as source, NULL.open("wb") as nowhere:
        while os.sendfile(nowhere.fileno(), source.fileno(), None, 1 << 30):
            pass  # into the page cache
    for tool in tools:
        with plan.scratch_folder() as folder:
            yield measure(plan, tool, file, folder)


def measure_large(plan: Plan, tools: list[Tool], file: Path, part: Path) -> Iterator[Record]:
    """A slow tool gets only the first part. Its speed stands for the whole file, but its ratio
    cannot, so every tool is measured on that part too."""
    yield from measure_each(plan, [tool for tool in tools if not tool.is_slow], file)
    for tool, record in zip(tools, measure_each(plan, tools, part), strict=True):
        yield replace(record, section="part")
        if tool.is_slow:
            speeds = {key: value for key, value in record.values.items() if key.endswith("_per_s")}
            marks = dict.fromkeys(speeds, FIRST_PART)
            yield replace(record, input=file.name, values=speeds, marks=marks)


def process(plan: Plan) -> Iterator[Record]:
    ours = [gcz_tool(plan, setting, device) for setting in plan.settings for device in plan.devices]
    tools = [*ours, *peer_tools(plan)]
    for file in plan.files:
        with plan.scratch_folder() as folder:
            part = plan.first_part(file, folder) if any(tool.is_slow for tool in tools) else file
            if part == file:
                yield from measure_each(plan, tools, file)
            else:
                yield from measure_large(plan, tools, file, part)


def sizes(plan: Plan) -> Iterator[Record]:
    """Each device on ever longer beginnings of the files, which shows where the GPU pays.

    The devices take turns, since the machine drifts by as much as they differ.
    """
    once = replace(plan, steps=["compress", "decompress"], repeats=1)
    tools = [gcz_tool(once, plan.default_setting, device) for device in plan.devices]
    for mib in plan.sizes_mib:
        with plan.scratch_folder() as folder:
            file = write_repeated(plan.files, int(mib * 2**20), folder / f"{mib:,g} MiB")
            rounds = [list(measure_each(once, tools, file)) for _ in range(plan.repeats)]
        for runs in zip(*rounds):
            values = {key: median(run.values[key] for run in runs) for key in runs[0].values}
            yield replace(runs[0], section="sizes", values=values, rivals=[])
