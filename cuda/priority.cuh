// Lets the small kernels of one lane pass the large ones of another. Otherwise all lanes queue
// behind a large kernel, and then run their small ones together on a nearly idle card.
#pragma once

#include <cuda_runtime.h>

// The lower number goes first.
constexpr int PRIORITY_USUAL = -1, PRIORITY_BULK = 0;

// For the launches that follow.
inline void set_priority(cudaStream_t stream, int priority) {
    cudaStreamAttrValue value = {};
    value.priority = priority;
    cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &value);
}
