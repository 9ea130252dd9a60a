// Finds the blocks that are noise, so that later stages pass over them.
#include "cuda/lzss/lzss.cuh"

#include "codecs/lzss/search.h"
#include "cuda/memory.cuh"

namespace lzss {
namespace {

constexpr uint32_t THREADS = 256; // one for each byte value
constexpr uint32_t SHARE = 256 << 10;

// Starts as zeros.
struct Tally {
    uint32_t histogram[256];
    uint32_t anchors, repeats;
    uint32_t anchor_slots[(1 << LZSS_ANCHOR_BITS) / 32];
};

// A thread block for each share of a block, and a warp for each run of the sample.
__global__ void count_sample(Blocks blocks, Tally *tallies, uint32_t shares) {
    static_assert(LZSS_SAMPLE_RUN == WARP, "a lane reads a byte");
    __shared__ uint32_t histogram[THREADS];
    uint32_t block = blockIdx.x / shares;
    if (blocks.items[block].codec != CODEC_LZSS)
        return;
    const uint8_t *in = in_global(blocks.items[block].plain);
    uint32_t runs = blocks.items[block].plain_size / LZSS_SAMPLE_STRIDE;
    histogram[threadIdx.x] = 0;
    __syncthreads();
    uint32_t first = blockIdx.x % shares * (THREADS / WARP) + warp_in_block();
#pragma unroll 4
    for (uint32_t run = first; run < runs; run += shares * (THREADS / WARP))
        atomicAdd(&histogram[in[run * LZSS_SAMPLE_STRIDE + lane_id()]], 1);
    __syncthreads();
    atomicAdd(&tallies[block].histogram[threadIdx.x], histogram[threadIdx.x]);
}

DEVICE_INLINE bool sample_is_flat(const Tally &tally, uint32_t plain_size) {
    uint64_t squares = 0;
    for (uint32_t value = lane_id(); value < 256; value += WARP)
        squares += uint64_t{tally.histogram[value]} * tally.histogram[value];
    return lzss_sample_is_flat(plain_size, from_lane(warp_running_sum(squares), WARP - 1));
}

// A thread block for each share of a block, and a thread for each word.
__global__ void count_anchors(Blocks blocks, Tally *tallies, uint32_t shares) {
    uint32_t block = blockIdx.x / shares, first = blockIdx.x % shares * SHARE;
    Tally &tally = tallies[block];
    if (blocks.items[block].codec != CODEC_LZSS ||
        !sample_is_flat(tally, blocks.items[block].plain_size))
        return;
    const uint8_t *in = in_global(blocks.items[block].plain);
    uint32_t end = min(first + SHARE, lzss_search_end(blocks.items[block].plain_size));
    uint32_t anchors = 0, repeats = 0;
    for (uint32_t word = first + 4 * threadIdx.x; word < end; word += 4 * THREADS) {
        uint32_t equal = __vcmpeq4(Words(in, word)[0], Words(in, word + 1)[0]) & 0x01010101;
        for (; equal; equal &= equal - 1) {
            uint32_t at = word + lowest_bit(equal) / 8;
            if (at >= end)
                break;
            uint32_t slot = lzss_anchor_slot(Words(in, at).first_eight());
            anchors++;
            repeats += atomicOr(&tally.anchor_slots[slot / 32], 1U << slot % 32) >> slot % 32 & 1;
        }
    }
    anchors = warp_sum(anchors);
    repeats = warp_sum(repeats);
    if (lane_id() == 0) {
        atomicAdd(&tally.anchors, anchors);
        atomicAdd(&tally.repeats, repeats);
    }
}

// A warp for each block.
__global__ void judge_blocks(Blocks blocks, Tally *tallies) {
    const Tally &tally = tallies[blockIdx.x];
    DeviceBlock &item = blocks.items[blockIdx.x];
    if (sample_is_flat(tally, item.plain_size) && lane_id() == 0 && item.codec == CODEC_LZSS &&
        lzss_anchors_are_unique(item.plain_size, tally.anchors, tally.repeats))
        item.codec = CODEC_STORED;
}

} // namespace
} // namespace lzss

using namespace lzss;

size_t lzss_gpu_noise_scratch(size_t block_count) {
    return block_count * sizeof(Tally);
}

void lzss_gpu_store_noise(Blocks blocks, void *scratch, cudaStream_t stream) {
    Tally *tallies = static_cast<Tally *>(scratch);
    uint32_t shares = DIVIDE_UP(blocks.largest, SHARE);
    cudaMemsetAsync(tallies, 0, lzss_gpu_noise_scratch(blocks.count), stream);
    count_sample<<<blocks.count * shares, THREADS, 0, stream>>>(blocks, tallies, shares);
    count_anchors<<<blocks.count * shares, THREADS, 0, stream>>>(blocks, tallies, shares);
    judge_blocks<<<blocks.count, WARP, 0, stream>>>(blocks, tallies);
}
