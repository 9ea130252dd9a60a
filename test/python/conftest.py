"""Sample data for the tests of the Python package, and their results as TAP for test/run."""

import os
import random
from pathlib import Path

import pytest

results = {}


def pytest_runtest_logreport(report):
    name = report.nodeid.rpartition("/")[2].replace("#", "")
    if report.failed:
        results[name] = ("not ok", "")
    elif report.skipped:
        results[name] = ("ok", " # SKIP " + report.longrepr[2].removeprefix("Skipped: "))
    else:
        results.setdefault(name, ("ok", ""))


def pytest_sessionfinish():
    lines = [f"1..{len(results)}\n"]
    for number, (name, (verdict, note)) in enumerate(results.items(), 1):
        lines.append(f"{verdict} {number} - {name}{note}\n")
    Path(os.environ.get("TAP_FILE", os.devnull)).write_text("".join(lines))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def text():
    """Five blocks of the smallest size. No two lines are the same."""
    numbers = random.Random(1)
    line = b"request %09d took %04d ms from the cache, with status 200\n"
    return b"".join(line % (i, numbers.randrange(9999)) for i in range(5000))


@pytest.fixture
def numpy():
    return pytest.importorskip("numpy", reason="NumPy is not installed")


@pytest.fixture
def zarr():
    return pytest.importorskip("zarr", reason="Zarr is not installed")


@pytest.fixture(scope="session")
def gpu():
    import gcz

    try:
        gcz.compress(b"", device="gpu")
    except gcz.GpuError as error:
        pytest.skip(f"no GPU: {error}")


@pytest.fixture
def torch(gpu):
    module = pytest.importorskip("torch", reason="PyTorch is not installed")
    if not module.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    module.manual_seed(1)
    return module


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy", reason="CuPy is not installed")
