// Turns CUDA's errors into gcz's.
#pragma once

#include <chrono>
#include <cuda_runtime.h>
#include <sched.h>

#include "util/status.h"

failure cuda_failure(cudaError_t error);

#define CUDA_TRY(call)                                                                             \
    do {                                                                                           \
        cudaError_t error_ = (call);                                                               \
        if (error_ != cudaSuccess)                                                                 \
            return error_;                                                                         \
    } while (0)

// Returns once the stream has done its work. `event` must have cudaEventBlockingSync. Waking a
// thread can take 0.3 ms, in which the stream stands idle. So for brief work it polls at first.
inline cudaError_t wait_for_stream(cudaStream_t stream, cudaEvent_t event, bool is_brief = true) {
    CUDA_TRY(cudaGetLastError());
    CUDA_TRY(cudaEventRecord(event, stream));
    auto now = std::chrono::steady_clock::now;
    auto deadline = now() + std::chrono::milliseconds(3);
    while (is_brief && now() < deadline && cudaEventQuery(event) == cudaErrorNotReady)
        sched_yield();
    return cudaEventSynchronize(event);
}
