"""The build backend that pip calls. make does the building, so pip needs to download nothing.

As a program, it packs the wheel for make: build_backend.py WHEEL_FOLDER MODULE COMMAND
"""

import base64
import hashlib
import io
import re
import shlex
import stat
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
VERSION = re.findall(r'#define GCZ_VERSION "(.*)"', Path("lib/gcz.h").read_text())[0]
NAME = f"{PROJECT['name']}-{VERSION}"
# The version is that of Py_LIMITED_API in native.c.
TAG = "cp311-abi3-" + sysconfig.get_platform().replace("-", "_")
WHEEL_NAME = f"{NAME}-{TAG}.whl"


def metadata() -> bytes:
    headers = {
        "Metadata-Version": "2.4",
        "Name": PROJECT["name"],
        "Version": VERSION,
        "Summary": PROJECT["description"],
        "License-Expression": PROJECT["license"],
        "License-File": PROJECT["license-files"][0],
        "Requires-Python": PROJECT["requires-python"],
        "Description-Content-Type": "text/markdown",
    }
    lines = "".join(f"{name}: {value}\n" for name, value in headers.items())
    return f"{lines}\n".encode() + Path(PROJECT["readme"]).read_bytes()


def entry_points() -> bytes:
    lines = []
    for group, entries in PROJECT["entry-points"].items():
        lines += [f"[{group}]\n", *(f"{name} = {value}\n" for name, value in entries.items())]
    return "".join(lines).encode()


def stripped(program: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["strip", "-o", f"{folder}/copy", program], check=True)
        return Path(folder, "copy").read_bytes()


def record_line(path: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{path},sha256={digest},{len(content)}\n"


def pack_wheel(folder: str, module: str, command: str) -> None:
    sources = sorted(filter(Path.is_file, Path("python/gcz").iterdir()))
    info = f"{NAME}.dist-info"
    programs = {
        "gcz/_native.abi3.so": stripped(module),
        f"{NAME}.data/scripts/gcz": stripped(command),
    }
    files = {
        **{f"gcz/{file.name}": file.read_bytes() for file in sources},
        **programs,
        f"{info}/licenses/LICENSE": Path("LICENSE").read_bytes(),
        f"{info}/entry_points.txt": entry_points(),
        f"{info}/METADATA": metadata(),
        f"{info}/WHEEL": (
            f"Wheel-Version: 1.0\nGenerator: gcz\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()
        ),
    }
    record = "".join(record_line(*file) for file in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    Path(folder).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(Path(folder, WHEEL_NAME), "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (stat.S_IFREG | (0o755 if path in programs else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    # A folder of its own leaves the user's build as it is.
    folder = Path("build/pip")
    python = f"PYTHON={shlex.quote(sys.executable).replace('$', '$$')}"
    subprocess.run(["make", "wheel", f"BUILD={folder}", python], check=True)
    Path(wheel_directory, WHEEL_NAME).write_bytes((folder / "wheel" / WHEEL_NAME).read_bytes())
    return WHEEL_NAME


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Packs the last commit, as `make dist` does."""
    tree = subprocess.check_output(["git", "archive", f"--prefix={NAME}/", "HEAD"])
    with (
        tarfile.open(fileobj=io.BytesIO(tree)) as source,
        tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as sdist,
    ):
        for member in source:
            sdist.addfile(member, source.extractfile(member) if member.isfile() else None)
        entry = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        entry.size = len(metadata())
        sdist.addfile(entry, io.BytesIO(metadata()))
    return f"{NAME}.tar.gz"


if __name__ == "__main__":
    pack_wheel(*sys.argv[1:])
