// Finds, describes and starts GPUs, and says why one cannot be used.
#include <cstdio>

#include "cuda/architectures.h"
#include "cuda/failure.cuh"
#include "cuda/gpu.h"

#define TEXT(value) #value
#define VERSION_TEXT(major, minor) TEXT(major) "." TEXT(minor)

namespace {

constexpr int native_architectures[] = {__CUDA_ARCH_LIST__};

// Loading it shows whether this build has code that the card can run.
__global__ void probe() {
}

status classify(cudaError_t error) {
    int driver_version = 0;
    switch (error) {
    case cudaSuccess:
        return STATUS_OK;
    case cudaErrorStubLibrary:
        return STATUS_GPU_NO_DRIVER;
    case cudaErrorInsufficientDriver:
        cudaDriverGetVersion(&driver_version);
        return driver_version ? STATUS_GPU_OLD_DRIVER : STATUS_GPU_NO_DRIVER;
    case cudaErrorUnsupportedPtxVersion:
        return STATUS_GPU_OLD_DRIVER;
    case cudaErrorNoDevice:
    case cudaErrorInvalidDevice:
        return STATUS_GPU_NO_DEVICE;
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
        return STATUS_GPU_UNSUPPORTED;
    case cudaErrorMemoryAllocation:
        return STATUS_GPU_FULL;
    default:
        return STATUS_GPU_FAILED;
    }
}

cudaError_t start(int device, size_t *free_memory) {
    cudaFuncAttributes attributes;
    size_t total;
    CUDA_TRY(cudaSetDevice(device));
    CUDA_TRY(cudaFuncGetAttributes(&attributes, probe));
    return cudaMemGetInfo(free_memory, &total);
}

} // namespace

failure cuda_failure(cudaError_t error) {
    failure result = {};
    result.code = classify(error);
    if (result.code) {
        result.detail = cudaGetErrorString(error);
        cudaGetLastError(); // or the thread's next launch would be blamed
    }
    return result;
}

const char *gpu_cuda_version(void) {
    return VERSION_TEXT(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);
}

failure gpu_count(int *count) {
    *count = 0;
    return cuda_failure(cudaGetDeviceCount(count));
}

failure gpu_describe(int device, gpu_info *info) {
    cudaDeviceProp properties;
    TRY(cuda_failure(cudaGetDeviceProperties(&properties, device)));
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    info->memory = properties.totalGlobalMem;
    info->major = properties.major;
    info->minor = properties.minor;
    int driver_version = 0;
    cudaDriverGetVersion(&driver_version);
    built_code built = {native_architectures, COUNT_OF(native_architectures), 10 * PTX_ARCHITECTURE,
                        CUDART_VERSION};
    info->supported = code_runs_on(built, 100 * info->major + 10 * info->minor, driver_version);
    return {};
}

failure gpu_start(int device, size_t *free_memory) {
    *free_memory = 0;
    return cuda_failure(start(device, free_memory));
}
