// Filters on the GPU: applying one to a block, undoing it, and decoding filtered blocks.
#pragma once

#include "codecs/filters/branch_choice.h"
#include "cuda/codec.cuh"

// The payload inside a filtered block. Any other block is returned as it is, and so is a damaged
// one.
Payload filters_unwrap(const Payload &payload);
size_t filters_gpu_decode_scratch(LaunchLimits limits);
// It takes both codecs of filters, and also the blocks of every codec with `in_filter`.
GpuDecoder filters_gpu_decode;

namespace filters {

// One block to gather into columns and planes, or to scatter back. Both buffers are aligned to 16,
// and have `size` bytes. A size of 0 means that there is nothing to do.
struct Transposition {
    uint8_t *plain, *filtered;
    uint32_t size;
    filter how;
    uint64_t *sums; // to undo differences; has room for sums_for(size, 1)
};

// Each slice of a column has a sum. All but a column's last slice have 32 records or more.
constexpr __host__ __device__ size_t sums_for(size_t plain_bytes, size_t blocks) {
    return plain_bytes / 32 + blocks * (FILTER_MAX_STRIDE + 1);
}

void gather(const Transposition *list, uint32_t count, uint32_t largest, cudaStream_t stream);
void scatter(const Transposition *list, uint32_t count, uint32_t largest, cudaStream_t stream);

// One block for which to take steps 1 to 3 of branch_choice.h.
struct BranchChoice {
    const uint8_t *plain; // aligned to 16
    uint32_t size;
    uint8_t *map;
    branch_votes *total; // of the kinds in the map; it starts as zeros
};

size_t choose_branches_scratch(size_t block_count, size_t block_size);
void choose_branches(const BranchChoice *list, uint32_t count, uint32_t largest, void *scratch,
                     cudaStream_t stream);

// One block to copy while the branch filter is applied or undone. Both buffers are aligned to 16. A
// size of 0 means that there is nothing to do.
struct Conversion {
    const uint8_t *from;
    uint8_t *to;
    const uint8_t *map;
    uint32_t size;
};

void convert_branches(const Conversion *list, uint32_t count, uint32_t largest, bool undo,
                      cudaStream_t stream);

} // namespace filters
