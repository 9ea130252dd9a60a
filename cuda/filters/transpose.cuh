// Turns records into columns and planes, and back.
#pragma once

#include "codecs/filters/format.h"
#include "cuda/codec.cuh"

namespace filters {

// Both buffers are aligned to 16 bytes and have `size` bytes, which is 0 for nothing to do.
struct Transposition {
    uint8_t *plain, *filtered;
    uint32_t size;
    filter how;
    uint64_t *sums; // scattering with differences: room for sums_for(size, 1)
};

// One for each run of a column. A run has 32 records or more, but a column's last may be short.
constexpr __host__ __device__ size_t sums_for(size_t plain_bytes, size_t blocks) {
    return plain_bytes / 32 + blocks * (FILTER_MAX_STRIDE + 1);
}

void gather(const Transposition *list, uint32_t count, uint32_t largest, cudaStream_t stream);
void scatter(const Transposition *list, uint32_t count, uint32_t largest, cudaStream_t stream);

} // namespace filters
