// The two CUDA streams on which a GPU worker chooses. The host takes a turn between every two
// steps, and most steps are too small to fill the card. So those run on the side stream, beside the
// large ones on the worker's main stream.
#pragma once

#include <chrono>
#include <sched.h>

#include "cuda/failure.cuh"
#include "cuda/priority.cuh"

namespace choose {

struct Streams {
    cudaStream_t main = nullptr, side = nullptr;
    cudaEvent_t event = nullptr;

    cudaError_t open(cudaStream_t of_worker) {
        main = of_worker;
        CUDA_TRY(cudaStreamCreateWithPriority(&side, cudaStreamNonBlocking, PRIORITY_SIDE));
        return cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming);
    }

    void close() const {
        if (event)
            cudaEventDestroy(event);
        if (side)
            cudaStreamDestroy(side);
    }

    // What is queued on `later` from now on comes after what `earlier` has so far.
    cudaError_t order(cudaStream_t earlier, cudaStream_t later) const {
        CUDA_TRY(cudaEventRecord(event, earlier));
        return cudaStreamWaitEvent(later, event);
    }

    // Returns once the stream has done its work. Waking a thread can take 0.3 ms, in which the
    // stream stands idle. So for brief work it polls at first.
    cudaError_t wait_for(cudaStream_t stream, bool is_brief = true) const {
        CUDA_TRY(cudaGetLastError());
        CUDA_TRY(cudaEventRecord(event, stream));
        auto now = std::chrono::steady_clock::now;
        auto deadline = now() + std::chrono::milliseconds(3);
        while (is_brief && now() < deadline && cudaEventQuery(event) == cudaErrorNotReady)
            sched_yield();
        return cudaEventSynchronize(event);
    }
};

} // namespace choose
