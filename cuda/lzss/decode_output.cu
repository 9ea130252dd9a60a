// Builds the output from checked sequences.
//
// A match may copy bytes that were themselves copied, so a block looks serial. But the output is
// cut into tiles, and most of the work on a tile is to trace each byte back to a literal or to a
// byte before the tile. That needs only the sequences, so all tiles do it at once. Only the last
// step waits for the tile before: it loads that tile, and gathers bytes within shared memory.
#include <cuda/atomic>

#include "cuda/lzss/decoder.cuh"

namespace lzss {
namespace {

constexpr uint32_t THREADS = 512;
constexpr uint32_t BYTES = TILE / THREADS; // for each thread
constexpr uint32_t WORDS = TILE / 32;
constexpr uint32_t LOADS_AT_ONCE = 16;
// Most roots are fetched when the output is still so many tiles away. Few are then left for the
// time when every later tile is waiting.
constexpr uint32_t LEAD = 4;
static_assert(WORDS == THREADS, "a thread for each word of the map");

// These flags say what a byte's source is. A root is a byte that is fetched from global memory: a
// LITERAL, or one from EARLIER than the previous tile. Any other source is an index into shared
// memory. It is TRACED once it points at a root or into the previous tile. A root that has been
// fetched has its value in place of its source.
constexpr uint32_t TRACED = 1U << 15;
constexpr uint32_t EARLIER = 1U << 30, LITERAL = 1U << 31;

struct TileMemory {
    union {
        uint16_t pointers[TILE];
        alignas(16) uint8_t bytes[2 * TILE]; // this tile, and then the one before
    };
    // For each 32 bytes: x has a bit for each where a sequence ends, and y counts earlier
    // sequences.
    uint2 map[WORDS];
    uint32_t warp_totals[THREADS / WARP];
    uint32_t ticket;
};

DEVICE_INLINE uint32_t byte_of(uint32_t step) {
    return step * THREADS + threadIdx.x;
}

// Finds each tile's first sequence. A thread takes each tile, and one more the end of the last.
__global__ void find_tile_sequences(Decoding args, uint32_t tiles) {
    uint32_t unit = blockIdx.x * blockDim.x + threadIdx.x;
    uint32_t block = unit / (tiles + 1), tile = unit % (tiles + 1);
    if (block >= args.blocks.count || !args.is_pending(block) ||
        tile > DIVIDE_UP(args.blocks.items[block].plain_size, TILE))
        return;
    const Sequence *sequences = args.sequences(block);
    uint32_t low = 0, high = args.progress[block].sequence_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (sequences[middle].match_end > tile * TILE)
            high = middle;
        else
            low = middle + 1;
    }
    args.tiles(block)[tile] = low;
}

DEVICE_INLINE void map_sequences(TileMemory &memory, const Sequence *sequences, uint32_t first,
                                 uint32_t end, uint32_t tile_start) {
    memory.map[threadIdx.x].x = 0;
    __syncthreads();
    for (uint32_t i = first + threadIdx.x; i < end; i += THREADS) {
        uint32_t at = sequences[i].match_end - tile_start;
        if (at < TILE)
            atomicOr(&memory.map[at / 32].x, 1U << at % 32);
    }
    __syncthreads();
    WarpCursor ended = {0};
    uint32_t before = first + ended.take(count_bits(memory.map[threadIdx.x].x));
    if (lane_id() == 0)
        memory.warp_totals[threadIdx.x / WARP] = ended.position;
    __syncthreads();
    before += warp_sum(lane_id() < threadIdx.x / WARP ? memory.warp_totals[lane_id()] : 0);
    memory.map[threadIdx.x].y = before;
    __syncthreads();
}

DEVICE_INLINE uint32_t first_source(Sequence sequence, uint32_t at, uint32_t tile_start) {
    uint32_t from = at - sequence.offset;
    uint32_t near = from - tile_start + (from < tile_start ? TRACED + 2 * TILE : 0);
    uint32_t copied = from + TILE < tile_start ? EARLIER | from : near;
    return at < sequence.match_start ? LITERAL | (at - sequence.literal_lag) : copied;
}

// Each round doubles how far back a byte has been traced.
DEVICE_INLINE void trace_to_roots(TileMemory &memory, uint32_t (&sources)[BYTES]) {
    for (bool untraced = true; __syncthreads_or(untraced);) {
        uint32_t lowest = TRACED;
#pragma unroll
        for (uint32_t step = 0; step < BYTES; step++) {
            if (sources[step] < TRACED)
                sources[step] = memory.pointers[sources[step]];
            lowest = min(lowest, sources[step]);
        }
        untraced = lowest < TRACED;
        __syncthreads();
#pragma unroll
        for (uint32_t step = 0; step < BYTES; step++)
            if (sources[step] < EARLIER)
                memory.pointers[byte_of(step)] = static_cast<uint16_t>(sources[step]);
    }
}

// Fetches the roots of one kind that come from the first `size` bytes at `from`. These loads bypass
// the L1 cache, which may hold lines from before another thread block wrote them.
DEVICE_INLINE void fetch_roots(uint32_t (&sources)[BYTES], uint32_t kind, const uint8_t *from,
                               uint32_t size) {
#pragma unroll
    for (uint32_t step = 0; step < BYTES; step++)
        if (sources[step] - kind < size)
            sources[step] = __ldcg(from + (sources[step] - kind));
}

DEVICE_INLINE void fetch_tile_before(TileMemory &memory, const uint8_t *before) {
#pragma unroll
    for (uint32_t step = 0; step < BYTES / 16; step++)
        reinterpret_cast<uint4 *>(memory.bytes + TILE)[byte_of(step)] =
            __ldcg(reinterpret_cast<const uint4 *>(before) + byte_of(step));
}

using Counter = cuda::atomic_ref<uint32_t, cuda::thread_scope_device>;

DEVICE_INLINE void wait_for(Counter done, uint32_t tiles) {
    if (threadIdx.x == 0)
        while (done.load(cuda::memory_order_acquire) < tiles)
            ;
    __syncthreads();
}

// Copies the bytes that are no roots. The loads go in groups, so that few wait for a store.
DEVICE_INLINE void gather(TileMemory &memory, const uint32_t (&sources)[BYTES]) {
    __syncthreads();
#pragma unroll
    for (uint32_t first = 0; first < BYTES; first += LOADS_AT_ONCE) {
        uint8_t values[LOADS_AT_ONCE];
#pragma unroll
        for (uint32_t i = 0; i < LOADS_AT_ONCE; i++)
            if (sources[first + i] >= TRACED)
                values[i] = memory.bytes[sources[first + i] - TRACED];
#pragma unroll
        for (uint32_t i = 0; i < LOADS_AT_ONCE; i++)
            if (sources[first + i] >= TRACED)
                memory.bytes[byte_of(first + i)] = values[i];
    }
}

DEVICE_INLINE void write_tile(TileMemory &memory, uint8_t *out, uint32_t size) {
    __syncthreads();
    // The block's buffer is padded to whole vectors.
    for (uint32_t i = threadIdx.x; 16 * i < size; i += THREADS)
        reinterpret_cast<uint4 *>(out)[i] = reinterpret_cast<const uint4 *>(memory.bytes)[i];
    __syncthreads();
}

// A thread block builds each tile. It learns which from a ticket, the next value of a shared
// counter, and tickets go to each block's tiles in order. So the tile that it must wait for is
// always running or done, and there is no deadlock.
__global__ void __launch_bounds__(THREADS, 2) build_tiles(Decoding args) {
    __shared__ TileMemory memory;
    if (threadIdx.x == 0)
        memory.ticket = atomicAdd(args.tickets_taken, 1);
    __syncthreads();
    uint32_t block = memory.ticket % args.blocks.count, tile = memory.ticket / args.blocks.count;
    uint32_t start = tile * TILE, plain_size = args.blocks.items[block].plain_size;
    if (!args.is_pending(block) || start >= plain_size)
        return;
    const Sequence *sequences = args.sequences(block);
    map_sequences(memory, sequences, args.tiles(block)[tile], args.tiles(block)[tile + 1], start);

    uint32_t sources[BYTES];
#pragma unroll
    for (uint32_t step = 0; step < BYTES; step++) {
        uint32_t byte = byte_of(step);
        uint2 word = memory.map[byte / 32];
        uint4 fields = __ldg(reinterpret_cast<const uint4 *>(sequences) + word.y +
                             count_bits(word.x << (WARP - 1 - lane_id())));
        // Past the block's end, the last literal will do.
        sources[step] = first_source({fields.x, fields.y, fields.z, fields.w},
                                     min(start + byte, plain_size - 1), start);
        memory.pointers[byte] =
            static_cast<uint16_t>(sources[step] < EARLIER ? sources[step] : TRACED | byte);
    }
    trace_to_roots(memory, sources);
    fetch_roots(sources, LITERAL, args.literals(block), plain_size);

    Counter done(args.progress[block].tiles_done);
    uint8_t *out = in_global(args.blocks.items[block].plain);
    if (tile > LEAD) {
        wait_for(done, tile - LEAD);
        fetch_roots(sources, EARLIER, out, start - LEAD * TILE);
    }
    if (tile > 1) {
        wait_for(done, tile - 1);
        fetch_roots(sources, EARLIER, out, start);
    }
#pragma unroll
    for (uint32_t step = 0; step < BYTES; step++)
        memory.bytes[byte_of(step)] = static_cast<uint8_t>(sources[step]);
    if (tile > 0) {
        wait_for(done, tile);
        fetch_tile_before(memory, out + start - TILE);
    }
    gather(memory, sources);
    write_tile(memory, out + start, min(plain_size - start, TILE));
    if (threadIdx.x == 0)
        done.store(tile + 1, cuda::memory_order_release);
}

} // namespace

void build_output(const Decoding &args, cudaStream_t stream) {
    uint32_t tiles = DIVIDE_UP(args.blocks.largest, TILE);
    find_tile_sequences<<<DIVIDE_UP(args.blocks.count * (tiles + 1), WARP), WARP, 0, stream>>>(
        args, tiles);
    build_tiles<<<args.blocks.count * tiles, THREADS, 0, stream>>>(args);
}

} // namespace lzss
