"""Compresses and restores whole buffers and arrays."""

import contextlib
import io
import os
from typing import Any, overload

from . import _native
from ._arrays import memory_of
from ._errors import BadGczFile, TooLargeError

Option = bool | int | str | bytes | os.PathLike[str] | os.PathLike[bytes] | None

# What passes between Python and a stream in one call.
PIECE_SIZE = 1 << 20
# Up to this size, setting up a context or a stream takes much of the time of a call.
SMALL_SIZE = 256 << 10


def new_engine(compresslevel: int | None, options: dict[str, Option]) -> _native.Engine:
    if compresslevel is not None and options.get("level") is not None:
        raise TypeError("give compresslevel or level, but not both")
    engine = _native.Engine()
    for name, value in [("level", compresslevel), *options.items()]:
        if isinstance(value, bool):
            value = ("off", "on")[value] if name == "delta" else ("no", "yes")[value]
        if value is not None:
            text = value if isinstance(value, (bytes, os.PathLike)) else str(value)
            engine.set(name.replace("_", "-"), os.fsencode(text))
    return engine


class Context:
    """Holds options, and keeps its buffers and threads between calls. It serves one call at a time.

    The options are the command's long options, as in `format="zstd"` or `block_size="1M"`.
    """

    def __init__(self, compresslevel: int | None = None, **options: Option) -> None:
        self._engine = new_engine(compresslevel, options)

    def compress(self, data: Any) -> bytes:
        """As gcz.compress()."""
        source = memory_of(data)
        return self._run_into_bytes(_native.COMPRESS, source, self._engine.bound(source))

    @overload
    def decompress(self, data: Any, *, out: None = None, max_size: int | None = None) -> bytes: ...  # type: ignore[misc]
    @overload
    def decompress(self, data: Any, *, out: Any, max_size: int | None = None) -> int: ...
    def decompress(self, data: Any, *, out: Any = None, max_size: int | None = None) -> bytes | int:
        """As gcz.decompress()."""
        source = memory_of(data)
        is_empty = not _native.size_on_host(source)
        if out is not None:
            if max_size is not None:
                raise ValueError("max_size does not go with out, whose size is the limit")
            return self._engine.run(_native.DECOMPRESS, source, memory_of(out, to_write=True))

        if max_size is not None and max_size < 0:
            raise ValueError("max_size is negative")
        if is_empty:
            return b""  # as the gzip module does
        size = self._engine.content_size(source)
        if size is None:
            return self._decompress_unknown_size(source, max_size)
        if max_size is not None and size > max_size:
            raise TooLargeError(f"the content is {size} bytes, and max_size is {max_size}")
        try:
            return self._run_into_bytes(_native.DECOMPRESS, source, size)
        except TooLargeError:
            raise BadGczFile("the content is larger than its headers state") from None

    def _run_into_bytes(self, action: int, source: object, capacity: int) -> bytes:
        # A BytesIO that holds the only reference to its bytes fills and shortens them in place.
        output = io.BytesIO(_native.allocate(capacity))
        output.truncate(self._engine.run(action, source, output.getbuffer()))
        return output.getvalue()

    def _decompress_unknown_size(self, source: object, max_size: int | None) -> bytes:
        with contextlib.suppress(TooLargeError):
            room = SMALL_SIZE if max_size is None else min(SMALL_SIZE, max_size)
            return self._run_into_bytes(_native.DECOMPRESS, source, room)

        output = io.BytesIO()
        piece = memoryview(bytearray(PIECE_SIZE))
        self._engine.begin(_native.DECOMPRESS)
        status, start = _native.NEEDS_OUTPUT, 0
        while status != _native.OK:
            status, taken, written = self._engine.stream(_native.FINISH, source, piece, start)
            start += taken
            if max_size is not None and output.tell() + written > max_size:
                raise TooLargeError(f"the content is more than max_size, {max_size} bytes")
            output.write(piece[:written])
        return output.getvalue()


# The functions keep a context for each level. It has seen only small data, so it has no thread and
# little memory.
spare_contexts: dict[int | None, Context] = {}


def is_small(data: object) -> bool:
    is_buffer = isinstance(data, (bytes, bytearray, memoryview))
    return is_buffer and _native.size_on_host(data) <= SMALL_SIZE


def compress(
    data: Any, compresslevel: int | None = None, *, mtime: float | None = None, **options: Option
) -> bytes:
    """Compresses a buffer, or an array on the host or on a GPU.

    The level is 1 to 19, and 6 by default. `mtime` is ignored, because gcz stores no time.
    """
    if options or not is_small(data):
        return Context(compresslevel, **options).compress(data)
    context = spare_contexts.pop(compresslevel, None) or Context(compresslevel)
    packed = context.compress(data)
    spare_contexts[compresslevel] = context
    return packed


@overload
def decompress(  # type: ignore[misc]
    data: Any, *, out: None = None, max_size: int | None = None, **options: Option
) -> bytes: ...
@overload
def decompress(data: Any, *, out: Any, max_size: int | None = None, **options: Option) -> int: ...
def decompress(
    data: Any, *, out: Any = None, max_size: int | None = None, **options: Option
) -> bytes | int:
    """Returns the content of an archive in any format that gcz reads.

    With `out`, a buffer or an array, it writes the content there, and returns its size in bytes.
    Content that is larger than `out` or `max_size` raises TooLargeError.
    """
    spare = None if options else spare_contexts.pop(None, None)
    context = spare or Context(None, **options)
    result: bytes | int = context.decompress(data, out=out, max_size=max_size)
    if not options and is_small(data) and is_small(result if out is None else out):
        spare_contexts[None] = context
    return result
