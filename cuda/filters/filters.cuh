// Filters on the GPU. The encoder takes all the steps of codecs/filters/choice.h, and sets each
// block's codec.
#pragma once

#include "codecs/filters/choice.h"
#include "cuda/codec.cuh"

uint32_t filters_gpu_pieces(size_t block_size);
size_t filters_gpu_encode_scratch(LaunchLimits limits, const encode_params &params);
GpuEncoder filters_gpu_encode;
size_t filters_gpu_decode_scratch(LaunchLimits limits);
GpuDecoder filters_gpu_decode, filters2_gpu_decode;

namespace filters {

// Chooses each block's filter. For the branch filter, each block has
// branch_map_size(blocks.largest) bytes of `maps`.
size_t choose_scratch(LaunchLimits limits);
void choose(Blocks blocks, const encode_params &params, filter *chosen, uint8_t *maps,
            void *scratch, cudaStream_t stream);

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

// Steps 1 to 3 of branch_choice.h. Sets each block's map, and the sum of its regions' gains.
size_t choose_branches_scratch(size_t block_count, size_t block_size);
void choose_branches(Blocks blocks, uint8_t *maps, uint32_t *total_gains, void *scratch,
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
