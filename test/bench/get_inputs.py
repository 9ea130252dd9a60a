#!/usr/bin/env python3
"""Makes benchmark inputs from Debian's packages, which it downloads but does not install.

Each file stays under its own licence. CREDITS, in the same folder, says whose it is.
"""

import argparse
import gzip
import hashlib
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20


@dataclass(frozen=True)
class Input:
    path: str  # in the output folder
    package: str
    extract: Callable[[Path], bytes]  # gets the package's /usr
    size: int  # the file is cut to this
    sha256: str  # the first digits, for the file that docs/benchmarks.md measures
    credit: str


def api(usr: Path) -> bytes:
    data = usr / "lib/python3/dist-packages/botocore/data"
    return (data / "ec2/2016-11-15/service-2.json").read_bytes()


def genome(usr: Path) -> bytes:
    with gzip.open(usr / "share/doc/gasic/examples/reads/SRR059298_subset.fastq.gz") as reads:
        return reads.read(3 * MIB)


def markup(usr: Path) -> bytes:
    locales = usr / "share/unicode/cldr/common/main"
    names = ("en", "de", "fr", "ja", "ru", "ar", "es", "zh", "hi")
    return b"".join((locales / f"{name}.xml").read_bytes() for name in names)


def science(usr: Path) -> bytes:
    """Starts at slice 50, because the first slices are mostly empty."""
    header_size, slice_size = 352, 168 * 206 * 4
    with gzip.open(usr / "share/mricron/templates/inia19-t1-brain.nii.gz") as volume:
        volume.seek(header_size + 50 * slice_size)
        return volume.read(2 * MIB)


def audio(usr: Path) -> bytes:
    wav_header_size = 44
    return (usr / "share/asterisk/moh/macroform-cold_day.wav").read_bytes()[wav_header_size:]


def netcdf_floats(file: Path, offset: int, count: int) -> tuple[float, ...]:
    """Classic NetCDF stores each variable as one big-endian array."""
    return struct.unpack_from(f">{count}f", file.read_bytes(), offset)


def elevation(usr: Path) -> bytes:
    """The rows from 30 degrees north. The heights are whole metres."""
    heights = netcdf_floats(usr / "share/ferret-vis/data/etopo5.cdf", 24_935_752, MIB)
    return struct.pack(f"<{len(heights)}h", *map(int, heights))


def field(usr: Path) -> bytes:
    """The variable TEMP."""
    values = netcdf_floats(usr / "share/ferret-vis/data/levitus_climatology.cdf", 5712, MIB // 2)
    return struct.pack(f"<{len(values)}f", *values)


def weights(usr: Path) -> bytes:
    header_size, checksum_size = 72, 4
    model = usr / "share/pocketsphinx/model/en-us/en-us"
    files = (model / "means", model / "variances")
    return b"".join(file.read_bytes()[header_size:-checksum_size] for file in files)


INPUTS = [
    Input(
        "bytes/api.json",
        "python3-botocore",
        api,
        2_752_512,
        "e3c2935ddfd3ccbb",
        "The EC2 API description. Amazon.com, Inc.; Apache-2.0",
    ),
    Input(
        "bytes/genome.fastq",
        "gasic-examples",
        genome,
        3_145_728,
        "3a6c2019f5bb74ef",
        "The public sequencing run SRR059298. Packaged by Martin S. Lindner; BSD-like licence",
    ),
    Input(
        "bytes/markup.xml",
        "unicode-cldr-core",
        markup,
        3_145_728,
        "2e743a6537b77815",
        "Locales of CLDR. Unicode, Inc.; Unicode-DFS-2016",
    ),
    Input(
        "bytes/science.raw",
        "mricron-data",
        science,
        2_097_152,
        "b05e3ea50b291698",
        "MRI slices of the INIA19 atlas. Rohlfing et al., 2012; BSD-3-Clause",
    ),
    Input(
        "numbers/audio.i16",
        "asterisk-moh-opsound-wav",
        audio,
        2_097_152,
        "c5bbb97009d834eb",
        "The music Cold Day. Paul Shuler (Macroform); CC BY-SA 3.0",
    ),
    Input(
        "numbers/elevation.i16",
        "ferret-datasets",
        elevation,
        2_097_152,
        "7587022fb9c47938",
        "The ETOPO5 relief. NOAA; public domain",
    ),
    Input(
        "numbers/field.f32",
        "ferret-datasets",
        field,
        2_097_152,
        "cfc4b2130dc4a6b9",
        "Ocean temperatures of the Levitus climatology. NOAA; public domain",
    ),
    Input(
        "numbers/weights.f32",
        "pocketsphinx-en-us",
        weights,
        1_638_400,
        "c34e0fb9df99292d",
        "An acoustic model of PocketSphinx. Carnegie Mellon University; BSD-2-Clause",
    ),
]


def unpack(package: str, work: Path) -> Path:
    """Returns the package's /usr, and downloads it only once."""
    folder = work / package
    if not folder.exists():
        folder.mkdir()
        subprocess.run(["apt-get", "-qq", "download", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "--extract", *folder.glob("*.deb"), folder], check=True)
    return folder / "usr"


def make(item: Input, folder: Path, work: Path) -> None:
    content = item.extract(unpack(item.package, work))[: item.size]
    target = folder / item.path
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)
    is_same = hashlib.sha256(content).hexdigest().startswith(item.sha256)
    print(target if is_same else f"{target}: not the published bytes, which are Debian 12's")


def main() -> None:
    by_name = {Path(item.path).name: item for item in INPUTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets the folders bytes and numbers")
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(by_name)}")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in by_name]:
        parser.error(f"{unknown[0]} is not one of {', '.join(by_name)}")

    credits = [f"{item.path}, from Debian's {item.package}: {item.credit}.\n" for item in INPUTS]
    try:
        arguments.folder.mkdir(parents=True, exist_ok=True)
        (arguments.folder / "CREDITS").write_text("".join(credits))
        with tempfile.TemporaryDirectory() as work:
            for name in arguments.names or by_name:
                make(by_name[name], arguments.folder, Path(work))
    except (OSError, struct.error, subprocess.CalledProcessError) as error:
        sys.exit(f"get_inputs: {error}")


if __name__ == "__main__":
    main()
