// Finds the blocks that are noise, so that later stages pass over them.
#include "cuda/lzss/encoder.cuh"

namespace lzss {
namespace {

constexpr uint32_t THREADS = 256; // one for each byte value
constexpr uint32_t SHARE = 256 << 10;

// A thread block for each share of a block, and a warp for each run of the sample.
__global__ void count_sample(Encoding job, uint32_t shares) {
    static_assert(LZSS_SAMPLE_RUN == WARP, "a lane reads a byte");
    __shared__ uint32_t histogram[THREADS];
    uint32_t block = blockIdx.x / shares;
    const uint8_t *in = job.plain(block);
    uint32_t runs = job.plain_size(block) / LZSS_SAMPLE_STRIDE;
    histogram[threadIdx.x] = 0;
    __syncthreads();
    uint32_t first = blockIdx.x % shares * (THREADS / WARP) + warp_in_block();
#pragma unroll 4
    for (uint32_t run = first; run < runs; run += shares * (THREADS / WARP))
        atomicAdd(&histogram[in[run * LZSS_SAMPLE_STRIDE + lane_id()]], 1);
    __syncthreads();
    atomicAdd(&job.states[block].histogram[threadIdx.x], histogram[threadIdx.x]);
}

DEVICE_INLINE bool sample_is_flat(const BlockState &state, uint32_t plain_size) {
    uint64_t squares = 0;
    for (uint32_t value = lane_id(); value < 256; value += WARP)
        squares += uint64_t{state.histogram[value]} * state.histogram[value];
    return lzss_sample_is_flat(plain_size, from_lane(warp_running_sum(squares), WARP - 1));
}

// A thread block for each share of a block, and a thread for each word.
__global__ void count_anchors(Encoding job, uint32_t shares) {
    uint32_t block = blockIdx.x / shares, first = blockIdx.x % shares * SHARE;
    BlockState &state = job.states[block];
    if (!sample_is_flat(state, job.plain_size(block)))
        return;
    const uint8_t *in = job.plain(block);
    uint32_t end = min(first + SHARE, lzss_search_end(job.plain_size(block)));
    uint32_t anchors = 0, repeats = 0;
    for (uint32_t word = first + 4 * threadIdx.x; word < end; word += 4 * THREADS) {
        uint32_t equal = __vcmpeq4(Words(in, word)[0], Words(in, word + 1)[0]) & 0x01010101;
        for (; equal; equal &= equal - 1) {
            uint32_t at = word + lowest_bit(equal) / 8;
            if (at >= end)
                break;
            uint32_t slot = lzss_anchor_slot(Words(in, at).first_eight());
            anchors++;
            repeats += atomicOr(&state.anchor_slots[slot / 32], 1U << slot % 32) >> slot % 32 & 1;
        }
    }
    anchors = warp_sum(anchors);
    repeats = warp_sum(repeats);
    if (lane_id() == 0) {
        atomicAdd(&state.anchors, anchors);
        atomicAdd(&state.repeats, repeats);
    }
}

// A warp for each block.
__global__ void judge_blocks(Encoding job) {
    const BlockState &state = job.states[blockIdx.x];
    DeviceBlock &item = job.blocks.items[blockIdx.x];
    if (sample_is_flat(state, item.plain_size) && lane_id() == 0 &&
        lzss_anchors_are_unique(item.plain_size, state.anchors, state.repeats))
        item.codec = CODEC_STORED;
}

} // namespace

void store_noise(const Encoding &job, cudaStream_t stream) {
    uint32_t shares = DIVIDE_UP(job.blocks.largest, SHARE);
    count_sample<<<job.blocks.count * shares, THREADS, 0, stream>>>(job, shares);
    count_anchors<<<job.blocks.count * shares, THREADS, 0, stream>>>(job, shares);
    judge_blocks<<<job.blocks.count, WARP, 0, stream>>>(job);
}

} // namespace lzss
