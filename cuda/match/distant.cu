// Gives anchors their distant candidates, as codecs/match/distant.h defines them.
//
// The table keeps the earliest anchor for each index, which does not depend on the order of the
// writes. So all anchors are entered at once, and then all are looked up, with a thread for each.
#include "codecs/match/distant.h"
#include "cuda/match/search.cuh"

namespace match {
namespace {

constexpr uint32_t THREADS = 256;

// A thread's interval. A block's `work` holds its table, and then a key for each interval.
struct Interval {
    uint32_t block, number, count;
    uint32_t *table, *keys;

    DEVICE_INLINE Interval(const Search &search, uint32_t table_size)
        : block(blockIdx.y), number(blockIdx.x * THREADS + threadIdx.x),
          count(search.is_searched(block) ? distant_interval_count(search.plain_size(block)) : 0),
          table(search.work_of(block)), keys(table + table_size) {
    }

    DEVICE_INLINE uint32_t &entry_for(uint32_t key) const {
        return table[distant_index(key, distant_table_bits(count))];
    }
};

DEVICE_INLINE ulonglong2 sixteen_at(const uint8_t *in, uint32_t at) {
    static_assert(DISTANT_LENGTH == 16, "");
    return {Words(in, at).first_eight(), Words(in, at + 8).first_eight()};
}

DEVICE_INLINE uint32_t anchor_place(const uint8_t *interval) {
    uint4 vectors[DISTANT_INTERVAL / 16 + 1];
#pragma unroll
    for (uint32_t i = 0; i < COUNT_OF(vectors); i++)
        vectors[i] = reinterpret_cast<const uint4 *>(interval)[i];
    uint32_t least = ~0U;
#pragma unroll
    for (uint32_t place = 0; place < DISTANT_INTERVAL; place++) {
        uint4 own = vectors[place / 16];
        uint32_t words[] = {own.x, own.y, own.z, own.w, vectors[place / 16 + 1].x};
        uint32_t word = place % 16 / 4;
        least = min(least,
                    distant_rank(__funnelshift_r(words[word], words[word + 1], 8 * place), place));
    }
    return least % DISTANT_INTERVAL;
}

__global__ void __launch_bounds__(THREADS) enter_anchors(Search search, uint32_t table_size) {
    Interval own(search, table_size);
    if (own.number >= own.count)
        return;
    const uint8_t *bytes = search.plain(own.block) + own.number * DISTANT_INTERVAL;
    uint32_t place = anchor_place(bytes);
    ulonglong2 hashed = sixteen_at(bytes, place);
    uint32_t key = distant_key(hashed.x, hashed.y, place), entry = distant_entry(key, own.number);
    own.keys[own.number] = key;
    // In repetitive data many anchors share an index, and their atomic steps would form a queue.
    if (entry < own.entry_for(key))
        atomicMin(&own.entry_for(key), entry);
}

__global__ void __launch_bounds__(THREADS) offer_sources(Search search, uint32_t table_size) {
    Interval own(search, table_size);
    if (own.number >= own.count)
        return;
    uint32_t key = own.keys[own.number], entry = distant_entry(key, own.number);
    uint32_t earliest = own.entry_for(key);
    if (!distant_may_match(entry, earliest))
        return;
    const uint8_t *in = search.plain(own.block);
    ulonglong2 mine = sixteen_at(in, entry >> 8), theirs = sixteen_at(in, earliest >> 8);
    if (mine.x == theirs.x && mine.y == theirs.y)
        search.lookup_of(own.block)[entry >> 8] = earliest >> 8;
}

} // namespace

void offer_distant_candidates(const Search &search, cudaStream_t stream) {
    uint32_t intervals = distant_interval_count(search.history_size + search.blocks.largest);
    if (intervals == 0)
        return;
    uint32_t table_size = 1U << distant_table_bits(intervals);
    cudaMemset2DAsync(search.work, size_t{search.segments} * SEGMENT_SIZE * sizeof(uint32_t), 0xFF,
                      table_size * sizeof(uint32_t), search.blocks.count, stream);
    dim3 grid(DIVIDE_UP(intervals, THREADS), search.blocks.count);
    enter_anchors<<<grid, THREADS, 0, stream>>>(search, table_size);
    offer_sources<<<grid, THREADS, 0, stream>>>(search, table_size);
}

} // namespace match
