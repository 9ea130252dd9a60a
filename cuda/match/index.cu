// Gives every position its candidates: from a hash table, or by a counting sort into buckets.
//
// Both use a table in shared memory, which must see the positions in order. A burst is 512
// consecutive positions. The warps of a thread block hash one burst each, side by side, and then
// take turns at the table. In its turn a warp issues all its accesses without waiting for any.
#include "cuda/match/search.cuh"

namespace match {
namespace {

constexpr uint32_t RING_WARPS = 15; // each needs a barrier of its own, and there are no more
constexpr uint32_t RING_THREADS = RING_WARPS * WARP;
constexpr uint32_t STEPS = 16; // positions for each lane in a burst
constexpr uint32_t BURST = STEPS * WARP;
constexpr uint32_t PLACE_THREADS = 256, FILL_THREADS = 1024;
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr uint32_t FILL_RESIDENT_BLOCKS = 2;
#else
constexpr uint32_t FILL_RESIDENT_BLOCKS = 1; // the other multiprocessors hold no more
#endif
constexpr uint32_t NONE = ~0U;
static_assert(SEARCH_PERIOD % BURST == 0 && SEARCH_TABLE_LAG == WARP, "");

extern __shared__ uint32_t table[];

DEVICE_INLINE void fill_table(uint32_t words, uint32_t word) {
    for (uint32_t i = threadIdx.x; i < words; i += RING_THREADS)
        table[i] = word;
    __syncthreads();
}

// A burst's bytes, spread over the warp's registers.
struct BurstBytes {
    uint32_t words[STEPS / 4 + 1];

    DEVICE_INLINE BurstBytes(const uint8_t *in, uint32_t burst, uint32_t end) {
#pragma unroll
        for (uint32_t i = 0; i < COUNT_OF(words); i++)
            words[i] = reinterpret_cast<const uint32_t *>(
                in)[min(burst / 4 + i * WARP + lane_id(), end / 4 + 2)];
    }

    // The eight bytes at this lane's position in a step.
    DEVICE_INLINE uint64_t eight(uint32_t step) const {
        bool wraps = step % 4 == 3 && lane_id() < 2;
        uint32_t offered = wraps ? words[step / 4 + 1] : words[step / 4];
        uint32_t first = step % 4 * 8 + lane_id() / 4, shift = 8 * lane_id();
        uint32_t a = from_lane(offered, first), b = from_lane(offered, first + 1);
        uint32_t c = from_lane(offered, first + 2);
        return uint64_t{__funnelshift_r(b, c, shift)} << 32 | __funnelshift_r(a, b, shift);
    }
};

// For each position from `first` to `end`: `prepare` it from its bytes, `visit` the table with it,
// in order, and `finish` it. The last burst may run past `end`, and `prepare` is told whether its
// position is a real one.
template <typename Prepare, typename Visit, typename Finish>
DEVICE_INLINE void pass_table_round(const uint8_t *in, uint32_t first, uint32_t end,
                                    Prepare prepare, Visit visit, Finish finish) {
    uint32_t warp = warp_in_block();
    BurstBytes bytes(in, first + warp * BURST, end);
    for (uint32_t burst = first + warp * BURST; burst < end; burst += RING_WARPS * BURST) {
        uint32_t at = burst + lane_id();
        decltype(prepare(0, true)) items[STEPS];
#pragma unroll
        for (uint32_t step = 0; step < STEPS; step++)
            items[step] = prepare(bytes.eight(step), at + step * WARP < end);
        bytes = BurstBytes(in, burst + RING_WARPS * BURST, end);
        if (burst > first)
            asm volatile("bar.sync %0, %1;" ::"r"(1 + warp), "n"(2 * WARP) : "memory");
#pragma unroll
        for (uint32_t step = 0; step < STEPS; step++)
            visit(items[step], at + step * WARP);
        if (burst + BURST < end)
            asm volatile("bar.arrive %0, %1;" ::"r"(1 + (warp + 1) % RING_WARPS), "n"(2 * WARP)
                         : "memory");
#pragma unroll
        for (uint32_t step = 0; step < STEPS; step++)
            finish(items[step], at + step * WARP);
    }
}

// A thread block for each period. Positions past the end come last, so entering them does no harm.
__global__ void __launch_bounds__(RING_THREADS, 2) find_in_table(Search search, uint32_t periods) {
    uint32_t block = blockIdx.x / periods, first = blockIdx.x % periods * SEARCH_PERIOD;
    uint32_t end = min(first + SEARCH_PERIOD, search_end_of(search.plain_size(block)));
    if (!search.is_searched(block) || first >= end)
        return;
    uint32_t *lookup = search.lookup_of(block);
    fill_table(1 << SEARCH_TABLE_BITS, search_table_default(first));
    pass_table_round(
        search.plain(block), first, end,
        [](uint64_t bytes, bool) { return search_table_index(bytes); },
        [](uint32_t &index_then_candidate, uint32_t at) {
            uint32_t *entry = &table[index_then_candidate];
            index_then_candidate = *entry;
            __syncwarp();
            atomicMax(entry, lane_id() % 2 ? 0 : at);
            __syncwarp();
        },
        [=](uint32_t candidate, uint32_t at) { lookup[at] = candidate; });
}

DEVICE_INLINE uint32_t count_in(uint32_t pair, uint32_t bucket) {
    return pair >> bucket % 2 * 16 & 0xFFFF;
}

// Lanes that share a bucket got their ranks from atomicAdd() in no fixed order. This hands the same
// ranks out again, lowest lane first.
DEVICE_INLINE uint32_t rank_in_order(uint32_t bucket, uint32_t before, uint32_t after) {
    for (uint32_t rest = lanes_where(bucket != NONE && after - before > 1); rest;) {
        uint32_t shared_bucket = from_lane(bucket, lowest_bit(rest));
        uint32_t peers = lanes_where(bucket == shared_bucket);
        if (bucket == shared_bucket)
            before = after - count_bits(peers & ~lanes_below());
        rest &= ~peers;
    }
    return before;
}

// A thread block for each stripe, or for each part of its buckets if the counts of all do not fit
// in shared memory. Leaves each bucket's count, and each position's rank within its stripe and
// bucket.
__global__ void __launch_bounds__(RING_THREADS, 1)
    count_buckets(Search search, uint32_t first_block, uint32_t parts) {
    uint32_t unit = blockIdx.x / parts, part_buckets = search.bucket_count() / parts;
    uint32_t first_bucket = blockIdx.x % parts * part_buckets;
    uint32_t block = first_block + unit / search.stripes, stripe = unit % search.stripes;
    uint32_t end = min((stripe + 1) * search.stripe_size, search_end_of(search.plain_size(block)));
    if (!search.is_searched(block) || stripe * search.stripe_size >= end)
        return;
    uint32_t *ranks = search.places_of(block);
    BucketHash hash = search.bucket_hash(block);
    fill_table(part_buckets / 2, 0);
    struct Counted {
        uint32_t bucket, pair, increment, before, after;
    };
    pass_table_round(
        search.plain(block), stripe * search.stripe_size, end,
        [=](uint64_t bytes, bool real) {
            uint32_t bucket = hash.bucket(hash(bytes)) - first_bucket;
            bool mine = real && bucket < part_buckets;
            return Counted{mine ? bucket : NONE, (bucket & (part_buckets - 1)) / 2,
                           uint32_t{mine} << bucket % 2 * 16, 0, 0};
        },
        [](Counted &item, uint32_t) {
            item.before = atomicAdd(&table[item.pair], item.increment);
            __syncwarp();
            item.after = table[item.pair];
            __syncwarp();
        },
        [=](Counted item, uint32_t at) {
            uint32_t rank = rank_in_order(item.bucket, count_in(item.before, item.bucket),
                                          count_in(item.after, item.bucket));
            if (item.bucket != NONE)
                ranks[at] = rank;
        });
    __syncthreads();
    uint32_t *counts = search.bucket_sizes(block, stripe) + first_bucket / 2;
    for (uint32_t i = threadIdx.x; i < part_buckets / 2; i += RING_THREADS)
        counts[i] = table[i];
}

// A thread for each two buckets turns their counts into starts. Buckets may lie in any order, so
// each warp takes room for its own, and no scan across the block is needed.
__global__ void place_buckets(Search search, uint32_t first_block) {
    uint32_t block = first_block + blockIdx.y, pair = blockIdx.x * PLACE_THREADS + threadIdx.x;
    if (!search.is_searched(block))
        return;
    uint32_t stripes = DIVIDE_UP(search_end_of(search.plain_size(block)), search.stripe_size);
    uint32_t pairs = search.bucket_count() / 2;
    const uint32_t *counts = search.bucket_sizes(block, 0) + pair;
    uint2 totals = {};
#pragma unroll 8
    for (uint32_t stripe = 0; stripe < stripes; stripe++) {
        uint32_t both = __ldg(counts + stripe * pairs);
        totals = {totals.x + count_in(both, 0), totals.y + count_in(both, 1)};
    }
    WarpCursor room = {0};
    uint32_t first = room.take(totals.x + totals.y);
    first += from_lane(
        lane_id() ? 0 : atomicAdd(&search.states[block].entries_placed, room.position), 0);
    // Going backwards, it first reads the counts that are still in the cache.
    uint2 next = {first + totals.x, first + totals.x + totals.y};
    uint2 *starts = reinterpret_cast<uint2 *>(search.bucket_starts(block, 0)) + pair;
#pragma unroll 8
    for (uint32_t stripe = stripes; stripe-- > 0;) {
        uint32_t both = __ldg(counts + stripe * pairs);
        next = {next.x - count_in(both, 0), next.y - count_in(both, 1)};
        __stcs(starts + stripe * pairs, next);
    }
}

constexpr uint32_t FILL_BURST = 4; // positions for each thread
constexpr uint32_t FILL_TILE = FILL_THREADS * FILL_BURST;
constexpr uint32_t FILL_BINS = 2 * FILL_THREADS;
constexpr uint32_t SECTOR_ENTRIES = 8; // the cache takes these in one write
static_assert(FILL_TILE <= BLOCK_SIZE_MIN, "a tile lies in at most two stripes");

// Every thread gives the sizes of two bins, and gets their starts.
DEVICE_INLINE uint2 start_bins(uint2 sizes, uint32_t *taken) {
    WarpCursor room = {0};
    uint32_t first = room.take(sizes.x + sizes.y);
    first += from_lane(lane_id() ? 0 : atomicAdd(taken, room.position), 0);
    return {first, first + sizes.x};
}

// A thread block for each tile of positions turns their ranks into places, and writes their entries
// there. Thread blocks run in the order of positions, so the ends of all buckets stay in the cache
// while they fill. The scattered writes limit this kernel. So it first bins the tile's entries by
// their sector of the cache, and those of one sector then share a write.
__global__ void __launch_bounds__(FILL_THREADS, FILL_RESIDENT_BLOCKS)
    fill_buckets(const __grid_constant__ Search search, uint32_t first_block) {
    __shared__ uint2 binned[FILL_TILE], bin_pairs[FILL_THREADS];
    __shared__ uint32_t taken;
    uint32_t block = first_block + blockIdx.y, tile = blockIdx.x * FILL_TILE;
    uint32_t end = search_end_of(search.plain_size(block));
    if (!search.is_searched(block) || tile >= end)
        return;
    uint32_t stripe = tile / search.stripe_size, stripe_end = (stripe + 1) * search.stripe_size;
    const uint32_t *starts = search.bucket_starts(block, stripe);
    uint32_t *ranks_then_places = search.places_of(block), *bins = &bin_pairs[0].x;
    BucketHash hash = search.bucket_hash(block);
    uint32_t entries[FILL_BURST], places[FILL_BURST], ranks_in_bin[FILL_BURST];
    auto position = [&](uint32_t step) { return tile + step * FILL_THREADS + threadIdx.x; };
    auto bin = [=](uint32_t place) { return &bins[place / SECTOR_ENTRIES % FILL_BINS]; };
#pragma unroll
    for (uint32_t step = 0; step < FILL_BURST; step++) {
        uint32_t at = min(position(step), end - 1);
        uint32_t hashed = hash(Words(search.plain(block), at).first_eight());
        entries[step] = search_entry(hashed, at);
        places[step] = __ldcs(ranks_then_places + at) +
                       starts[hash.bucket(hashed) + (at < stripe_end ? 0 : search.bucket_count())];
    }
    bin_pairs[threadIdx.x] = {};
    if (threadIdx.x == 0)
        taken = 0;
    __syncthreads();
#pragma unroll
    for (uint32_t step = 0; step < FILL_BURST; step++)
        if (position(step) < end)
            ranks_in_bin[step] = atomicAdd(bin(places[step]), 1);
    __syncthreads();
    bin_pairs[threadIdx.x] = start_bins(bin_pairs[threadIdx.x], &taken);
    __syncthreads();
#pragma unroll
    for (uint32_t step = 0; step < FILL_BURST; step++) {
        if (position(step) < end) {
            binned[*bin(places[step]) + ranks_in_bin[step]] = {places[step], entries[step]};
            __stcs(ranks_then_places + position(step), places[step]);
        }
    }
    __syncthreads();
#pragma unroll
    for (uint32_t step = 0; step < FILL_BURST; step++) {
        uint2 item = binned[position(step) - tile];
        if (position(step) < end)
            search.buckets_of(block)[item.x] = item.y;
    }
}

size_t shared_memory_limit() {
    int device = 0, limit = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    return static_cast<size_t>(limit);
}

template <typename... Arguments>
void launch_with_table(void (*kernel)(Search, Arguments...), uint32_t grid, size_t table_size,
                       cudaStream_t stream, const Search &search, Arguments... arguments) {
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(table_size));
    kernel<<<grid, RING_THREADS, table_size, stream>>>(search, arguments...);
}

} // namespace

void index_positions(const Search &search, cudaStream_t stream) {
    uint32_t count = search.blocks.count, largest = search.history_size + search.blocks.largest;
    if (search.effort.depth == 0) {
        uint32_t periods = DIVIDE_UP(largest, SEARCH_PERIOD);
        launch_with_table(find_in_table, count * periods, sizeof(uint32_t) << SEARCH_TABLE_BITS,
                          stream, search, periods);
        return;
    }
    size_t all_counts = search.bucket_count() * sizeof(uint16_t);
    uint32_t parts = shared_memory_limit() >= all_counts ? 1 : 2;
    for (uint32_t first = 0; first < count; first += search.indexed_at_once) {
        uint32_t group = MIN(search.indexed_at_once, count - first);
        launch_with_table(count_buckets, group * search.stripes * parts, all_counts / parts, stream,
                          search, first, parts);
        place_buckets<<<{search.bucket_count() / (2 * PLACE_THREADS), group}, PLACE_THREADS, 0,
                        stream>>>(search, first);
        fill_buckets<<<{DIVIDE_UP(largest, FILL_TILE), group}, FILL_THREADS, 0, stream>>>(search,
                                                                                          first);
    }
}

} // namespace match
