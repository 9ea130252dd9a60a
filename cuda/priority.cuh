// Lets some kernels overtake others. Otherwise all GPU workers would wait behind a large kernel,
// and then run their small ones together on a nearly idle GPU.
#pragma once

#include <algorithm>
#include <cuda_runtime.h>

// Of a worker's own stream, and of its side stream. The lower number goes first.
constexpr int PRIORITY_MAIN = -1, PRIORITY_SIDE = -3;
// Long kernels give way. A launch with tables takes many steps, and all later output waits for it.
constexpr int SHIFT_FOR_BULK = 1, SHIFT_FOR_TABLES = PRIORITY_SIDE - PRIORITY_MAIN;

// Shifts the priority of the kernels that are queued while it exists.
class PriorityShift {
  public:
    PriorityShift(cudaStream_t stream, int shift) : stream(stream) {
        cudaStreamGetAttribute(stream, cudaStreamAttributePriority, &usual);
        int last = 0, first = 0; // some cards have only two priorities
        cudaDeviceGetStreamPriorityRange(&last, &first);
        cudaStreamAttrValue shifted = usual;
        shifted.priority = std::clamp(usual.priority + shift, first, last);
        cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &shifted);
    }
    ~PriorityShift() {
        cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &usual);
    }

  private:
    cudaStream_t stream;
    cudaStreamAttrValue usual = {};
};
