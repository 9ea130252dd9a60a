// Lets small kernels overtake large ones. Otherwise all GPU workers would wait behind a large
// kernel, and then run their small ones together on a nearly idle GPU.
#pragma once

#include <cuda_runtime.h>

// Of a worker's own stream, and of its side stream. The lower number goes first.
constexpr int PRIORITY_MAIN = -1, PRIORITY_SIDE = -3;

// The kernels that are queued while this exists have the next lower priority.
class BulkPriority {
  public:
    explicit BulkPriority(cudaStream_t stream) : stream(stream) {
        cudaStreamGetAttribute(stream, cudaStreamAttributePriority, &usual);
        cudaStreamAttrValue lower = usual;
        lower.priority++;
        cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &lower);
    }
    ~BulkPriority() {
        cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &usual);
    }

  private:
    cudaStream_t stream;
    cudaStreamAttrValue usual = {};
};
