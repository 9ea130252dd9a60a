"""What a run is to measure, and which peer stands against each codec."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Profile:
    has_levels: bool
    nvcomp: tuple[str, ...]  # codecs of the nvcomp program
    library: str
    option: str = "--codec"
    tools: tuple[str, ...] = ()  # the rivals as a process, if not zstd


BIT_PACKING = Profile(False, ("cascaded", "cascaded-delta", "bitcomp", "copy"), "libzstd")
GENERAL = Profile(True, ("zstd",), "libzstd")
PROFILES = {
    "snappy": Profile(False, ("snappy",), "libsnappy"),
    "fl": BIT_PACKING,
    "pafl": BIT_PACKING,
    "gzip": Profile(True, (), "zlib", "--format", ("pigz -6", "bgzip -6")),
    "sz": Profile(False, ("snappy",), "libsnappy", "--format"),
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
            f"{setting.profile.option}={setting.codec}",
            f"--device={device}",
            f"-T{self.threads}",
        ]
        return [str(self.gcz), *choices, *level, *self.gcz_options]
