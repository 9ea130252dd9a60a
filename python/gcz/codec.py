"""gcz as a codec of numcodecs, which Zarr finds by the name "gcz". Only this module needs them."""

from typing import Any

from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray

from . import compress, decompress
from ._errors import BadGczFile


class Gcz(Codec):  # type: ignore[misc]
    """Zarr stores these attributes with an array, so none may name a file or a device."""

    codec_id = "gcz"

    def __init__(self, level: int = 6) -> None:
        self.level = level

    def encode(self, buf: Any) -> bytes:
        return compress(ensure_contiguous_ndarray(buf).data, self.level)

    def decode(self, buf: Any, out: Any = None) -> Any:
        packed = ensure_contiguous_ndarray(buf).data
        if out is None:
            return decompress(packed)
        target = ensure_contiguous_ndarray(out).data
        size = decompress(packed, out=target)
        if size != target.nbytes:
            raise BadGczFile(f"the chunk holds {size} bytes, and not {target.nbytes}")
        return out
