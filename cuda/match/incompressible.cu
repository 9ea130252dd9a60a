// Finds the incompressible blocks, so that later stages pass over them.
#include "cuda/match/incompressible.cuh"

#include "codecs/match/incompressible.h"
#include "cuda/memory.cuh"

namespace {

constexpr uint32_t THREADS = 256;     // one for each byte value
constexpr uint32_t SHARE = 256 << 10; // the bytes of a block that one thread block takes

// It starts as zeros.
struct Tally {
    uint32_t histogram[256];
    uint32_t anchors, repeats;
    uint32_t hashes_seen[(1 << ANCHOR_HASH_BITS) / 32];
};

// A thread block for each share of a block, and a warp for each run of the sample.
__global__ void count_sample(Blocks blocks, codec_id codec, Tally *tallies, uint32_t shares) {
    static_assert(BYTE_SAMPLE_RUN == WARP, "a lane reads a byte");
    __shared__ uint32_t histogram[THREADS];
    uint32_t block = blockIdx.x / shares;
    if (blocks.items[block].codec != codec)
        return;
    const uint8_t *in = in_global(blocks.items[block].plain);
    uint32_t runs = blocks.items[block].plain_size / BYTE_SAMPLE_STRIDE;
    histogram[threadIdx.x] = 0;
    __syncthreads();
    uint32_t first = blockIdx.x % shares * (THREADS / WARP) + warp_in_block();
#pragma unroll 4
    for (uint32_t run = first; run < runs; run += shares * (THREADS / WARP))
        atomicAdd(&histogram[in[run * BYTE_SAMPLE_STRIDE + lane_id()]], 1);
    __syncthreads();
    atomicAdd(&tallies[block].histogram[threadIdx.x], histogram[threadIdx.x]);
}

DEVICE_INLINE bool sample_is_flat(const Tally &tally, uint32_t plain_size) {
    uint64_t squares = 0;
    for (uint32_t value = lane_id(); value < 256; value += WARP)
        squares += uint64_t{tally.histogram[value]} * tally.histogram[value];
    return byte_sample_is_flat(plain_size, from_lane(warp_running_sum(squares), WARP - 1));
}

// A thread block for each share of a block, and a thread for each word.
__global__ void count_anchors(Blocks blocks, codec_id codec, Tally *tallies, uint32_t shares) {
    uint32_t block = blockIdx.x / shares, first = blockIdx.x % shares * SHARE;
    Tally &tally = tallies[block];
    if (blocks.items[block].codec != codec ||
        !sample_is_flat(tally, blocks.items[block].plain_size))
        return;
    const uint8_t *in = in_global(blocks.items[block].plain);
    uint32_t end = min(first + SHARE, search_end_of(blocks.items[block].plain_size));
    uint32_t anchors = 0, repeats = 0;
    for (uint32_t word = first + 4 * threadIdx.x; word < end; word += 4 * THREADS) {
        uint32_t equal = __vcmpeq4(Words(in, word)[0], Words(in, word + 1)[0]) & 0x01010101;
        for (; equal; equal &= equal - 1) {
            uint32_t at = word + lowest_bit(equal) / 8;
            if (at >= end)
                break;
            uint32_t hash = anchor_hash(Words(in, at).first_eight());
            anchors++;
            repeats += atomicOr(&tally.hashes_seen[hash / 32], 1U << hash % 32) >> hash % 32 & 1;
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
__global__ void judge_blocks(Blocks blocks, codec_id codec, Tally *tallies) {
    const Tally &tally = tallies[blockIdx.x];
    DeviceBlock &item = blocks.items[blockIdx.x];
    if (sample_is_flat(tally, item.plain_size) && lane_id() == 0 && item.codec == codec &&
        item.copy_count == 0 && anchors_are_unique(item.plain_size, tally.anchors, tally.repeats))
        item.codec = CODEC_STORED;
}

} // namespace

size_t incompressible_gpu_scratch(size_t block_count, size_t block_size) {
    return block_size < INCOMPRESSIBLE_MIN_SIZE ? 0 : block_count * sizeof(Tally);
}

void incompressible_gpu_mark(Blocks blocks, codec_id codec, void *scratch, cudaStream_t stream) {
    if (blocks.largest < INCOMPRESSIBLE_MIN_SIZE)
        return;
    Tally *tallies = static_cast<Tally *>(scratch);
    uint32_t shares = DIVIDE_UP(blocks.largest, SHARE);
    cudaMemsetAsync(tallies, 0, incompressible_gpu_scratch(blocks.count, blocks.largest), stream);
    count_sample<<<blocks.count * shares, THREADS, 0, stream>>>(blocks, codec, tallies, shares);
    count_anchors<<<blocks.count * shares, THREADS, 0, stream>>>(blocks, codec, tallies, shares);
    judge_blocks<<<blocks.count, WARP, 0, stream>>>(blocks, codec, tallies);
}
