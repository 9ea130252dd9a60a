// Host memory that is pinned, and device memory that belongs to the library's caller.
#include <cuda.h>

#include "cuda/failure.cuh"
#include "cuda/gpu.h"

namespace {

template <typename Function> Function *driver_function(const char *name) {
    void *found = nullptr;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault);
#else
    cudaGetDriverEntryPoint(name, &found, cudaEnableDefault);
#endif
    return reinterpret_cast<Function *>(found);
}

// These functions may run on the caller's thread, whose current device must not change. Going back
// with cudaSetDevice() would make a context on a device that the thread has never used.
class KeptDevice {
  public:
    KeptDevice() {
        static auto *const get = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
        is_known = get && get(&previous) == CUDA_SUCCESS;
    }

    ~KeptDevice() {
        static auto *const set = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
        if (is_known)
            set(previous);
    }

  private:
    CUcontext previous = nullptr;
    bool is_known;
};

cudaError_t find_device(const void *byte, int *device) {
    cudaPointerAttributes attributes;
    CUDA_TRY(cudaPointerGetAttributes(&attributes, byte));
    bool is_on_gpu =
        attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
    *device = is_on_gpu ? attributes.device : -1;
    return cudaSuccess;
}

// Both ends are looked up, because a copy beyond the memory could cost the process its context.
cudaError_t await_memory(const uint8_t *bytes, size_t size, cudaStream_t stream, int *device) {
    int last_device;
    CUDA_TRY(find_device(bytes, device));
    CUDA_TRY(find_device(bytes + size - 1, &last_device));
    if (*device != last_device)
        *device = -1;
    if (*device < 0)
        return cudaSuccess;
    CUDA_TRY(cudaSetDevice(*device));
    return cudaStreamSynchronize(stream);
}

// The default stream would wait for the caller's other streams, so this has one of its own.
cudaError_t copy(int device, void *to, const void *from, size_t size) {
    cudaStream_t stream;
    CUDA_TRY(cudaSetDevice(device));
    CUDA_TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cudaError_t error = cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream);
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
    return error;
}

} // namespace

failure gpu_await_memory(const void *bytes, size_t size, void *stream, int *device) {
    KeptDevice kept;
    return cuda_failure(await_memory(static_cast<const uint8_t *>(bytes), size,
                                     static_cast<cudaStream_t>(stream), device));
}

failure gpu_copy(int device, void *to, const void *from, size_t size) {
    KeptDevice kept;
    return cuda_failure(copy(device, to, from, size));
}

void gpu_pin(int device, void *memory, size_t size) {
    cudaSetDevice(device);
    cudaHostRegister(memory, size, cudaHostRegisterDefault);
    cudaGetLastError();
}

void gpu_unpin(int device, void *memory) {
    KeptDevice kept;
    cudaSetDevice(device);
    cudaHostUnregister(memory);
    cudaGetLastError();
}
