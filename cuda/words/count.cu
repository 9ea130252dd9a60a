// Counts the keywords between each block's first white space and its last.
#include "cuda/words/classes.cuh"
#include "cuda/words/words.cuh"

namespace {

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

void count_inner_words(Blocks blocks, const BlockWords *words, const word_table &table,
                       uint32_t *counts, cudaStream_t stream) {
    size_t shared = shared_memory_for(table);
    bool fits = shared <= SHARED_MEMORY_MAX;
    auto kernel = table.fold ? (fits ? count_shares<true, true> : count_shares<true, false>)
                             : (fits ? count_shares<false, true> : count_shares<false, false>);
    dim3 grid(DIVIDE_UP(blocks.largest, GROUP_SIZE), blocks.count);
    kernel<<<grid, THREADS, fits ? shared : 0, stream>>>(blocks, words, table, counts);
}
