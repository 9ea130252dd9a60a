"""The command lines of gcz and its peers."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from commands import NULL, BenchError, Usage, run_timed
from plan import FAST_LEVEL_MAX, LIBDEFLATE, XZ, Plan, Setting

PEERS = ["zstd", "pzstd", "lz4", "pigz", "bgzip", "xz", "libdeflate-gzip", "flac"]


@dataclass(frozen=True)
class Tool:
    label: str
    command: list[str]  # without the mode and the files
    repeats: int
    level: list[str] = field(default_factory=list)  # for compressing only
    # What stands between the input and the output's name; None if only stdout can be chosen.
    output_option: tuple[str, ...] | None = ("-o",)
    rivals: list[str] = field(default_factory=list)
    is_slow: bool = False  # it would take many minutes for a large input

    def run(self, mode: list[str], source: Path, target: Path) -> Usage:
        """A tool opens its own output if it can, since some write faster then."""
        command = [*self.command, *mode]
        if target != NULL:
            target.unlink(missing_ok=True)
        if target == NULL or self.output_option is None:
            return run_timed([*command, "-c", str(source)], stdout=target)
        return run_timed([*command, str(source), *self.output_option, str(target)])


def gcz_tool(plan: Plan, setting: Setting, device: str) -> Tool:
    rivals = list(setting.profile.tools) or [f"zstd -{setting.zstd_level}", "pzstd -3"]
    return Tool(
        f"{setting.label}, {device}",
        plan.gcz_command(setting, device),
        plan.repeats,
        rivals=rivals + setting.slow_rivals(device),
        is_slow=setting.is_slow and device == "cpu",
    )


def peer_tools(plan: Plan) -> Iterator[Tool]:
    threads, repeats = str(plan.threads), plan.peer_repeats
    zstd = ["zstd", "-q", f"-T{threads}"]
    peers = [
        *(
            Tool(f"zstd -{level}", zstd, repeats, [f"-{level}"], is_slow=level > FAST_LEVEL_MAX)
            for level in plan.zstd_levels
        ),
        Tool("pzstd -3", ["pzstd", "-q", "-p", threads], repeats, ["-3"]),
        Tool("lz4 -1", ["lz4", "-q"], repeats, ["-1"], output_option=()),
        Tool("pigz -6", ["pigz", "-p", threads], repeats, ["-6"], output_option=None),
        Tool("bgzip -6", ["bgzip", "-@", threads], repeats, ["-l", "6"], output_option=None),
    ]
    if plan.has_slow_levels:
        peers += [
            Tool(XZ, ["xz", f"-T{threads}"], repeats, ["-6"], None, is_slow=True),
            Tool(LIBDEFLATE, ["libdeflate-gzip", "-f"], repeats, ["-12"], None, is_slow=True),
        ]
    yield from (tool for tool in peers if tool.command[0] in plan.tools)


def require_same(plan: Plan, tool: Tool, original: Path, restored: Path) -> None:
    """Each thread gets a part, since one cmp takes longer than the run that it checks."""
    size = original.stat().st_size
    part = max(size // plan.threads + 1, 64 << 20)
    checks = [
        subprocess.Popen(["cmp", "-s", f"-i{start}", f"-n{part}", original, restored])
        for start in range(0, size + 1, part)
    ]
    statuses = [check.wait() for check in checks]
    if any(statuses):
        raise BenchError(f"{tool.label} did not restore {original}")
