// The kernels that count keywords. One describes the tokens at the two ends of each block, which
// the host joins to their other parts. The next counts between the block's first white space and
// its last.
#include "cuda/memory.cuh"
#include "cuda/words/counter.cuh"

namespace {

constexpr uint32_t TEXT_VECTOR = sizeof(uint4);
constexpr uint32_t WHOLE_VECTOR = (1U << TEXT_VECTOR) - 1;

// Which of a vector's bytes are white space and which are letters, with a bit for each.
struct Classes {
    uint32_t spaces, letters;

    DEVICE_INLINE uint32_t others() const {
        return WHOLE_VECTOR & ~(spaces | letters);
    }
};

DEVICE_INLINE word_key as_halves(uint4 bytes) {
    return {uint64_t{bytes.y} << 32 | bytes.x, uint64_t{bytes.w} << 32 | bytes.z};
}

DEVICE_INLINE Classes classify(uint4 bytes, bool fold) {
    word_key halves = as_halves(bytes);
    uint32_t spaces = white_space_bits(halves.low) | white_space_bits(halves.high) << 8;
    if (!fold)
        return {spaces, WHOLE_VECTOR & ~spaces};
    return {spaces, folded_letter_bits(halves.low) | folded_letter_bits(halves.high) << 8};
}

// `at` is a multiple of TEXT_VECTOR. A vector that starts at `end` or later reads as zeros.
DEVICE_INLINE uint4 load_text(const uint8_t *text, uint32_t at, uint32_t end) {
    return at < end ? *reinterpret_cast<const uint4 *>(text + at) : uint4{};
}

// The bits, of the vector at `at`, for the bytes that come before `end`.
DEVICE_INLINE uint32_t bytes_before(uint32_t end, uint32_t at) {
    return at < end ? shift_left(1, end - at) - 1 : 0;
}

constexpr uint32_t EDGE_THREADS = 1024;
constexpr uint32_t STRIDE = EDGE_THREADS * TEXT_VECTOR;

// All threads must call the next three functions together, and all get the same result.
DEVICE_INLINE uint32_t highest_of_all(uint32_t value) {
    __shared__ uint32_t of_warp[EDGE_THREADS / WARP];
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
__global__ void __launch_bounds__(EDGE_THREADS)
    find_edges(Blocks blocks, BlockWords *words, bool fold) {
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

constexpr uint32_t THREADS = 512;
// A warp reads a row of 16 bytes a lane. The last lane only lends its bytes to the words that start
// in the lane before it, and the next row starts with those bytes again.
constexpr uint32_t LENDER = WARP - 1;
constexpr uint32_t ROW = LENDER * TEXT_VECTOR;
constexpr uint32_t SHARE = 16 * ROW;
constexpr uint32_t GROUP_SIZE = THREADS / WARP * SHARE;
constexpr size_t SHARED_MEMORY_MAX = KIB(48); // what every GPU allows without opting in

DEVICE_INLINE uint32_t from_next_lane(uint32_t value) {
    return __shfl_down_sync(ALL_LANES, value, 1);
}

// A lane's vector and the next one, which hold every short word that starts in the first.
struct Window {
    uint32_t words32[8];
    uint32_t letters;

    DEVICE_INLINE Window(uint4 bytes, Classes classes)
        : words32{bytes.x,
                  bytes.y,
                  bytes.z,
                  bytes.w,
                  from_next_lane(bytes.x),
                  from_next_lane(bytes.y),
                  from_next_lane(bytes.z),
                  from_next_lane(bytes.w)},
          letters(classes.letters | from_next_lane(classes.letters) << TEXT_VECTOR) {
    }

    // The size of a short word. For a long one, it gives some size above SHORT_WORD_MAX.
    DEVICE_INLINE uint32_t word_size(uint32_t start) const {
        return lowest_bit(~(letters >> start));
    }

    // Shifts in stages, as an index that is not constant would move the registers to memory.
    DEVICE_INLINE word_key bytes_from(uint32_t start) const {
        uint32_t by_8[6], by_4[5], by_1[4];
#pragma unroll
        for (uint32_t i = 0; i < 6; i++)
            by_8[i] = start & 8 ? words32[i + 2] : words32[i];
#pragma unroll
        for (uint32_t i = 0; i < 5; i++)
            by_4[i] = start & 4 ? by_8[i + 1] : by_8[i];
#pragma unroll
        for (uint32_t i = 0; i < 4; i++)
            by_1[i] = __funnelshift_r(by_4[i], by_4[i + 1], 8 * start);
        return as_halves({by_1[0], by_1[1], by_1[2], by_1[3]});
    }
};

DEVICE_INLINE word_key first_bytes_mask(uint32_t size) {
    auto mask = [size](uint32_t at) { return ~shift_left(~0U, 8 * (max(size, at) - at)); };
    return as_halves({mask(0), mask(4), mask(8), mask(12)});
}

// A bit for each word that starts in this lane's vector, if its token follows one of `spaces`.
// `awaits_word` carries over from row to row whether a token has had no letter yet. All lanes call
// it.
DEVICE_INLINE uint32_t word_starts(Classes classes, uint32_t spaces, bool &awaits_word) {
    uint32_t others = classes.others();
    // The same carry that skips bytes within a lane skips whole lanes within the warp.
    uint32_t left_awaiting = lanes_where(skip_runs(spaces << 1, others) > WHOLE_VECTOR);
    uint32_t skipped = lanes_where(others == WHOLE_VECTOR && lane_id() != LENDER);
    auto reached = static_cast<uint32_t>(skip_runs(left_awaiting << 1 | awaits_word, skipped));
    awaits_word = reached >> LENDER;
    uint32_t token_starts = spaces << 1 | (reached >> lane_id() & 1);
    return static_cast<uint32_t>(skip_runs(token_starts, others)) & classes.letters;
}

template <bool fold>
DEVICE_INLINE word_match find_word(const word_table &table, const Window &window,
                                   const uint8_t *vector, uint32_t start) {
    uint32_t size = window.word_size(start);
    if (size > SHORT_WORD_MAX)
        return find_long(&table, vector + start);
    return find_short(&table, short_key(window.bytes_from(start), first_bytes_mask(size), fold));
}

// A token belongs to the share with the white space before it, so the warp reads on past its share
// until its last token has shown a word or has ended.
template <bool fold>
DEVICE_INLINE void count_share(const word_table &table, const uint8_t *text, uint32_t share,
                               uint32_t last_space, uint32_t *counts) {
    bool awaits_word = false;
    uint32_t at = share + lane_id() * TEXT_VECTOR;
    uint4 ahead = load_text(text, at, last_space + 1);
    for (uint32_t row = share; row < last_space && (row < share + SHARE || awaits_word);
         row += ROW, at += ROW) {
        uint4 bytes = ahead;
        ahead = load_text(text, at + ROW, last_space + 1);
        Classes classes = classify(bytes, fold);
        Window window(bytes, classes);
        uint32_t starts =
            word_starts(classes, row < share + SHARE ? classes.spaces : 0, awaits_word);
        starts &= lane_id() == LENDER ? 0 : bytes_before(last_space, at);
        for (; starts; starts &= starts - 1) {
            word_match match = find_word<fold>(table, window, text + at, lowest_bit(starts));
            if (match.found)
                atomicAdd(&counts[match.cell], 1);
        }
    }
}

size_t shared_memory_for(const word_table &table) {
    return table.cell_count * (sizeof(word_key) + sizeof(uint32_t)) +
           table.bucket_count * sizeof(uint32_t);
}

// Copies the table to shared memory and points it there. Returns zeroed counts, also in shared
// memory.
DEVICE_INLINE uint32_t *move_to_shared_memory(word_table &table) {
    extern __shared__ word_key shared_keys[];
    uint32_t *counts = reinterpret_cast<uint32_t *>(shared_keys + table.cell_count);
    uint32_t *pilots = counts + table.cell_count;
    for (uint32_t cell = threadIdx.x; cell < table.cell_count; cell += THREADS) {
        shared_keys[cell] = table.keys[cell];
        counts[cell] = 0;
    }
    for (uint32_t bucket = threadIdx.x; bucket < table.bucket_count; bucket += THREADS)
        pilots[bucket] = table.pilots[bucket];
    table.keys = shared_keys;
    table.pilots = pilots;
    __syncthreads();
    return counts;
}

// A thread block takes each group, which is long enough to pay for its copy of the table, and a
// warp takes each share of that. Each lane looks up the words that start in its vector, from
// registers.
template <bool fold, bool fits_shared>
__global__ void __launch_bounds__(THREADS)
    count_shares(Blocks blocks, const BlockWords *words, word_table table, uint32_t *all_counts) {
    uint32_t group = blockIdx.x * GROUP_SIZE;
    uint32_t last_space = words[blockIdx.y].last_space;
    if (group >= last_space)
        return;
    uint32_t *batch_counts = all_counts + size_t{words[blockIdx.y].batch} * table.cell_count;
    uint32_t *counts = fits_shared ? move_to_shared_memory(table) : batch_counts;
    count_share<fold>(table, in_global(blocks.items[blockIdx.y].plain),
                      group + warp_in_block() * SHARE, last_space, counts);
    if (fits_shared) {
        __syncthreads();
        for (uint32_t cell = threadIdx.x; cell < table.cell_count; cell += THREADS)
            if (counts[cell])
                atomicAdd(&batch_counts[cell], counts[cell]);
    }
}

} // namespace

void CountingEngine::count() {
    word_table table = *what.keywords;
    table.keys = keys;
    table.pilots = pilots;
    table.text = text;
    find_edges<<<blocks.count, EDGE_THREADS, 0, stream>>>(blocks, words, table.fold);
    size_t shared = shared_memory_for(table);
    bool fits = shared <= SHARED_MEMORY_MAX;
    auto kernel = table.fold ? (fits ? count_shares<true, true> : count_shares<true, false>)
                             : (fits ? count_shares<false, true> : count_shares<false, false>);
    dim3 grid(DIVIDE_UP(blocks.largest, GROUP_SIZE), blocks.count);
    kernel<<<grid, THREADS, fits ? shared : 0, stream>>>(blocks, words, table, counts);
}
