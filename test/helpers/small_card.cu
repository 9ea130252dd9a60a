// Linked into the programs of `make test-small-card`, gives any GPU the limits of a small one:
// 64 KiB of shared memory for a thread block, and 4 GiB of memory.
#include <cuda_runtime.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "util/portable.h"

namespace {

constexpr int SHARED_MEMORY = 64 << 10;
constexpr size_t MEMORY = GIB(4);
constexpr size_t CONTEXT_MEMORY = MIB(400); // what CUDA and the kernels' code take of that

std::mutex lock;
size_t free_bytes = MEMORY - CONTEXT_MEMORY;
// It is never destroyed, because gcz ends without joining its threads.
auto &allocations = *new std::map<void *, size_t>;

} // namespace

// mk/variants.mk gives the linker a --wrap for each of these.
extern "C" {

decltype(cudaDeviceGetAttribute) __real_cudaDeviceGetAttribute;
cudaError_t __wrap_cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    cudaError_t result = __real_cudaDeviceGetAttribute(value, attribute, device);
    if (result == cudaSuccess && (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin ||
                                  attribute == cudaDevAttrMaxSharedMemoryPerMultiprocessor))
        *value = std::min(*value, SHARED_MEMORY);
    return result;
}

// A kernel must opt in to more than 48 KiB. If that is refused, its launch fails.
cudaError_t __real_cudaFuncSetAttribute(const void *, cudaFuncAttribute, int);
cudaError_t __wrap_cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute,
                                        int value) {
    cudaFuncAttributes fixed;
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize &&
        cudaFuncGetAttributes(&fixed, kernel) == cudaSuccess &&
        value > SHARED_MEMORY - static_cast<int>(fixed.sharedSizeBytes))
        return cudaErrorInvalidValue;
    return __real_cudaFuncSetAttribute(kernel, attribute, value);
}

decltype(cudaMemGetInfo) __real_cudaMemGetInfo;
cudaError_t __wrap_cudaMemGetInfo(size_t *unused, size_t *total) {
    std::lock_guard guard(lock);
    cudaError_t result = __real_cudaMemGetInfo(unused, total);
    if (result == cudaSuccess) {
        *unused = std::min(*unused, free_bytes);
        *total = std::min(*total, MEMORY);
    }
    return result;
}

cudaError_t __real_cudaMalloc(void **, size_t);
cudaError_t __wrap_cudaMalloc(void **memory, size_t size) {
    std::lock_guard guard(lock);
    cudaError_t result =
        size > free_bytes ? cudaErrorMemoryAllocation : __real_cudaMalloc(memory, size);
    if (result == cudaSuccess)
        free_bytes -= allocations[*memory] = size;
    return result;
}

decltype(cudaFree) __real_cudaFree;
cudaError_t __wrap_cudaFree(void *memory) {
    std::lock_guard guard(lock);
    if (auto freed = allocations.extract(memory))
        free_bytes += freed.mapped();
    return __real_cudaFree(memory);
}

} // extern "C"
