// Describes the tokens at the two ends of each block. The host joins them to their other parts.
#include "cuda/words/classes.cuh"
#include "cuda/words/words.cuh"

namespace {

constexpr uint32_t THREADS = 1024;
constexpr uint32_t STRIDE = THREADS * TEXT_VECTOR;

// All threads must call the next three functions together, and all get the same result.
DEVICE_INLINE uint32_t highest_of_all(uint32_t value) {
    __shared__ uint32_t of_warp[THREADS / WARP];
    uint32_t highest = warp_max(value);
    __syncthreads();
    if (lane_id() == 0)
        of_warp[threadIdx.x / WARP] = highest;
    __syncthreads();
    return warp_max(of_warp[lane_id()]);
}

// The first byte of a class from `start` on, or `end` if none comes before that.
template <uint32_t Classes::*wanted>
DEVICE_INLINE uint32_t find_first(const uint8_t *text, uint32_t start, uint32_t end, bool fold) {
    for (uint32_t base = start - start % TEXT_VECTOR; base < end; base += STRIDE) {
        uint32_t at = base + threadIdx.x * TEXT_VECTOR;
        uint32_t found = classify(load_text(text, at, end), fold).*wanted & bytes_before(end, at) &
                         ~bytes_before(start, at);
        if (__syncthreads_or(found != 0))
            return end - highest_of_all(found ? end - (at + lowest_bit(found)) : 0);
    }
    return end;
}

// The block must have white space.
DEVICE_INLINE uint32_t find_last_space(const uint8_t *text, uint32_t size) {
    for (uint32_t stride = DIVIDE_UP(size, STRIDE); stride-- > 0;) {
        uint32_t at = stride * STRIDE + threadIdx.x * TEXT_VECTOR;
        uint32_t found = classify(load_text(text, at, size), false).spaces & bytes_before(size, at);
        if (__syncthreads_or(found != 0))
            return highest_of_all(found ? at + highest_bit(found) : 0);
    }
    return 0;
}

DEVICE_INLINE void describe_part(token_part *part, const uint8_t *text, uint32_t start,
                                 uint32_t end, bool fold) {
    uint32_t letter = find_first<&Classes::letters>(text, start, end, fold);
    if (threadIdx.x == 0)
        token_part_set(part, text, start, letter, end, fold);
}

// A thread block for each block. In text every search ends with its first step, but a token can
// be megabytes long, so all threads search together, a vector each.
__global__ void __launch_bounds__(THREADS) find_edges(Blocks blocks, BlockWords *words, bool fold) {
    const uint8_t *text = in_global(blocks.items[blockIdx.x].plain);
    uint32_t size = blocks.items[blockIdx.x].plain_size;
    BlockWords &result = words[blockIdx.x];
    uint32_t head_end = find_first<&Classes::spaces>(text, 0, size, false);
    bool has_space = head_end < size;
    uint32_t last_space = has_space ? find_last_space(text, size) : 0;
    describe_part(&result.edges.head, text, 0, head_end, fold);
    describe_part(&result.edges.tail, text, has_space ? last_space + 1 : size, size, fold);
    if (threadIdx.x == 0) {
        result.last_space = last_space;
        result.edges.has_space = has_space;
    }
}

} // namespace

void find_word_edges(Blocks blocks, BlockWords *words, bool fold, cudaStream_t stream) {
    find_edges<<<blocks.count, THREADS, 0, stream>>>(blocks, words, fold);
}
