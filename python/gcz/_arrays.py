"""Finds the memory of arrays that have no buffer, through DLPack or __cuda_array_interface__."""

import ctypes
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native

# DLPack's kinds of device.
CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
# DLPack, __cuda_array_interface__ and CUDA itself all give the default stream this number.
DEFAULT_STREAM = 1
READ_ONLY_FLAG, COPIED_FLAG = 1, 2


class Region(NamedTuple):
    """Contiguous memory, which stays valid while `owner` lives."""

    address: int
    size: int
    on_gpu: bool
    stream: int
    owner: object


class Tensor(ctypes.Structure):
    """DLPack's DLTensor."""

    _fields_ = [
        ("data", ctypes.c_size_t),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    ]


class VersionedTensor(ctypes.Structure):
    """DLPack's DLManagedTensorVersioned."""

    _fields_ = [
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    ]


capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
capsule_address = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def contiguous_size(shape: Sequence[int], strides: Sequence[int] | None, item_size: int) -> int:
    """Returns an array's size in bytes. Its strides are in bytes too, or None for C order."""
    size = math.prod(shape) * item_size
    if size and strides is not None:
        for axis, stride in enumerate(strides):
            if shape[axis] > 1 and stride != math.prod(shape[axis + 1 :]) * item_size:
                raise BufferError("the array is not contiguous in C order")
    return size


def from_dlpack(array: Any, on_gpu: bool, to_write: bool) -> Region:
    # The array's library makes this stream wait for the work that is queued on its own.
    stream = DEFAULT_STREAM if on_gpu else None
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = array.__dlpack__(stream=stream)

    # The capsule is never marked as used, so it releases the array when it is collected.
    name = capsule_name(capsule)
    if name == b"dltensor_versioned":
        versioned = VersionedTensor.from_address(capsule_address(capsule, name))
        tensor = versioned.tensor
        read_only = versioned.flags & (READ_ONLY_FLAG | COPIED_FLAG)
    else:
        tensor = Tensor.from_address(capsule_address(capsule, b"dltensor"))
        # This older form has no flags, but JAX, whose arrays never change, says so elsewhere.
        read_only = to_write and is_marked_read_only(array)
    if to_write and read_only:
        raise TypeError("the output is read-only")

    item_size, spare_bits = divmod(tensor.bits * tensor.lanes, 8)
    if spare_bits:
        raise TypeError("the array's items are not whole bytes")
    shape = [tensor.shape[axis] for axis in range(tensor.ndim)]
    strides = [n * item_size for n in tensor.strides[: tensor.ndim]] if tensor.strides else None
    size = contiguous_size(shape, strides, item_size)
    return Region(tensor.data + tensor.byte_offset, size, on_gpu, stream or 0, capsule)


def is_marked_read_only(array: Any) -> bool:
    try:
        return bool(array.__cuda_array_interface__["data"][1])
    except (AttributeError, KeyError, TypeError):  # PyTorch has none for some types
        return False


def from_cuda_interface(array: Any, to_write: bool) -> Region:
    interface = array.__cuda_array_interface__
    address, read_only = interface["data"]
    if to_write and read_only:
        raise TypeError("the output is read-only")
    item = re.match(r"[<>|][biufcmMSV](\d+)", interface["typestr"])
    if not item or interface.get("mask") is not None:
        raise TypeError("the array has a mask, or items that are not plain bytes")
    size = contiguous_size(interface["shape"], interface.get("strides"), int(item[1]))
    return Region(address, size, True, interface.get("stream") or DEFAULT_STREAM, array)


def holds_objects(data: Any) -> bool:
    if hasattr(data, "dtype"):  # NumPy has no buffer format for dates
        return bool(getattr(data.dtype, "hasobject", False))
    if not _native.has_buffer(data):
        return False
    with memoryview(data) as view:
        return "O" in "".join(view.format.split(":")[::2])  # names of fields are between colons


def memory_of(data: Any, to_write: bool = False) -> object:
    """Returns what gcz._native takes: the object itself if it has a buffer, or else a Region."""
    if isinstance(data, (bytes, bytearray)):
        return data
    if holds_objects(data):
        raise TypeError("the array holds pointers to objects, and not their bytes")
    device = data.__dlpack_device__()[0] if hasattr(data, "__dlpack_device__") else None
    if device in (CUDA, CUDA_MANAGED):
        return from_dlpack(data, True, to_write)
    if _native.has_buffer(data):
        return data
    if device in (CPU, CUDA_HOST):
        return from_dlpack(data, False, to_write)
    if device is not None:
        raise TypeError("the array is neither in host memory nor on an NVIDIA GPU")
    if hasattr(data, "__cuda_array_interface__"):
        return from_cuda_interface(data, to_write)
    raise TypeError(f"a bytes-like object or an array is required, not {type(data).__name__!r}")
