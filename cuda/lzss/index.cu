// Gives every position its candidates: from a hash table, or by a counting sort into rows.
//
// Both need a table in shared memory to see positions in order. So the warps of a thread block hash
// bursts of positions side by side, and pass the table round: each makes all its burst's accesses
// without waiting for any, and then lets the next warp in.
#include "cuda/lzss/encoder.cuh"

namespace lzss {
namespace {

constexpr uint32_t RING_WARPS = 15; // each needs a barrier of its own, and there are no more
constexpr uint32_t RING_THREADS = RING_WARPS * WARP;
constexpr uint32_t STEPS = 16; // positions for each lane in a burst
constexpr uint32_t BURST = STEPS * WARP;
constexpr uint32_t PLACE_THREADS = 256, FILL_THREADS = 512;
constexpr uint32_t NONE = ~0U;
static_assert(LZSS_REGION % BURST == 0 && LZSS_TABLE_LAG == WARP, "");

extern __shared__ uint32_t table[];

DEVICE_INLINE void clear_table(uint32_t words) {
    for (uint32_t i = threadIdx.x; i < words; i += RING_THREADS)
        table[i] = 0;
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

    // Those at this lane's position in a step.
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
// in order, and `finish` it. `prepare` is told if it only fills up the last burst.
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

// A thread block for each region. Positions past the end come last, so entering them does no harm.
__global__ void __launch_bounds__(RING_THREADS, 2) find_in_table(Encoding job, uint32_t regions) {
    uint32_t block = blockIdx.x / regions, first = blockIdx.x % regions * LZSS_REGION;
    uint32_t end = min(first + LZSS_REGION, lzss_search_end(job.plain_size(block)));
    if (!job.is_searched(block) || first >= end)
        return;
    uint32_t *lookup = job.lookup_of(block);
    clear_table(1 << LZSS_TABLE_BITS);
    pass_table_round(
        job.plain(block), first, end, [](uint64_t bytes, bool) { return lzss_table_slot(bytes); },
        [](uint32_t &slot_then_candidate, uint32_t at) {
            uint32_t *slot = &table[slot_then_candidate];
            slot_then_candidate = *slot;
            __syncwarp();
            atomicMax(slot, lane_id() % 2 ? 0 : at);
            __syncwarp();
        },
        [=](uint32_t candidate, uint32_t at) { lookup[at] = candidate; });
}

DEVICE_INLINE uint32_t count_in(uint32_t pair, uint32_t row) {
    return pair >> row % 2 * 16 & 0xFFFF;
}

// Lanes that share a row got its counts in any order. This deals them out again, lowest lane first.
DEVICE_INLINE uint32_t rank_in_order(uint32_t row, uint32_t before, uint32_t after) {
    for (uint32_t rest = lanes_where(row != NONE && after - before > 1); rest;) {
        uint32_t shared_row = from_lane(row, lowest_bit(rest));
        uint32_t peers = lanes_where(row == shared_row);
        if (row == shared_row)
            before = after - count_bits(peers & ~lanes_below());
        rest &= ~peers;
    }
    return before;
}

// A thread block for each chunk, or for each part of its rows if the counts of all do not fit in
// shared memory. Leaves each row's count, and each position's rank within its chunk and row.
__global__ void __launch_bounds__(RING_THREADS, 1) count_rows(Encoding job, uint32_t parts) {
    uint32_t unit = blockIdx.x / parts, part_rows = job.row_count() / parts;
    uint32_t first_row = blockIdx.x % parts * part_rows;
    uint32_t block = unit / job.chunks, chunk = unit % job.chunks;
    uint32_t end = min((chunk + 1) * job.chunk_size, lzss_search_end(job.plain_size(block)));
    if (!job.is_searched(block) || chunk * job.chunk_size >= end)
        return;
    uint32_t *lookup = job.lookup_of(block);
    RowHash hash = job.row_hash(block);
    clear_table(part_rows / 2);
    struct Counted {
        uint32_t row, pair, increment, before, after;
    };
    pass_table_round(
        job.plain(block), chunk * job.chunk_size, end,
        [=](uint64_t bytes, bool real) {
            uint32_t row = hash.row(hash(bytes)) - first_row;
            bool mine = real && row < part_rows;
            return Counted{mine ? row : NONE, (row & (part_rows - 1)) / 2,
                           uint32_t{mine} << row % 2 * 16, 0, 0};
        },
        [](Counted &item, uint32_t) {
            item.before = atomicAdd(&table[item.pair], item.increment);
            __syncwarp();
            item.after = table[item.pair];
            __syncwarp();
        },
        [=](Counted item, uint32_t at) {
            uint32_t rank = rank_in_order(item.row, count_in(item.before, item.row),
                                          count_in(item.after, item.row));
            if (item.row != NONE)
                lookup[at] = rank;
        });
    __syncthreads();
    uint32_t *counts = job.row_counts(block, chunk) + first_row / 2;
    for (uint32_t i = threadIdx.x; i < part_rows / 2; i += RING_THREADS)
        counts[i] = table[i];
}

// A thread for each two rows turns their counts into starts. Rows may lie in any order, so each
// warp takes room for its own, and no scan across the block is needed.
__global__ void place_rows(Encoding job) {
    uint32_t pairs = job.row_count() / 2, block = blockIdx.x / (pairs / PLACE_THREADS);
    uint32_t pair = blockIdx.x % (pairs / PLACE_THREADS) * PLACE_THREADS + threadIdx.x;
    if (!job.is_searched(block))
        return;
    uint32_t chunks = DIVIDE_UP(lzss_search_end(job.plain_size(block)), job.chunk_size);
    auto with_counts = [&](uint2 sums, uint32_t chunk) {
        uint32_t both = __ldg(job.row_counts(block, 0) + chunk * pairs + pair);
        return uint2{sums.x + count_in(both, 0), sums.y + count_in(both, 1)};
    };
    uint2 totals = {};
#pragma unroll 8
    for (uint32_t chunk = 0; chunk < chunks; chunk++)
        totals = with_counts(totals, chunk);
    WarpCursor room = {0};
    uint32_t first = room.take(totals.x + totals.y);
    first += from_lane(lane_id() ? 0 : atomicAdd(&job.states[block].rows_taken, room.position), 0);
    uint2 starts = {first, first + totals.x};
#pragma unroll 8
    for (uint32_t chunk = 0; chunk < chunks; chunk++) {
        reinterpret_cast<uint2 *>(job.row_starts(block, 0))[chunk * pairs + pair] = starts;
        starts = with_counts(starts, chunk);
    }
}

// A thread for each few positions. Thread blocks run in the order of positions, so the ends of all
// rows stay in the cache while they fill.
constexpr uint32_t FILL_BURST = 4;
constexpr uint32_t FILL_TILE = FILL_THREADS * FILL_BURST;

__global__ void fill_rows(Encoding job, uint32_t tiles) {
    uint32_t block = blockIdx.x / tiles, tile = blockIdx.x % tiles * FILL_TILE;
    uint32_t end = lzss_search_end(job.plain_size(block));
    if (!job.is_searched(block) || tile >= end)
        return;
    uint32_t *lookup = job.lookup_of(block);
    const uint32_t *starts = job.row_starts(block, tile / job.chunk_size);
    RowHash hash = job.row_hash(block);
    uint32_t hashes[FILL_BURST], places[FILL_BURST];
#pragma unroll
    for (uint32_t step = 0; step < FILL_BURST; step++) {
        uint32_t at = min(tile + step * FILL_THREADS + threadIdx.x, end - 1);
        hashes[step] = hash(Words(job.plain(block), at).first_eight());
        places[step] = __ldcs(lookup + at) + starts[hash.row(hashes[step])];
    }
#pragma unroll
    for (uint32_t step = 0; step < FILL_BURST; step++) {
        uint32_t at = tile + step * FILL_THREADS + threadIdx.x;
        if (at < end) {
            job.rows_of(block)[places[step]] = lzss_row_entry(hashes[step], at);
            __stcs(lookup + at, places[step]);
        }
    }
}

size_t shared_memory_limit() {
    int device = 0, limit = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    return static_cast<size_t>(limit);
}

void launch_with_table(void (*kernel)(Encoding, uint32_t), uint32_t grid, size_t table_size,
                       const Encoding &job, uint32_t argument, cudaStream_t stream) {
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(table_size));
    kernel<<<grid, RING_THREADS, table_size, stream>>>(job, argument);
}

} // namespace

// A chunk is a whole number of tiles, and so of bursts.
Encoding lay_out_search(Arena &arena, const Target &target, size_t block_count, size_t block_size) {
    Encoding job = {};
    static_cast<Target &>(job) = target;
    job.segments = static_cast<uint32_t>(DIVIDE_UP(block_size, SEGMENT));
    job.chunks = job.level.depth ? static_cast<uint32_t>(DIVIDE_UP(block_size, job.chunk_size)) : 0;
    size_t positions = size_t{job.segments} * SEGMENT;
    size_t counts = size_t{job.chunks} * job.row_count();
    job.rows_stride = job.level.depth ? MAX(positions, counts / 2) : 0;
    job.work_stride = MAX(positions, counts);
    job.states = arena.take<BlockState>(block_count);
    job.segment_list = arena.take<Segment>(block_count * job.segments);
    job.lookup = arena.take<uint32_t>(block_count * positions);
    job.rows = arena.take<uint32_t>(block_count * job.rows_stride);
    job.work = arena.take<uint32_t>(block_count * job.work_stride);
    return job;
}

void index_positions(const Encoding &job, cudaStream_t stream) {
    uint32_t count = job.blocks.count;
    if (job.level.depth == 0) {
        uint32_t regions = DIVIDE_UP(job.blocks.largest, LZSS_REGION);
        launch_with_table(find_in_table, count * regions, sizeof(uint32_t) << LZSS_TABLE_BITS, job,
                          regions, stream);
        return;
    }
    size_t all_counts = job.row_count() * sizeof(uint16_t);
    uint32_t parts = shared_memory_limit() >= all_counts ? 1 : 2;
    uint32_t tiles = DIVIDE_UP(job.blocks.largest, FILL_TILE);
    launch_with_table(count_rows, count * job.chunks * parts, all_counts / parts, job, parts,
                      stream);
    place_rows<<<job.row_count() / (2 * PLACE_THREADS) * count, PLACE_THREADS, 0, stream>>>(job);
    fill_rows<<<count * tiles, FILL_THREADS, 0, stream>>>(job, tiles);
}

} // namespace lzss
