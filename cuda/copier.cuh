// Merges copies whose sources and targets are both adjacent, since each CUDA call costs
// microseconds.
#pragma once

#include <cstdint>
#include <cuda_runtime.h>

class Copier {
  public:
    Copier(cudaMemcpyKind kind, cudaStream_t stream) : kind(kind), stream(stream) {
    }

    void add(uint8_t *next_to, const uint8_t *next_from, size_t next_size) {
        if (next_to != to + size || next_from != from + size) {
            finish();
            to = next_to;
            from = next_from;
        }
        size += next_size;
    }

    // A copy may not span two pinned regions, so this is also called after each batch.
    cudaError_t finish() {
        if (size > 0 && error == cudaSuccess)
            error = cudaMemcpyAsync(to, from, size, kind, stream);
        size = 0;
        return error;
    }

  private:
    cudaMemcpyKind kind;
    cudaStream_t stream;
    uint8_t *to = nullptr;
    const uint8_t *from = nullptr;
    size_t size = 0;
    cudaError_t error = cudaSuccess;
};
