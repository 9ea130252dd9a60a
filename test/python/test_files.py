"""open() and GczFile. Where the gzip module has the same feature, it says what is right."""

import errno
import gzip
import io
import os
import random
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gcz
import pytest


@pytest.mark.parametrize("path", ["a.gcz", b"a.gcz", Path("a.gcz")])
def test_write_append_and_read(path, text):
    with gcz.open(path, "x", block_size="64K") as file:
        assert file.write(text) == file.tell() == len(text)
    with gcz.open(path, "ab") as file:
        file.writelines([b"one", bytearray(b"two")])
    with pytest.raises(FileExistsError):
        gcz.open(path, "xb")
    with gcz.open(path) as file:
        assert file.read() == text + b"onetwo"
    assert file.closed


def test_text_mode():
    with gcz.open("a.gcz", "wt", encoding="utf-16", newline="\r\n") as file:
        print("größer\nkleiner", file=file)
    assert gcz.decompress(Path("a.gcz").read_bytes()).decode("utf-16") == "größer\r\nkleiner\r\n"
    with gcz.open("a.gcz", "rt", encoding="utf-16") as file:
        assert list(file) == ["größer\n", "kleiner\n"]


def test_a_file_object_is_used_from_its_position_and_stays_open(text):
    outer = io.BytesIO()
    outer.write(b"head")
    with gcz.open(outer, "wb") as file:
        file.write(text)
    outer.seek(4)
    with gcz.open(outer) as file:
        assert file.read() == text
        assert file.seek(7) == 7 and file.read(9) == text[7:16]
    assert not outer.closed


def test_empty_files_have_no_content():
    Path("zero").touch()
    gcz.open("empty.gcz", "wb").close()
    assert Path("empty.gcz").stat().st_size > 0
    for name in ("zero", "empty.gcz"):
        with gcz.open(name) as file:
            assert (file.read(), file.seek(0, os.SEEK_END), file.read()) == (b"", 0, b"")


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {"block_size": "64K"},
        {"block_size": "64K", "long": True},
        {"format": "zstd"},
        {"format": "zstd", "seekable": True, "block_size": "64K"},
        {"format": "gzip"},
        {"format": "gzip", "seekable": False},
    ],
)
def test_reads_and_seeks_agree_with_gzip(options, by_name, text, monkeypatch):
    monkeypatch.setattr(gcz._file, "NEAR", len(text) // 4)
    packed = gcz.compress(text, **options)
    Path("archive").write_bytes(packed)
    numbers = random.Random(1)
    ours = gcz.open("archive" if by_name else io.BytesIO(packed))
    with ours, gzip.open(io.BytesIO(gzip.compress(text, 1))) as model:
        for _ in range(100):
            size = numbers.randrange(len(text) + 50000)
            name, *arguments = numbers.choice(
                [
                    ("read", size // 9),
                    ("read",),
                    ("readline",),
                    ("rewind",),
                    ("seek", size),
                    ("seek", size - len(text) // 2, os.SEEK_CUR),
                    ("seek", -size, os.SEEK_END),
                ]
            )
            assert getattr(ours, name)(*arguments) == getattr(model, name)(*arguments)
            assert ours.tell() == model.tell()


def test_a_far_seek_decodes_nothing_on_the_way(text):
    packed = bytearray(gcz.compress(text + bytes(40 << 20) + b"the end", 1))
    packed[200] ^= 1
    Path("a.gcz").write_bytes(packed)
    with gcz.open("a.gcz") as file:
        assert file.seek(-7, os.SEEK_END) == len(text) + (40 << 20)
        assert file.read() == b"the end"
        file.seek(0)
        with pytest.raises(gcz.BadGczFile, match="block"):
            file.read()


def test_a_writer_seeks_only_forward():
    with gcz.open("a.gcz", "wb") as file:
        assert (file.seek(2), file.write(b"x"), file.seek(1, os.SEEK_CUR)) == (2, 1, 4)
        with pytest.raises(OSError, match="forward"):
            file.seek(3)
    assert gcz.decompress(Path("a.gcz").read_bytes()) == b"\0\0x\0"


def test_flushed_lines_come_through_a_pipe_that_stays_open():
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as source, open(write_end, "wb") as sink:
        watchdog = threading.Timer(60, sink.close)  # keeps a failure from hanging
        watchdog.start()
        with gcz.open(sink, "wb") as writer, gcz.open(source) as reader:
            assert not reader.seekable()
            for line in (b"one\n", b"two\n"):
                writer.write(line)
                writer.flush()
                assert reader.readline() == line
            watchdog.cancel()


@pytest.mark.parametrize("opened", [Path, lambda name: io.BytesIO(Path(name).read_bytes())])
def test_a_cut_archive_never_looks_complete(opened, text):
    Path("a.gcz").write_bytes(gcz.compress(text, block_size="64K")[:-100])
    with gcz.open(opened("a.gcz")) as file:
        assert file.read(100) == text[:100]
        for _ in range(2):
            with pytest.raises(EOFError):
                file.read()


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize("format", ["gcz", "zstd", "gzip"])
@pytest.mark.parametrize("tail", [b"", b"stray bytes"])
def test_all_that_precedes_a_failure_is_read(by_name, format, tail):
    lines = [b"line %d\n" % i for i in range(100)]
    log = io.BytesIO()
    with gcz.open(log, "wb", format=format, seekable=format == "gcz") as writer:
        writer.writelines(lines)
        writer.flush()
        unfinished = log.getvalue()
    packed = log.getvalue() + tail if tail else unfinished
    Path("log").write_bytes(packed)
    with gcz.open("log" if by_name else io.BytesIO(packed)) as file:
        assert [file.readline() for _ in lines] == lines
        for _ in range(2):
            with pytest.raises(gcz.BadGczFile, match="garbage" if tail else "truncated"):
                file.readline()


def test_a_checksum_that_fails_at_once_hides_the_bytes():
    packed = bytearray(gzip.compress(b"one\ntwo\n", 0))
    packed[packed.index(b"one")] ^= 1
    Path("a.gz").write_bytes(packed)
    with gcz.open("a.gz") as file, pytest.raises(gcz.BadGczFile, match="checksum"):
        file.read(8)


class SmallDisk(io.RawIOBase):
    """Takes 1,000 bytes at a time, and fails once when it has `room`."""

    def __init__(self, room):
        self.room, self.content = room, b""

    def write(self, data):
        if len(self.content) >= self.room:
            self.room = float("inf")
            raise OSError(errno.ENOSPC, "full")
        self.content += data[:1000]
        return len(data[:1000])


def test_short_writes_are_completed(text):
    disk = SmallDisk(len(text))
    with gcz.open(disk, "wb") as file:
        file.write(text)
    assert gcz.decompress(disk.content) == text


def test_after_a_failed_write_the_archive_gets_no_end(text):
    disk = SmallDisk(2000)
    with gcz.open(disk, "wb") as file:
        with pytest.raises(OSError, match="full"):
            file.write(text)
            file.flush()
        with pytest.raises(OSError, match="earlier write"):
            file.write(b"more")
    with pytest.raises(EOFError):
        gcz.decompress(disk.content)


def test_a_full_disk_is_reported_by_close():
    file = gcz.open("/dev/full", "wb")
    file.write(b"x")
    with pytest.raises(OSError, match="No space"):
        file.close()
    assert file.closed


@pytest.mark.parametrize(
    "arguments",
    [
        {"mode": "wb", "compresslevel": 99},
        {"mode": "wb", "format": "gzip", "codec": "fl"},
        {"mode": "wb", "encoding": "utf-8"},
        {"mode": "wt", "encoding": "klingon"},
        {"mode": "w+"},
        {"mode": "wbt"},
    ],
)
def test_wrong_arguments_leave_the_file_as_it_was(arguments):
    Path("a.gcz").write_bytes(b"old")
    with pytest.raises((ValueError, LookupError)):
        gcz.open("a.gcz", **arguments)
    assert Path("a.gcz").read_bytes() == b"old"


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"patch_from": "missing"}, OSError, "No such file"),
        ({"patch_from": "."}, OSError, "directory"),
        ({"patch_from": "link"}, ValueError, "also the reference"),
        ({"long": "1G", "memory": "100M"}, MemoryError, "window"),
    ],
)
def test_a_bad_reference_or_window_leaves_the_file_as_it_was(options, error, words):
    Path("a.gcz").write_bytes(b"old")
    os.symlink("a.gcz", "link")
    with pytest.raises(error, match=words):
        gcz.open("a.gcz", "wb", **options)
    assert Path("a.gcz").read_bytes() == b"old"


@pytest.mark.parametrize(
    "options", [{"patch_from": "old"}, {"long": "1M"}, {"long": "1M", "format": "zstd"}]
)
@pytest.mark.parametrize("size", [0, 100_000])
def test_far_repeats_give_a_file_the_bytes_of_compress(options, size, text):
    Path("old").write_bytes(text[5000:])
    with gcz.open("new", "wb", **options) as file:
        file.write(text[:size])
    assert Path("new").read_bytes() == gcz.compress(text[:size], **options)


JOINABLE = ["gcz", "zstd", "gzip", "sz", "snappy-java", "snappy-hadoop"]


@pytest.mark.parametrize("first", JOINABLE)
def test_only_the_same_format_is_appended(first, text):
    with gcz.open("log", "ab", format=first) as file:
        file.write(text)
    for second in [None, *JOINABLE, "snappy-raw"]:
        if (second or "gcz") != first:
            with pytest.raises(ValueError, match="append"):
                gcz.open("log", "ab", format=second)
    with gcz.open("log", "at", format=first) as file:
        file.write("more")
    assert gcz.decompress(Path("log").read_bytes(), format=first) == text + b"more"


def test_wrong_calls_do_no_harm():
    with pytest.raises(TypeError, match="path"):
        gcz.open(3)
    with pytest.raises(TypeError, match="binary"):
        gcz.open(io.StringIO("text")).read()
    with gcz.open("a.gcz", "wb") as writer:
        with pytest.raises(TypeError):
            writer.write("text")
        with pytest.raises(BufferError):
            writer.write(memoryview(b"abcd")[::2])
        with pytest.raises(io.UnsupportedOperation):
            writer.read()
        writer.write(b"kept")
    with gcz.open("a.gcz") as reader:
        with pytest.raises(io.UnsupportedOperation):
            reader.write(b"x")
        assert reader.peek(1)[:1] == b"k" and reader.read1() == b"kept"
    for call in (reader.read, reader.tell, writer.flush, lambda: writer.write(b"x")):
        with pytest.raises(ValueError, match="closed"):
            call()
    writer.close()


def test_threads_can_share_a_writer(text):
    with gcz.open("a.gcz", "wb", block_size="64K") as file, ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(file.write, [text] * 9)) == file.tell() == 9 * len(text)
    assert gcz.decompress(Path("a.gcz").read_bytes()) == text * 9


def test_a_child_goes_on_reading_after_fork(text):
    Path("a.gcz").write_bytes(gcz.compress(text, block_size="64K"))
    with gcz.open("a.gcz") as file:
        assert file.read(9) == text[:9]
        with warnings.catch_warnings(action="ignore"):  # Python warns of fork() beside threads
            child = os.fork()
        if child == 0:
            try:
                os._exit(file.read() != text[9:])
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
        assert file.read() == text[9:]
