"""Measurements, and the file of JSON lines that keeps them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TextIO

SAMPLED = "~"
FIRST_PART = "†"
AT_MOST = "≤"


@dataclass(frozen=True)
class Record:
    """What one compressor, the subject, did with one input."""

    section: str
    subject: str
    input: str
    values: dict[str, float]
    rivals: list[str] = field(default_factory=list)  # the subjects to compare it with
    version: str = ""  # of a library, as "libzstd 1.5.4"
    marks: dict[str, str] = field(default_factory=dict)  # for the values that are not exact


@dataclass
class Results:
    machine: list[str]
    records: list[Record] = field(default_factory=list)


def save_machine(machine: list[str], log: TextIO) -> None:
    print(json.dumps({"machine": machine}), file=log, flush=True)


def save_record(record: Record, log: TextIO) -> None:
    print(json.dumps(asdict(record)), file=log, flush=True)


def load(paths: list[Path]) -> Results:
    results = Results(machine=[])
    for path in paths:
        for line in path.read_text().splitlines():
            fields = json.loads(line)
            if "machine" in fields:
                results.machine += fields["machine"]
            else:
                results.records.append(Record(**fields))
    return results
