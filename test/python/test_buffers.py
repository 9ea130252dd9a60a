"""compress(), decompress() and Context, on memory of the host."""

import array
import gzip
import importlib.metadata
import mmap
import os
import random
import signal
import subprocess
import sys
import threading
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gcz
import pytest

FORMATS = ["gcz", "zstd", "gzip", "sz", "snappy-java", "snappy-raw", "snappy-hadoop"]
SITE = Path(gcz.__file__).parents[1]


def command(*arguments, input=b""):
    """Runs the gcz that came in the wheel."""
    return subprocess.check_output([SITE / "bin/gcz", *arguments], input=input)


def python(script):
    return subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)


def test_the_wheel_has_the_command_the_types_and_one_version():
    assert command("-V").split()[1].decode() == gcz.__version__
    assert importlib.metadata.version("gcz") == gcz.__version__
    assert (SITE / "gcz/py.typed").exists() and (SITE / "gcz/_native.pyi").exists()


def test_it_imports_only_the_standard_library():
    loaded = python("import sys; old = {*sys.modules}; import gcz; print(*{*sys.modules} - old)")
    assert {name.split(".")[0] for name in loaded.split()} - sys.stdlib_module_names == {"gcz"}


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_exchanged_with_the_command(format, text):
    for plain in (b"", b"x", text):
        packed = gcz.compress(plain, format=format)
        assert command("-d", f"--format={format}", input=packed) == plain
        assert gcz.decompress(command(f"--format={format}", input=plain), format=format) == plain


def test_options_are_those_of_the_command(text):
    Path("text").write_bytes(text)
    assert gcz.compress(text) == command("-c", "text")
    assert gcz.compress(text, 1, mtime=0) == command("-1c", "text") != gcz.compress(text)
    assert gcz.compress(text, block_size="64K", verify=True) == command("-cB64K", "text")
    assert gcz.compress(text, format="zstd", seekable=True, level=3) == command(
        "-3c", "--format=zstd", "--seekable", "text"
    )
    assert gcz.compress(text, codec="fl", type="u16", columns=2, delta=False) == command(
        "-c", "--codec=fl", "--type=u16", "--columns=2", "--delta=off", "text"
    )


def test_far_repeats_and_patches():
    noise = random.Random(1).randbytes(200_000)
    packed = gcz.compress(noise * 3, long=True, block_size="64K")
    assert len(packed) < 1.1 * len(noise) and gcz.decompress(packed) == noise * 3

    old = Path("old")
    old.write_bytes(noise)
    patch = gcz.compress(b"new" + noise, patch_from=old)
    assert len(patch) < 1000 and gcz.decompress(patch, patch_from=old) == b"new" + noise
    assert gcz.decompress(patch, patch_from=b"old") == b"new" + noise
    with pytest.raises(gcz.BadGczFile, match="patch"):
        gcz.decompress(patch)
    with pytest.raises((OSError, ValueError), match="No such file"):
        gcz.decompress(patch, patch_from="missing")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"colour": "red"}, "colour"),
        ({"compresslevel": 20}, "level"),
        ({"compresslevel": 1.5}, "level"),
        ({"format": "rar"}, "rar"),
        ({"format": "gcz\0"}, "null"),
        ({"format": "gzip", "codec": "fl"}, "codec"),
        ({"threads": -1}, "threads"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        gcz.compress(b"x", **options)


def test_two_levels_are_refused():
    with pytest.raises(TypeError, match="both"):
        gcz.compress(b"x", 3, level=9)


def test_a_gpu_that_is_not_there_is_an_error(text):
    with pytest.raises(gcz.GpuError, match="GPU|CUDA|NVIDIA"):
        gcz.compress(text, device="gpu:60")


def test_joined_archives_and_other_writers_and_no_bytes(text):
    assert gcz.decompress(gcz.compress(b"ab") + gcz.compress(b"c")) == b"abc"
    assert gcz.decompress(gzip.compress(text * 9, 1)) == text * 9
    assert gcz.decompress(b"") == gzip.decompress(b"")


def test_any_buffer_is_taken(text):
    plain = text[:4096]
    with mmap.mmap(-1, len(plain)) as mapped:
        mapped.write(plain)
        for data in (bytearray(plain), memoryview(plain), array.array("d", plain), mapped):
            assert gcz.compress(data) == gcz.compress(plain)
    assert gcz.decompress(memoryview(b"." + gcz.compress(plain))[1:]) == plain


@pytest.mark.parametrize("data", ["text", 5, None, [1], (4096, 1, False, 0, None)])
def test_what_has_no_bytes_is_refused(data):
    for call in (gcz.compress, gcz.decompress):
        with pytest.raises(TypeError, match=type(data).__name__):
            call(data)


def test_neither_input_nor_output_is_copied():
    plain = random.Random(1).randbytes(4 << 20)
    for call, data in ((gcz.compress, plain), (gcz.decompress, gcz.compress(plain))):
        tracemalloc.start()
        result = call(memoryview(data))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert type(result) is bytes and peak < 1.5 * len(plain)


def test_out_is_filled_and_the_rest_is_left(text):
    out = bytearray(b"." * (len(text) + 99))
    assert gcz.decompress(gcz.compress(text), out=out) == len(text)
    assert out == text + b"." * 99


def test_a_wrong_out_is_refused(text):
    packed = gcz.compress(text)
    room = memoryview(bytearray(packed + bytes(2 * len(text))))
    with pytest.raises(gcz.TooLargeError):
        gcz.decompress(packed, out=bytearray(len(text) - 1))
    with pytest.raises(TypeError, match="read-only"):
        gcz.decompress(packed, out=bytes(len(text)))
    with pytest.raises(BufferError, match="contiguous"):
        gcz.decompress(packed, out=room[::2])
    with pytest.raises(ValueError, match="overlap"):
        gcz.decompress(room[: len(packed)], out=room)
    with pytest.raises(ValueError, match="max_size"):
        gcz.decompress(packed, out=room, max_size=1)
    with pytest.raises(gcz.BadGczFile, match="empty"):
        gcz.decompress(b"", out=room)


@pytest.mark.parametrize("compress", [gcz.compress, gzip.compress])
def test_max_size_is_exact_and_saves_the_memory(compress):
    size = 16 << 20
    packed = compress(bytes(size), 1)
    context = gcz.Context()
    tracemalloc.start()
    with pytest.raises(gcz.TooLargeError, match="1000"):
        context.decompress(packed, max_size=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size // 4
    with pytest.raises(gcz.TooLargeError):
        context.decompress(packed, max_size=size - 1)
    assert context.decompress(packed, max_size=size) == bytes(size)


@pytest.mark.parametrize("format", ["gcz", "zstd", "gzip"])
def test_damage_gives_an_error_or_the_original(format, text):
    plain = text[:2000]
    packed = gcz.compress(plain, format=format, seekable=format == "gcz")
    context = gcz.Context()
    for at in range(1, len(packed)):
        with pytest.raises(gcz.BadGczFile):
            context.decompress(packed[:at])
        altered = packed[:at] + bytes([packed[at] ^ 0x41]) + packed[at + 1 :]
        try:
            assert context.decompress(altered, max_size=1 << 20) == plain
        except (gcz.BadGczFile, gcz.TooLargeError) as error:
            assert str(error)
    assert context.decompress(packed) == plain


def test_the_exceptions_are_caught_as_those_of_gzip(text):
    with pytest.raises(EOFError):
        gcz.decompress(gcz.compress(text)[:-40])
    with pytest.raises(OSError, match="not a gcz archive"):
        gcz.decompress(text)


def test_bgzf_without_its_end_warns(text):
    with pytest.warns(RuntimeWarning, match="end-of-file"):
        assert gcz.decompress(gcz.compress(text, format="gzip")[:-28]) == text


def test_threads_work_side_by_side(text):
    def round_trip(number):
        return gcz.decompress(gcz.compress(text[number:], number, block_size="64K"))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(round_trip, range(1, 9))) == [text[n:] for n in range(1, 9)]


def test_the_functions_leave_no_thread_behind():
    script = """if True:
        import gcz, gzip, os
        for plain in (b"small", bytes(20 << 20)):
            assert gcz.decompress(gcz.compress(plain, 1)) == plain
            assert gcz.decompress(gzip.compress(plain, 1)) == plain
            print(len(os.listdir("/proc/self/task")))"""
    assert python(script) == "1\n1\n"


def test_another_thread_runs_during_a_call_and_ctrl_c_ends_it(text):
    # Uninterrupted, this call would take one core some minutes.
    slow_input = text * 1000
    context = gcz.Context(19, device="cpu", threads=1, block_size="64K")
    was_busy = []

    def is_busy():
        try:
            context._engine.bound(b"")  # keeps the GIL, so it never makes the context busy
        except RuntimeError as error:
            return "another call" in str(error)
        return False

    def signal_once_busy():
        while not is_busy():
            pass
        os.kill(os.getpid(), signal.SIGINT)

    def interrupt(*_):
        was_busy.append(is_busy())
        raise KeyboardInterrupt

    handler = signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=signal_once_busy, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        context.compress(slow_input)
    signal.signal(signal.SIGINT, handler)
    assert was_busy == [True]
    assert context.decompress(context.compress(b"still works")) == b"still works"


def test_a_context_works_after_fork(text):
    context = gcz.Context(block_size="64K", device="cpu")
    packed = context.compress(text * 8)
    with warnings.catch_warnings(action="ignore"):  # Python warns of fork() beside threads
        child = os.fork()
    if child == 0:
        try:
            os._exit(context.compress(text * 8) != packed)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert context.decompress(packed) == text * 8


def test_python_exits_normally_with_files_left_open():
    script = """if True:
        import gcz
        with gcz.open("zeros.gcz", "wb", block_size="64K") as file:
            file.seek(32 << 20)
        reader = gcz.open("zeros.gcz")
        writer = gcz.open("left.gcz", "wb")
        print(writer.write(reader.read(5)))"""
    assert python(script) == "5\n"
