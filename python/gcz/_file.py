"""Reads and writes archives as files."""

import builtins
import contextlib
import io
import mmap
import os
import stat
import threading
from typing import IO, Any, Literal, overload

from . import _native
from ._arrays import memory_of
from ._context import PIECE_SIZE, Option, new_engine

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
File = Path | IO[bytes] | io.IOBase

GCZ_MAGIC = b"\x89GCZ"
START_SIZE = 64  # enough for any format's magic number
# A stream decodes ahead, so reading this far is quicker than starting it again.
NEAR = 32 << 20


class Reader(io.RawIOBase):
    """The content of an archive. With `fd`, the library itself reads the file, a regular one."""

    def __init__(self, engine: _native.Engine, file: Any, fd: int = -1) -> None:
        self._engine, self._file, self._fd = engine, file, fd
        self._is_seekable = hasattr(file, "seekable") and file.seekable()
        self._origin = file.tell() if self._is_seekable else 0
        self._has_block_headers = fd >= 0 and os.pread(fd, len(GCZ_MAGIC), 0) == GCZ_MAGIC
        self._position = 0
        self._size: int | None = None
        self._has_read = False
        self._running_in: int | None = None  # the process that has the stream's threads

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return bool(self._is_seekable)

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        # This stops the library's threads, which may still be reading the file.
        vars(self).pop("_engine", None)
        super().close()

    def _begin(self) -> None:
        if self._has_read:
            self._file.seek(self._origin)
        self._engine.begin(_native.DECOMPRESS, self._position, self._fd)
        self._input, self._taken = b"", 0
        self._flush = _native.FINISH if self._fd >= 0 else _native.CONTINUE
        self._status = _native.NEEDS_OUTPUT

    def _read_input(self) -> None:
        read = getattr(self._file, "read1", None) if not self._is_seekable else None
        self._input, self._taken = (read or self._file.read)(PIECE_SIZE), 0
        if self._input is None:
            raise BlockingIOError("gcz cannot read a file that does not block")
        if not _native.has_buffer(self._input):
            raise TypeError("the file is not open in binary mode")
        had_read, self._has_read = self._has_read, True
        self._status = _native.NEEDS_OUTPUT
        if not self._input and not had_read:
            # As in the gzip module, an empty file has no content.
            self._status, self._size = _native.OK, 0
        elif not self._input:
            self._flush = _native.FINISH
        elif not self._is_seekable:
            # A pipe may stall, so give out all that has arrived before reading it again.
            self._flush = _native.FLUSH

    def readinto(self, buffer: Any) -> int:
        if self._position == self._size:
            return 0
        # After an exception or a fork the stream is lost, and the next read starts another.
        running_in, self._running_in = self._running_in, None
        if running_in != os.getpid():
            self._begin()
        written = 0
        while not written and self._status != _native.OK:
            if self._status == _native.NEEDS_INPUT:
                self._read_input()
                continue
            self._status, taken, written = self._engine.stream(
                self._flush, self._input, buffer, self._taken
            )
            self._taken += taken
        self._position += written
        self._running_in = os.getpid()
        return written

    def readall(self) -> bytes:
        content = io.BytesIO()
        piece = memoryview(bytearray(PIECE_SIZE))
        while size := self.readinto(piece):
            content.write(piece[:size])
        return content.getvalue()

    def _skip_to(self, target: float) -> None:
        piece = memoryview(bytearray(PIECE_SIZE))
        while self._position < target:
            if not self.readinto(piece[: int(min(PIECE_SIZE, target - self._position))]):
                break

    def _jump_to(self, target: int) -> None:
        self._position, self._running_in = target, None

    def _content_size(self) -> int:
        if self._size is None and self._has_block_headers:
            with mmap.mmap(self._fd, 0, access=mmap.ACCESS_READ) as archive:
                self._size = _native.Engine().content_size(archive)
        if self._size is None:
            self._jump_to(0)
            self._skip_to(float("inf"))
            self._size = self._position
        return self._size

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_CUR:
            offset += self._position
        elif whence == os.SEEK_END:
            offset += self._content_size()
        elif whence != os.SEEK_SET:
            raise ValueError(f"invalid whence: {whence}")
        if offset < self._position:
            self._jump_to(max(offset, 0))
        elif self._has_block_headers and offset - self._position > NEAR:
            # Reading the byte before the target shows whether the content is that long.
            self._jump_to(offset - 1)
            if not self.read(1):
                self._jump_to(self._content_size())
        else:
            self._skip_to(offset)
        return self._position


def check_output(path: Path, appends: bool, options: dict[str, Option]) -> None:
    """Refuses to write where that would destroy the reference, or make an archive unreadable."""
    if not os.path.isfile(path):
        return
    name, reference = os.fsdecode(path), options.get("patch_from")
    if isinstance(reference, (str, bytes, os.PathLike)) and os.path.samefile(path, reference):
        raise ValueError(f"{name!r} is also the reference; choose another output")
    if not appends or not os.path.getsize(path):
        return
    asked = options.get("format")
    wanted = os.fsdecode(asked) if isinstance(asked, (str, bytes)) else "gcz"
    if wanted == "snappy-raw":
        raise ValueError("snappy-raw holds only one input, so it cannot be appended")
    # A log may be open to others for writing alone, and then its format cannot be checked.
    with contextlib.suppress(PermissionError), builtins.open(path, "rb") as file:
        found = new_engine(None, {"format": asked}).format_of(file.read(START_SIZE))
        if found is None:
            raise ValueError(f"cannot append to {name!r}, which is not in the {wanted} format")
        if found != wanted:
            raise ValueError(f"cannot append {wanted} to {name!r}; give format={found!r}")


class GczFile(io.BufferedIOBase):
    """An archive that is open for reading or for writing, in binary mode. See gcz.open().

    It has no fileno(), because NumPy and PyTorch would bypass the compression with it.
    """

    _reader: io.BufferedReader | None = None
    _engine: _native.Engine | None = None  # set while the file can be written
    _own_file: IO[bytes] | None = None

    def __init__(
        self, filename: File, mode: str = "rb", compresslevel: int | None = None, **options: Option
    ) -> None:
        self._lock = threading.RLock()  # for writing; the reader has its own
        if mode not in ("r", "w", "a", "x", "rb", "wb", "ab", "xb"):
            raise ValueError(f"invalid mode: {mode!r}")
        self.mode = mode[0] + "b"
        # Wrong options are refused before a file is created or emptied.
        engine = new_engine(compresslevel, options)
        engine.begin(_native.DECOMPRESS if self.mode == "rb" else _native.COMPRESS)
        if self.mode != "rb" and (options.get("patch_from") or options.get("long")):
            # A flush waits until the stream has read the reference and has memory for the window.
            engine.stream(_native.FLUSH, b"", bytearray())

        self._file: Any = filename
        if isinstance(filename, (str, bytes, os.PathLike)):
            if self.mode in ("wb", "ab"):
                check_output(filename, self.mode == "ab", options)
            self._file = self._own_file = builtins.open(filename, self.mode)  # noqa: SIM115
        elif not hasattr(filename, "read" if self.mode == "rb" else "write"):
            raise TypeError("filename must be a path or a binary file")
        self.name = getattr(self._file, "name", "")

        if self.mode == "rb":
            self._reader = io.BufferedReader(Reader(engine, self._file, self._own_fd()), 1 << 16)
        else:
            self._piece = memoryview(bytearray(PIECE_SIZE))
            self._position = 0
            self._engine = engine

    def _own_fd(self) -> int:
        """Returns the descriptor if the library can read the file in parallel, or else -1."""
        if self._own_file is None:
            return -1
        facts = os.fstat(self._own_file.fileno())
        return self._own_file.fileno() if stat.S_ISREG(facts.st_mode) and facts.st_size else -1

    def _require_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def readable(self) -> bool:
        self._require_open()
        return self.mode == "rb"

    def writable(self) -> bool:
        return not self.readable()

    def seekable(self) -> bool:
        return self.writable() or self._reading().seekable()

    def _reading(self) -> io.BufferedReader:
        if self._reader is None:
            self._require_open()
            raise io.UnsupportedOperation("the file is not open for reading")
        return self._reader

    def read(self, size: int | None = -1) -> bytes:
        return self._reading().read(size)

    def read1(self, size: int = -1) -> bytes:
        return self._reading().read1(size)

    def readinto(self, buffer: Any) -> int:
        return self._reading().readinto(buffer)

    def readline(self, size: int | None = -1) -> bytes:
        return self._reading().readline(size)

    def peek(self, size: int = 0) -> bytes:
        return self._reading().peek(size)

    def rewind(self) -> None:
        self._reading().seek(0)

    def tell(self) -> int:
        return self._position if self.writable() else self._reading().tell()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if self.readable():
            return self._reading().seek(offset, whence)
        gap = offset - (self._position if whence == os.SEEK_SET else 0)
        if gap < 0 or whence not in (os.SEEK_SET, os.SEEK_CUR):
            raise io.UnsupportedOperation("a file that is being written can only seek forward")
        while gap:
            gap -= self.write(bytes(min(gap, PIECE_SIZE)))
        return self._position

    def _compress(self, source: object, flush: int) -> None:
        if self._engine is None:
            if self.readable():
                raise io.UnsupportedOperation("the file is not open for writing")
            raise OSError("an earlier write failed, so the archive cannot be completed")
        # After an exception some bytes are missing, and the archive must not get a valid end.
        engine, self._engine = self._engine, None
        status, start = _native.NEEDS_OUTPUT, 0
        while status == _native.NEEDS_OUTPUT:
            status, taken, written = engine.stream(flush, source, self._piece, start)
            start += taken
            rest = bytes(self._piece[:written])
            while rest:
                # A raw file may take only a part, and a homemade one may return nothing.
                count = self._file.write(rest)
                if count is None and isinstance(self._file, io.RawIOBase):
                    raise BlockingIOError("gcz cannot write a file that does not block")
                rest = rest[count:] if count is not None else b""
        self._engine = engine

    def write(self, data: Any) -> int:
        source = memory_of(data)
        size = _native.size_on_host(source)  # refuses a wrong argument while the stream is intact
        with self._lock:
            self._compress(source, _native.CONTINUE)
            self._position += size
        return size

    def flush(self) -> None:
        """Writes all the data so far as complete blocks, which costs some ratio."""
        with self._lock:
            self._require_open()
            if self._engine is not None:
                self._compress(b"", _native.FLUSH)
                self._file.flush()

    def close(self) -> None:
        """Ends the archive. A file object that was given stays open."""
        with self._lock, contextlib.ExitStack() as finally_:
            finally_.callback(super().close)
            for file in (self._own_file, self._reader):
                if file is not None:
                    finally_.callback(file.close)
            if self._engine is not None:
                self._compress(b"", _native.FINISH)
                self._engine = None


@overload
def open(
    filename: File,
    mode: Literal["r", "w", "a", "x", "rb", "wb", "ab", "xb"] = "rb",
    compresslevel: int | None = None,
    encoding: None = None,
    errors: None = None,
    newline: None = None,
    **options: Option,
) -> GczFile: ...
@overload
def open(
    filename: File,
    mode: Literal["rt", "wt", "at", "xt"],
    compresslevel: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Option,
) -> io.TextIOWrapper: ...
def open(
    filename: File,
    mode: str = "rb",
    compresslevel: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Option,
) -> GczFile | io.TextIOWrapper:
    """Opens an archive, given its path or a binary file, as gzip.open() does."""
    if mode in ("rt", "wt", "at", "xt"):
        # A wrong encoding or newline must not cost the content of an existing file.
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)
        binary: Any = GczFile(filename, mode[0], compresslevel, **options)
        return io.TextIOWrapper(binary, encoding, errors, newline)
    if (encoding, errors, newline) != (None, None, None):
        raise ValueError("encoding, errors and newline are only for text mode")
    return GczFile(filename, mode, compresslevel, **options)
