"""What a run is to measure, and which peer stands against each codec."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from commands import write_repeated

FAST_LEVEL_MAX = 9
XZ, LIBDEFLATE = "xz -6", "libdeflate-gzip -12"  # the peers that only the slow levels meet


@dataclass(frozen=True)
class Profile:
    has_levels: bool
    nvcomp: tuple[str, ...]  # codecs of the nvcomp program
    library: str
    options: tuple[str, ...] = ()  # that choose it, if not --codec
    tools: tuple[str, ...] = ()  # the rivals as a process, if not zstd


BIT_PACKING = Profile(False, ("cascaded", "cascaded-delta", "bitcomp", "copy"), "libzstd")
GENERAL = Profile(True, ("zstd",), "libzstd")
PROFILES = {
    "snappy": Profile(False, ("snappy",), "libsnappy"),
    "fl": BIT_PACKING,
    "pafl": BIT_PACKING,
    "numeric": Profile(True, BIT_PACKING.nvcomp, "libzstd"),
    "gzip": Profile(True, (), "zlib", ("--format=gzip",), ("pigz -6", "bgzip -6", LIBDEFLATE)),
    "gzip-member": Profile(
        True, (), "zlib", ("--format=gzip", "--no-seekable"), ("pigz -6", LIBDEFLATE)
    ),
    "zstd": Profile(True, ("zstd",), "libzstd", ("--format=zstd",)),
    "sz": Profile(False, ("snappy",), "libsnappy", ("--format=sz",)),
}


@dataclass(frozen=True)
class Setting:
    """A codec or a format of gcz, at a level if it has any."""

    codec: str
    level: int | None

    @property
    def profile(self) -> Profile:
        return PROFILES.get(self.codec, GENERAL)

    @property
    def zstd_level(self) -> int:
        """Codecs without levels are built for speed, so they meet zstd's fastest."""
        return self.level or 1

    @property
    def is_slow(self) -> bool:
        return self.zstd_level > FAST_LEVEL_MAX

    def slow_rivals(self, device: str) -> list[str]:
        """What else a slow level is judged by."""
        fast = f"{Setting(self.codec, FAST_LEVEL_MAX).label}, {device}"
        peers = [] if self.profile.tools else ["zstd -17", "zstd -19", XZ]
        return [fast, *peers] if self.is_slow else []

    @property
    def label(self) -> str:
        return f"gcz {self.codec}" + (f" -{self.level}" if self.level else "")


def settings_for(codecs: list[str], levels: list[int]) -> list[Setting]:
    def levels_of(codec: str) -> list[int | None]:
        return [*levels] if PROFILES.get(codec, GENERAL).has_levels else [None]

    return [Setting(codec, level) for codec in codecs for level in levels_of(codec)]


@dataclass(frozen=True)
class Plan:
    gcz: Path
    gcz_options: list[str]
    peers: Path  # the folder of the programs libsnappy, libzstd and nvcomp
    files: list[Path]
    settings: list[Setting]
    zstd_levels: list[int]
    threads: int
    devices: list[str]
    tools: list[str]
    steps: list[str]
    repeats: int
    peer_repeats: int
    tmpfs: Path
    stream_gib: list[float]
    sizes_mib: list[float]
    large_files: int
    keywords: Path
    part_mib: float  # of a larger input, for what is slow

    @property
    def has_slow_levels(self) -> bool:
        return any(setting.is_slow for setting in self.settings)

    def first_part(self, file: Path, folder: Path) -> Path:
        """The file itself if it is small enough, or else a copy of its start in the folder."""
        size = int(self.part_mib * 2**20)
        if file.stat().st_size <= size:
            return file
        name = f"the first {self.part_mib:,g} MiB of {file.name}"
        return write_repeated([file], size, folder / name)

    @property
    def default_setting(self) -> Setting:
        return Setting("auto", 6)

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.tmpfs, prefix="gcz-bench-") as folder:
            yield Path(folder)

    def gcz_command(self, setting: Setting, device: str) -> list[str]:
        level = [f"-{setting.level}"] if setting.level else []
        choices = [
            *(setting.profile.options or [f"--codec={setting.codec}"]),
            f"--device={device}",
            f"-T{self.threads}",
        ]
        return [str(self.gcz), *choices, *level, *self.gcz_options]
