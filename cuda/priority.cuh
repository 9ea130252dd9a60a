// Lets one GPU worker's small kernels overtake another's large ones. Otherwise all workers would
// wait behind a large kernel, and then run their small ones together on a nearly idle GPU.
#pragma once

#include <cuda_runtime.h>

// The lower number goes first.
constexpr int PRIORITY_USUAL = -1, PRIORITY_BULK = 0;

// Sets the priority of the kernels that are queued from now on.
inline void set_priority(cudaStream_t stream, int priority) {
    cudaStreamAttrValue value = {};
    value.priority = priority;
    cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &value);
}
