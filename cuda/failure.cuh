// Turns CUDA's errors into gcz's.
#pragma once

#include <cuda_runtime.h>

#include "util/status.h"

failure cuda_failure(cudaError_t error);

#define CUDA_TRY(call)                                                                             \
    do {                                                                                           \
        cudaError_t error_ = (call);                                                               \
        if (error_ != cudaSuccess)                                                                 \
            return error_;                                                                         \
    } while (0)
