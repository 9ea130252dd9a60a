// Gives every position its candidates: from a hash table, or by a counting sort into rows.
//
// Both need a table in shared memory to see positions in order. So a thread block hashes a tile of
// them in parallel, and its warps then take turns at the table, each with a burst of accesses that
// do not wait for one another.
#include "cuda/lzss/encoder.cuh"

namespace lzss {
namespace {

constexpr uint32_t WARPS = 16;
constexpr uint32_t THREADS = WARPS * WARP;
constexpr uint32_t BURST = 16; // positions for each thread
constexpr uint32_t TILE = THREADS * BURST;
constexpr uint32_t NONE = ~0U;
static_assert(CHUNK % TILE == 0 && LZSS_REGION % TILE == 0 && LZSS_TABLE_LAG == WARP, "");

extern __shared__ uint32_t table[];

DEVICE_INLINE uint32_t position_in(uint32_t tile, uint32_t step) {
    return tile + (threadIdx.x / WARP * BURST + step) * WARP + lane_id();
}

template <typename Burst> DEVICE_INLINE void take_turns(Burst burst) {
    uint32_t warp = warp_in_block();
#pragma unroll 1
    for (uint32_t turn = 0; turn < WARPS; turn++) {
        if (turn == warp)
            burst();
        __syncthreads();
    }
}

DEVICE_INLINE void clear_table(uint32_t words) {
    for (uint32_t i = threadIdx.x; i < words; i += THREADS)
        table[i] = 0;
    __syncthreads();
}

// Positions past `end` load the last one's bytes, so that no load waits for a branch.
template <typename Hash>
DEVICE_INLINE void hash_tile(const uint8_t *in, uint32_t tile, uint32_t end,
                             uint32_t (&keys)[BURST], Hash hash) {
    prefetch(in + min(tile + TILE + BURST * threadIdx.x, end));
#pragma unroll
    for (uint32_t step = 0; step < BURST; step++) {
        uint32_t at = position_in(tile, step);
        uint32_t key = hash(Words(in, min(at, end)).first_eight());
        keys[step] = at < end ? key : NONE;
    }
}

// A thread block for each region.
__global__ void __launch_bounds__(THREADS, 2) find_in_table(Encoding job, uint32_t regions) {
    uint32_t block = blockIdx.x / regions, first = blockIdx.x % regions * LZSS_REGION;
    uint32_t end = min(first + LZSS_REGION, lzss_search_end(job.plain_size(block)));
    if (!job.is_searched(block) || first >= end)
        return;
    uint32_t *lookup = job.lookup_of(block);
    clear_table(1 << LZSS_TABLE_BITS);
    for (uint32_t tile = first; tile < end; tile += TILE) {
        uint32_t slots[BURST], found[BURST];
        hash_tile(job.plain(block), tile, end, slots,
                  [](uint64_t bytes) { return lzss_table_slot(bytes); });
        take_turns([&] {
#pragma unroll
            for (uint32_t step = 0; step < BURST; step++) {
                found[step] = table[slots[step] % (1 << LZSS_TABLE_BITS)];
                __syncwarp();
                if (slots[step] != NONE && lane_id() % 2 == 0)
                    atomicMax(&table[slots[step]], position_in(tile, step));
                __syncwarp();
            }
        });
#pragma unroll
        for (uint32_t step = 0; step < BURST; step++)
            lookup[position_in(tile, step)] = found[step];
    }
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
__global__ void __launch_bounds__(THREADS) count_rows(Encoding job, uint32_t parts) {
    uint32_t unit = blockIdx.x / parts, part_rows = ROWS / parts;
    uint32_t first_row = blockIdx.x % parts * part_rows;
    uint32_t block = unit / job.chunks, chunk = unit % job.chunks;
    uint32_t end = min((chunk + 1) * CHUNK, lzss_search_end(job.plain_size(block)));
    if (!job.is_searched(block) || chunk * CHUNK >= end)
        return;
    uint32_t *lookup = job.lookup_of(block);
    clear_table(part_rows / 2);
    for (uint32_t tile = chunk * CHUNK; tile < end; tile += TILE) {
        uint32_t rows[BURST], before[BURST], after[BURST];
        hash_tile(job.plain(block), tile, end, rows, [=](uint64_t bytes) {
            uint32_t row = lzss_row(lzss_row_hash(bytes)) - first_row;
            return row < part_rows ? row : NONE;
        });
        take_turns([&] {
#pragma unroll
            for (uint32_t step = 0; step < BURST; step++) {
                uint32_t *pair = &table[(rows[step] & (part_rows - 1)) / 2];
                before[step] = atomicAdd(pair, rows[step] == NONE ? 0 : 1U << rows[step] % 2 * 16);
                __syncwarp();
                after[step] = *pair;
                __syncwarp();
            }
        });
#pragma unroll
        for (uint32_t step = 0; step < BURST; step++) {
            uint32_t row = rows[step];
            uint32_t rank =
                rank_in_order(row, count_in(before[step], row), count_in(after[step], row));
            if (row != NONE)
                lookup[position_in(tile, step)] = rank;
        }
    }
    uint2 *counts = reinterpret_cast<uint2 *>(job.row_starts(block, chunk) + first_row);
    for (uint32_t i = threadIdx.x; i < part_rows / 2; i += THREADS)
        counts[i] = {count_in(table[i], 0), count_in(table[i], 1)};
}

// A thread for each row turns its counts into starts. Rows may lie in any order, so each warp takes
// room for its own, and no scan across the block is needed.
__global__ void place_rows(Encoding job) {
    uint32_t block = blockIdx.x / (ROWS / THREADS);
    uint32_t row = blockIdx.x % (ROWS / THREADS) * THREADS + threadIdx.x;
    if (!job.is_searched(block))
        return;
    uint32_t chunks = DIVIDE_UP(lzss_search_end(job.plain_size(block)), CHUNK);
    uint32_t *column = job.row_starts(block, 0) + row;
    uint32_t total = 0;
#pragma unroll 8
    for (uint32_t chunk = 0; chunk < chunks; chunk++)
        total += column[chunk * ROWS];
    WarpCursor room = {0};
    uint32_t start = room.take(total);
    start += from_lane(lane_id() ? 0 : atomicAdd(&job.states[block].rows_taken, room.position), 0);
#pragma unroll 8
    for (uint32_t chunk = 0; chunk < chunks; chunk++) {
        uint32_t count = column[chunk * ROWS];
        column[chunk * ROWS] = start;
        start += count;
    }
}

// A thread for each few positions. Thread blocks run in the order of positions, so the ends of all
// rows stay in the cache while they fill.
constexpr uint32_t FILL_BURST = 4;
constexpr uint32_t FILL_TILE = THREADS * FILL_BURST;

__global__ void fill_rows(Encoding job, uint32_t tiles) {
    uint32_t block = blockIdx.x / tiles, tile = blockIdx.x % tiles * FILL_TILE;
    uint32_t end = lzss_search_end(job.plain_size(block));
    if (!job.is_searched(block) || tile >= end)
        return;
    uint32_t *lookup = job.lookup_of(block);
    const uint32_t *starts = job.row_starts(block, tile / CHUNK);
    uint32_t hashes[FILL_BURST], places[FILL_BURST];
#pragma unroll
    for (uint32_t step = 0; step < FILL_BURST; step++) {
        uint32_t at = min(tile + step * THREADS + threadIdx.x, end - 1);
        hashes[step] = lzss_row_hash(Words(job.plain(block), at).first_eight());
        places[step] = __ldcs(lookup + at) + starts[lzss_row(hashes[step])];
    }
#pragma unroll
    for (uint32_t step = 0; step < FILL_BURST; step++) {
        uint32_t at = tile + step * THREADS + threadIdx.x;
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
    kernel<<<grid, THREADS, table_size, stream>>>(job, argument);
}

} // namespace

void index_positions(const Encoding &job, cudaStream_t stream) {
    uint32_t count = job.blocks.count;
    if (job.level.depth == 0) {
        uint32_t regions = DIVIDE_UP(job.blocks.largest, LZSS_REGION);
        launch_with_table(find_in_table, count * regions, sizeof(uint32_t) << LZSS_TABLE_BITS, job,
                          regions, stream);
        return;
    }
    size_t all_counts = ROWS * sizeof(uint16_t);
    uint32_t parts = shared_memory_limit() >= all_counts ? 1 : 2;
    uint32_t tiles = DIVIDE_UP(job.blocks.largest, FILL_TILE);
    launch_with_table(count_rows, count * job.chunks * parts, all_counts / parts, job, parts,
                      stream);
    place_rows<<<count *(ROWS / THREADS), THREADS, 0, stream>>>(job);
    fill_rows<<<count * tiles, THREADS, 0, stream>>>(job, tiles);
}

} // namespace lzss
