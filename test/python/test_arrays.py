"""Arrays of NumPy, Zarr, PyTorch and CuPy."""

import ctypes
import sys

import gcz
import pytest


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OnlyOldDLPack:
    def __init__(self, array):
        self.__dlpack__ = lambda stream: array.__dlpack__(stream=stream)
        self.__dlpack_device__ = array.__dlpack_device__


class OnlyCudaInterface:
    def __init__(self, interface):
        self.__cuda_array_interface__ = interface


@pytest.mark.parametrize("through", [lambda array: array, OnlyDLPack, OnlyOldDLPack])
def test_numpy_arrays(through, numpy):
    grid = numpy.arange(6000, dtype="f4").reshape(20, 1, 300)
    for array in (grid, grid[3:], grid[:0], grid[2, :, 5:9], numpy.array(1j)):
        packed = gcz.compress(through(array))
        assert packed == gcz.compress(array.tobytes())
        out = numpy.zeros_like(array)
        assert gcz.decompress(packed, out=through(out)) == array.nbytes
        assert numpy.array_equal(out, array)
    for array in (grid.T, grid[::2], grid[::-1], grid[:, :, 1:]):
        with pytest.raises(BufferError, match="not contiguous"):
            gcz.compress(through(array))

    references = sys.getrefcount(grid)
    gcz.compress(through(grid))
    assert sys.getrefcount(grid) == references


def test_dates_and_records_have_bytes_but_objects_do_not(numpy):
    for dtype in ("datetime64[s]", [("Open", "f4"), ("day", "i2")]):
        array = numpy.ones(9, dtype)
        assert gcz.decompress(gcz.compress(array)) == array.tobytes()
    for dtype in (object, [("a", "i4"), ("b", object)], [("a", "M8[s]"), ("b", object)]):
        with pytest.raises(TypeError, match="objects"):
            gcz.compress(numpy.zeros(2, dtype))
        with pytest.raises(TypeError, match="objects"):
            gcz.decompress(gcz.compress(b"12345678"), out=numpy.zeros(2, dtype))


def test_a_view_does_not_hide_objects(numpy):
    named = memoryview(numpy.ones(9, [("Open", "f4")]))
    assert gcz.decompress(gcz.compress(named)) == named.tobytes()
    for objects in (memoryview(numpy.zeros(2, [("a", object)])), (ctypes.py_object * 2)(1, 2)):
        with pytest.raises(TypeError, match="objects"):
            gcz.decompress(gcz.compress(b"12345678"), out=objects)


def test_zarr_finds_the_codec_and_notices_a_wrong_chunk(zarr, numpy):
    import numcodecs

    codec = numcodecs.get_codec({"id": "gcz", "level": 3})
    assert codec.get_config() == {"id": "gcz", "level": 3}
    grid = numpy.asfortranarray(numpy.arange(600).reshape(20, 30))
    assert numpy.array_equal(codec.decode(codec.encode(grid), numpy.empty_like(grid)), grid)
    with pytest.raises(gcz.BadGczFile, match="chunk"):
        codec.decode(codec.encode(b"short"), numpy.empty_like(grid))


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"strides": (8,)}, BufferError, "contiguous"),
        ({"typestr": "|O8"}, TypeError, "plain bytes"),
        ({"mask": 1}, TypeError, "mask"),
        ({"data": (0, True)}, TypeError, "read-only"),
    ],
)
def test_a_cuda_array_is_checked_before_it_is_touched(change, error, cause):
    interface = {"shape": (9,), "typestr": "<f4", "data": (0, False), "version": 3, **change}
    with pytest.raises(error, match=cause):
        gcz.decompress(gcz.compress(b"x"), out=OnlyCudaInterface(interface))


@pytest.mark.parametrize("through", [lambda array: array, OnlyOldDLPack])
@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "uint8", "float8_e4m3fn"])
def test_gpu_tensors(dtype, through, torch):
    for size in (0, 1, 20_000_001):
        tensor = (torch.randn(size + 1, device="cuda") * 9).to(getattr(torch, dtype))[1:]
        packed = gcz.compress(through(tensor))
        assert packed == gcz.compress(tensor.cpu(), device="cpu")
        out = torch.empty_like(tensor)
        assert gcz.decompress(packed, out=through(out)) == tensor.nbytes
        assert torch.equal(out.view(torch.uint8), tensor.view(torch.uint8))


def test_gpu_work_on_the_current_stream_comes_first(torch):
    context = gcz.Context()
    tensor = torch.zeros(1 << 22, dtype=torch.uint8, device="cuda")
    context.decompress(context.compress(tensor.fill_(1)), out=tensor)  # starts all that is slow
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(1 << 29)
        packed = context.compress(tensor.fill_(7))
        torch.cuda._sleep(1 << 29)
        context.decompress(packed, out=tensor.fill_(9))
    torch.cuda.synchronize()
    assert gcz.decompress(packed) == b"\7" * (1 << 22)
    assert bool((tensor == 7).all())


def test_gpu_bad_input_leaves_the_gpu_usable(torch):
    tensor = torch.randn(999, 999, device="cuda")
    packed = gcz.compress(tensor)
    with pytest.raises(BufferError, match="contiguous"):
        gcz.compress(tensor.T)
    with pytest.raises(gcz.TooLargeError):
        gcz.decompress(packed, out=torch.empty_like(tensor[1:]))
    with pytest.raises(gcz.BadGczFile):
        gcz.decompress(packed[:999] + bytes(99) + packed[1098:], out=torch.empty_like(tensor))
    with pytest.raises(TypeError, match="GPU array"):
        gcz.decompress(tensor)
    assert gcz.decompress(packed) == tensor.cpu().numpy().tobytes()


@pytest.mark.parametrize("format", ["gcz", "zstd", "gzip"])
@pytest.mark.parametrize(
    "through",
    [lambda array: array, lambda array: OnlyCudaInterface(array.__cuda_array_interface__)],
)
def test_gpu_arrays_of_cupy(through, format, cupy, text):
    import numpy

    with cupy.cuda.Stream(non_blocking=True):
        array = cupy.asarray(numpy.frombuffer(text, "u2"))
        out = cupy.empty_like(array)
        gcz.decompress(gcz.compress(through(array), format=format), out=through(out))
        assert out.get().tobytes() == text
