"""The types of native.c. Memory is a contiguous buffer, or a Region of _arrays.py."""

VERSION: str
COMPRESS: int
DECOMPRESS: int
CONTINUE: int
FLUSH: int
FINISH: int
OK: int
NEEDS_INPUT: int
NEEDS_OUTPUT: int

def allocate(size: int, /) -> bytes:
    """Returns bytes whose content is undefined."""

def has_buffer(data: object, /) -> bool: ...
def size_on_host(input: object, /) -> int:
    """Raises TypeError for memory on a GPU, which only bound() and run() may be given."""

class Engine:
    """A gcz_context."""

    def set(self, name: str, value: bytes, /) -> None: ...
    def bound(self, input: object, /) -> int: ...
    def content_size(self, input: object, /) -> int | None: ...
    def format_of(self, start: bytes, /) -> str | None:
        """Returns the format of the archive that starts so, or None if it is not an archive."""

    def run(self, action: int, input: object, output: object, /) -> int:
        """Returns the number of bytes written."""

    def begin(self, action: int, offset: int = 0, fd: int = -1, /) -> None:
        """Starts a stream at a plain offset. It reads all of `fd`, or else what stream() gets."""

    def stream(
        self, flush: int, input: object, output: object, start: int = 0, /
    ) -> tuple[int, int, int]:
        """Returns the status, the number of bytes taken from `start` on, and the number written.

        If it fails after it has written valid bytes, the next call raises the exception.
        """
