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

// Sleeps until the stream has done its work. `event` must have cudaEventBlockingSync.
inline cudaError_t wait_for_stream(cudaStream_t stream, cudaEvent_t event) {
    CUDA_TRY(cudaGetLastError());
    CUDA_TRY(cudaEventRecord(event, stream));
    return cudaEventSynchronize(event);
}
