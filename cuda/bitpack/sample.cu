// The kernel that finds each block's value size and step for fl and pafl.

#include "codecs/bitpack/choice.h"
#include "cuda/bitpack/values.cuh"

namespace bitpack {
namespace {

constexpr uint32_t SIZES = 4;

template <typename T> DEVICE_INLINE int64_t difference_at(const uint8_t *snippet, uint32_t index) {
    const T *values = reinterpret_cast<const T *>(snippet);
    return static_cast<std::make_signed_t<T>>(values[index] - values[index - 1]);
}

template <typename T> DEVICE_INLINE uint32_t snippet_cost(const uint8_t *snippet) {
    uint32_t cost = 0;
    for (uint32_t i = 8 / sizeof(T) + lane_id(); i < BITPACK_SNIPPET / sizeof(T); i += WARP) {
        int64_t difference = difference_at<T>(snippet, i);
        cost += 1 + bit_length(static_cast<uint64_t>(difference) << 1 ^
                               static_cast<uint64_t>(difference >> 63));
    }
    return warp_sum(cost);
}

DEVICE_INLINE uint64_t warp_common_divisor(uint64_t value) {
    return warp_fold(value, [](uint64_t a, uint64_t b) { return greatest_common_divisor(a, b); });
}

DEVICE_INLINE uint32_t cheapest_size(const uint8_t *snippet, uint32_t *costs) {
    if (threadIdx.x < SIZES)
        costs[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < SIZES && snippet; i++)
        with_type(1U << i, [&](auto zero) {
            uint32_t cost = snippet_cost<decltype(zero)>(snippet);
            if (lane_id() == 0)
                atomicAdd(&costs[i], cost);
        });
    __syncthreads();
    uint32_t best = 0;
    for (uint32_t i = 1; i < SIZES; i++)
        best = costs[i] <= costs[best] ? i : best;
    return 1U << best;
}

// A thread block for each block, and a warp for each snippet.
__global__ void sample_snippets(Blocks blocks, codec_id codec, uint32_t value_size,
                                BlockType *types) {
    static_assert(BITPACK_STEP_SAMPLE == WARP, "a lane takes a difference");
    __shared__ uint32_t costs[SIZES];
    __shared__ uint64_t divisors[BITPACK_SNIPPETS];
    const DeviceBlock &item = blocks.items[blockIdx.x];
    if (item.codec != codec) {
        types[blockIdx.x].value_size = 0;
        return;
    }
    const uint8_t *snippet =
        item.plain_size < BITPACK_SNIPPET
            ? nullptr
            : item.plain + bitpack_snippet_at(item.plain_size, warp_in_block());
    if (value_size == 0)
        value_size = cheapest_size(snippet, costs);
    int64_t difference = 0;
    if (snippet)
        with_type(value_size, [&](auto zero) {
            difference = difference_at<decltype(zero)>(snippet, 1 + lane_id());
        });
    uint64_t bits = static_cast<uint64_t>(difference);
    uint64_t divisor = warp_common_divisor(difference < 0 ? 0 - bits : bits);
    if (lane_id() == 0)
        divisors[threadIdx.x / WARP] = divisor;
    __syncthreads();
    if (threadIdx.x >= WARP)
        return;
    uint64_t step = max(warp_common_divisor(divisors[lane_id() % BITPACK_SNIPPETS]), uint64_t{1});
    uint32_t zeros = bit_length(step & (0 - step)) - 1;
    if (lane_id() == 0)
        types[blockIdx.x] = {value_size, zeros, step, bitpack_inverse(step >> zeros)};
}

} // namespace

void sample_blocks(Blocks blocks, const encode_params &params, BlockType *types,
                   cudaStream_t stream) {
    sample_snippets<<<blocks.count, BITPACK_SNIPPETS * WARP, 0, stream>>>(blocks, params.codec,
                                                                          params.value_size, types);
}

} // namespace bitpack
