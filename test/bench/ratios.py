"""The section "ratios": the sizes of real archives, and what auto leaves for flags to gain."""

import itertools
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from commands import json_lines, require_success
from plan import LIBDEFLATE, XZ, Plan, Setting
from records import Record

LARGEST_FILE = 64 << 20  # each is compressed about a hundred times
HEADER_SIZES = (1, 44, 131)
TYPES = ("u8", "u16", "u32", "u64")  # only the size counts
CODINGS = ("--codec=lzss --delta=on", "--codec=lzss --delta=off", "--codec=numeric", "--codec=auto")
UNTYPED = ("--codec=lzss", "--codec=snappy", "--codec=pafl", "-B64K", "-B256K", "-B1M")


def ratio(command: list[str], file: Path) -> float:
    """The file goes by name, since zstd suits its tables to a size that it knows."""
    done = subprocess.run([*command, "-c", str(file)], stdout=subprocess.PIPE, check=False)
    require_success(command, done.returncode)
    return file.stat().st_size / len(done.stdout)


def peers(plan: Plan) -> dict[str, list[str]]:
    commands = {f"zstd -{level}": ["zstd", f"-{level}"] for level in plan.zstd_levels}
    commands["bgzip -6"] = ["bgzip", "-l", "6"]
    if plan.has_slow_levels:
        commands |= {label: label.split() for label in (XZ, LIBDEFLATE)}
    chosen = {label: command for label, command in commands.items() if command[0] in plan.tools}
    return chosen | ({"gzip -6": ["gzip", "-6n"]} if shutil.which("gzip") else {})


def flags_to_try(plan: Plan, file: Path) -> Iterator[list[str]]:
    (found,) = json_lines([str(plan.gcz), "--analyze", "--json", "--device=cpu", str(file)])
    columns = sorted({1, 2, 3, 4, found["columns"]})
    yield from ([flag] for flag in UNTYPED)
    for (rank, name), count, coding in itertools.product(enumerate(TYPES), columns, CODINGS):
        if count << rank <= 1024:
            yield [f"--type={name}", f"--columns={count}", *coding.split()]


def ratios_behind_headers(plan: Plan, command: list[str], file: Path) -> Iterator[float]:
    with plan.scratch_folder() as folder:
        for size in HEADER_SIZES:
            with (folder / "headed").open("wb") as headed, file.open("rb") as source:
                headed.write((b"a header, " * size)[:size])
                shutil.copyfileobj(source, headed)
            yield ratio(command, folder / "headed")


def shares_of_auto(plan: Plan, setting: Setting, file: Path, own: float) -> dict[str, float]:
    """On the CPU, which writes the GPU's bytes and starts sooner."""
    command = plan.gcz_command(setting, "cpu")
    best = max(ratio([*command, *flags], file) for flags in flags_to_try(plan, file))
    return {
        "share_of_best_flags": own / max(best, own),
        "share_behind_header": min(ratios_behind_headers(plan, command, file)) / own,
    }


def rivals_of(setting: Setting, device: str) -> list[str]:
    if setting.profile.library == "zlib":
        return [LIBDEFLATE] if setting.is_slow else ["bgzip -6", "gzip -6"]
    lzss = [f"{Setting('lzss', setting.level).label}, {device}"] if setting.codec == "auto" else []
    return [f"zstd -{setting.zstd_level}", *lzss]


def ratios(plan: Plan) -> Iterator[Record]:
    device = plan.devices[0]
    for file in (file for file in plan.files if file.stat().st_size <= LARGEST_FILE):
        for setting in plan.settings:
            values = {"ratio": ratio(plan.gcz_command(setting, device), file)}
            if setting.codec == "auto" and not setting.is_slow:
                values |= shares_of_auto(plan, setting, file, values["ratio"])
            label = f"{setting.label}, {device}"
            rivals = rivals_of(setting, device) + setting.slow_rivals(device)
            yield Record("ratios", label, file.name, values, rivals)
        for label, command in peers(plan).items():
            yield Record("ratios", label, file.name, {"ratio": ratio(command, file)})
