"""Finds out what the machine and this build of gcz offer."""

import platform
import re
import subprocess
from pathlib import Path

from commands import json_lines, output_or_nothing
from plan import Plan


def codecs_of(gcz: Path) -> list[str]:
    rows = json_lines([str(gcz), "-b", "--json", "--device=cpu"], stdin=b"x")
    return [row["codec"] for row in rows if row["tool"] == "gcz"]


def has_gpu(gcz: Path) -> bool:
    command = [str(gcz), "--device=gpu"]
    return subprocess.run(command, input=b"", capture_output=True, check=False).returncode == 0


def processor() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model and model[1] != "unknown" else platform.machine()


def gpus() -> list[str]:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    return [line.replace(", ", " with driver ") for line in output_or_nothing(query).splitlines()]


def version_of(program: str) -> str:
    number = re.search(
        r"\d+(\.\d+)+",
        output_or_nothing([program, "-V" if program == "libdeflate-gzip" else "--version"]),
    )
    return number[0] if number else "of unknown version"


def describe(plan: Plan) -> list[str]:
    hardware = [*gpus(), f"{processor()} with {plan.threads} threads"]
    tools = [f"{tool} {version_of(tool)}" for tool in plan.tools]
    return [*hardware, f"gcz {version_of(str(plan.gcz))}", *tools]
