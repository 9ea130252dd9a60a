"""Runs a gcz command again and again under faults, and checks after each that nothing is lost.

    trials.py LIBRARY "KIND:HOW..." COMMAND...

LIBRARY is built from nth_call.c, which knows the kinds and the ways. Each call of the kind is
spoiled in turn. N:sigkill instead kills the command at N random moments. The current folder holds
the command's files, and is left as a run without faults leaves it.
"""

import itertools
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

Folder = dict[str, bytes]

MARK = Path("../spoiled")
HANG_SECONDS = 120


class Outcome(NamedTuple):
    status: int
    output: bytes
    errors: str
    files: Folder


def read_folder() -> Folder:
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def restore_folder(files: Folder) -> None:
    for path in Path().iterdir():
        path.unlink()
    for name, content in files.items():
        Path(name).write_bytes(content)


class Trials:
    def __init__(self, library: str, command: list[str]) -> None:
        self.library, self.command = library, command
        self.before = read_folder()
        self.input = b"" if "-" not in command else sys.stdin.buffer.read()
        started = time.monotonic()
        self.clean = self.run({})
        self.seconds = time.monotonic() - started
        if self.clean.status != 0:
            sys.exit(f"fails without a fault: {self.clean.errors}")

    def run(self, settings: dict[str, str], kill_after: float | None = None) -> Outcome:
        restore_folder(self.before)
        pipe = subprocess.PIPE
        with subprocess.Popen(
            self.command, env=os.environ | settings, stdin=pipe, stdout=pipe, stderr=pipe
        ) as process:
            try:
                if kill_after is not None:
                    time.sleep(kill_after)
                    process.kill()
                output, errors = process.communicate(self.input, HANG_SECONDS)
            finally:
                process.kill()
        return Outcome(process.returncode, output, errors.decode(), read_folder())

    def loss(self, files: Folder, may_litter: bool) -> str | None:
        after = self.clean.files
        for name in self.before.keys() | after.keys() | files.keys():
            is_litter = may_litter and name.startswith(".gcz-")
            if not is_litter and files.get(name) not in (self.before.get(name), after.get(name)):
                return f"{name} is neither as it was nor as it should become"
        if self.before.keys() - files.keys() and not after.items() <= files.items():
            return "the source is gone, and there is no whole output"
        return None

    def false_report(self, outcome: Outcome, how: str) -> str | None:
        if outcome.status == 0:
            is_whole = self.clean.files.items() <= outcome.files.items()
            is_whole &= outcome.output == self.clean.output
            return None if is_whole else "success without the whole result"
        if how.endswith("kill"):
            return None if outcome.status == -signal.SIGKILL else "ended by itself"
        if how == "stutter" or outcome.status != 1:
            return "wrong exit status"
        if self.before.keys() - outcome.files.keys():
            return "an error, and yet the source is gone"
        if "corrupt" in outcome.errors or not outcome.errors.startswith("gcz: "):
            return "the message does not give the cause"
        return None

    def check(self, outcome: Outcome, kind: str, how: str, number: int) -> None:
        may_litter = how.endswith("kill") or kind == "unlink"
        fault = self.loss(outcome.files, may_litter) or self.false_report(outcome, how)
        if fault:
            sys.exit(
                f"{' '.join(self.command)}: {kind}:{how}, number {number}: {fault}\n"
                f"status {outcome.status}, files {sorted(outcome.files)}\n{outcome.errors}"
            )

    def spoil_call(self, kind: str, how: str, number: int) -> bool:
        """Returns whether the command made that many calls."""
        MARK.unlink(missing_ok=True)
        settings = {
            "LD_PRELOAD": f"{self.library} {os.environ.get('LD_PRELOAD', '')}",
            "SPOILED_KIND": kind,
            "SPOILED_HOW": how,
            "SPOILED_FIRST": str(number),
            "SPOILED_MARK": str(MARK),
        }
        self.check(self.run(settings), kind, how, number)
        return MARK.exists()

    def spoil_each_call(self, kind: str, how: str) -> None:
        if not self.spoil_call(kind, how, 1):
            sys.exit(f"{' '.join(self.command)}: no call of the kind {kind} was seen")
        for number in itertools.count(2):
            if how == "stutter" or not self.spoil_call(kind, how, number):
                return

    def kill_at_random(self, count: int) -> None:
        dice = random.Random(1)
        for number in range(count):
            self.check(self.run({}, dice.uniform(0, self.seconds)), "any", "sigkill", number)


def main(library: str, faults: str, *command: str) -> None:
    trials = Trials(library, list(command))
    for fault in faults.split():
        kind, how = fault.split(":")
        if how == "sigkill":
            trials.kill_at_random(int(kind))
        else:
            trials.spoil_each_call(kind, how)
    restore_folder(trials.clean.files)


if __name__ == "__main__":
    main(*sys.argv[1:])
