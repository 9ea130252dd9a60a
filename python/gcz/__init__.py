"""Compresses and restores data on every core and on an NVIDIA GPU.

compress(), decompress() and open() are used as those of the gzip module are.
"""

from ._context import Context, compress, decompress
from ._errors import BadGczFile, GpuError, TooLargeError, TruncatedError
from ._file import GczFile, open
from ._native import VERSION

__version__ = VERSION
__all__ = [
    "BadGczFile",
    "Context",
    "GczFile",
    "GpuError",
    "TooLargeError",
    "TruncatedError",
    "compress",
    "decompress",
    "open",
]
