// The snappy encoder on the GPU.
#include "cuda/snappy/snappy.cuh"

#include "codecs/snappy/format.h"
#include "cuda/memory.cuh"

namespace {

// Every position is indexed, so a quarter of libsnappy's table finds as many matches. The table's
// size limits how many warps a multiprocessor can hold.
constexpr uint32_t HASH_BITS = 12;
constexpr uint32_t PROBE = 16; // bytes that a lane compares by itself
constexpr uint32_t WARPS = 2;
// This bounds the growth: a match saves at least a byte, which pays for the tag of up to 60
// literals.
constexpr uint32_t PIECE_ROOM = ROUND_UP(SNAPPY_PIECE + SNAPPY_PIECE / 32, 16);

// Holds 16-bit positions. Where lanes collide the highest wins, so the output never depends on
// timing.
struct HashTable {
    uint32_t pairs[1 << (HASH_BITS - 1)];

    DEVICE_INLINE void clear() {
        for (uint32_t i = lane_id(); i < COUNT_OF(pairs); i += WARP)
            pairs[i] = 0;
        __syncwarp();
    }

    // Positions only grow, so a maximum replaces one half of a pair and keeps the other.
    DEVICE_INLINE uint32_t exchange(uint32_t word, uint32_t position) {
        uint32_t hash = word * 0x9E3779B1 >> (32 - HASH_BITS);
        uint32_t *pair = &pairs[hash / 2];
        bool upper = hash & 1;
        uint32_t before = *pair;
        __syncwarp();
        if (upper)
            atomicMax(pair, position << 16 | (before & 0xFFFF));
        __syncwarp();
        uint32_t between = *pair;
        __syncwarp();
        if (!upper)
            atomicMax(pair, (between & 0xFFFF0000) | position);
        __syncwarp();
        return upper ? before >> 16 : before & 0xFFFF;
    }
};

struct Match {
    uint32_t start, length, offset;
};

DEVICE_INLINE uint32_t literal_header_size(uint32_t run) {
    return run == 0 ? 0 : run <= SNAPPY_MAX_SHORT_LITERAL ? 1 : run <= 256 ? 2 : 3;
}

DEVICE_INLINE uint8_t *put(uint8_t *to, uint32_t bytes, uint32_t count) {
#pragma unroll
    for (uint32_t i = 0; i < 3; i++)
        if (i < count)
            to[i] = static_cast<uint8_t>(bytes >> 8 * i);
    return to + count;
}

DEVICE_INLINE uint8_t *put_literal_header(uint8_t *to, uint32_t run) {
    uint32_t size = literal_header_size(run);
    uint32_t long_form = (SNAPPY_MAX_SHORT_LITERAL + size - 2) << 2 | (run - 1) << 8;
    return put(to, size == 1 ? (run - 1) << 2 : long_form, size);
}

// A match is written as some copies of the greatest length, and then a last one.
struct Copies {
    uint32_t full, last_length, offset;

    DEVICE_INLINE explicit Copies(Match match) : offset(match.offset) {
        full = match.length ? (match.length - 1) / SNAPPY_MAX_COPY : 0;
        last_length = match.length - full * SNAPPY_MAX_COPY;
    }

    DEVICE_INLINE bool ends_short() const {
        return last_length >= SNAPPY_MIN_MATCH && last_length <= SNAPPY_MAX_SHORT_COPY &&
               offset < SNAPPY_SHORT_COPY_REACH;
    }

    DEVICE_INLINE uint32_t size() const {
        return last_length ? 3 * full + (ends_short() ? 2 : 3) : 0;
    }

    DEVICE_INLINE void write(uint8_t *to) const {
        for (uint32_t i = 0; i < full; i++)
            to = put(to, SNAPPY_COPY_2 | (SNAPPY_MAX_COPY - 1) << 2 | offset << 8, 3);
        if (ends_short())
            put(to, SNAPPY_COPY_1 | (last_length - 4) << 2 | offset >> 8 << 5 | offset << 8, 2);
        else if (last_length)
            put(to, SNAPPY_COPY_2 | (last_length - 1) << 2 | offset << 8, 3);
    }
};

// Collects a match in each lane, and then writes all 32 with their literals at once.
struct Writer {
    const uint8_t *in;
    uint8_t *out;
    uint32_t written, covered = 0, held = 0;
    Match mine = {};

    DEVICE_INLINE void add(Match match) {
        if (lane_id() == held)
            mine = match;
        held++;
    }

    DEVICE_INLINE void extend_backwards(uint32_t limit) {
        while (mine.length && mine.start > limit && mine.start > mine.offset &&
               in[mine.start - 1] == in[mine.start - 1 - mine.offset]) {
            mine.start--;
            mine.length++;
        }
    }

    DEVICE_INLINE void flush() {
        uint32_t end = mine.start + mine.length;
        uint32_t run_start = __shfl_up_sync(ALL_LANES, end, 1);
        if (lane_id() == 0)
            run_start = covered;
        if (lane_id() >= held)
            mine = {run_start, 0, 0};
        extend_backwards(run_start);
        uint32_t run = mine.start - run_start;
        Copies copies(mine);
        uint32_t size = literal_header_size(run) + run + copies.size();
        uint32_t out_end = written + warp_running_sum(size);
        uint8_t *literals = put_literal_header(out + out_end - size, run);
        copies.write(literals + run);
        warp_copy_runs(out, static_cast<uint32_t>(literals - out), in, run_start, run);
        written = from_lane(out_end, WARP - 1);
        covered = from_lane(end, held - 1);
        held = 0;
    }
};

// This lane's match, of at most PROBE bytes, or length 0.
DEVICE_INLINE Match probe(const uint8_t *in, uint32_t at, uint32_t size, HashTable &table) {
    Words here(in, at);
    uint32_t first = here[0];
    uint32_t candidate = table.exchange(first, min(at, SNAPPY_PIECE - 1U));
    Words there(in, candidate);
    uint32_t length = 0;
    if (candidate < at && at + SNAPPY_MIN_MATCH <= size && there[0] == first) {
        uint32_t second = here[1] ^ there[1], third = here[2] ^ there[2];
        uint32_t fourth = here[3] ^ there[3];
        length = second ? 4 : third ? 8 : 12;
        length = min(length + equal_bytes(second ? second : third ? third : fourth), size - at);
    }
    return {at, length, at - candidate};
}

// Takes a window's matches from left to right, and returns where the next window starts.
DEVICE_INLINE uint32_t choose(Match mine, uint32_t window, uint32_t size, Writer &writer) {
    uint32_t next_length = __shfl_down_sync(ALL_LANES, mine.length, 1);
    uint32_t remaining = lanes_where(mine.length > 0 && next_length <= mine.length);
    uint32_t both = mine.offset << 8 | mine.length;
    uint32_t passed = 0;
    while (remaining) {
        uint32_t lane = lowest_bit(remaining);
        uint32_t chosen = from_lane(both, lane);
        Match match = {window + lane, chosen & 0xFF, chosen >> 8};
        if (match.length == PROBE)
            match.length += warp_match_length(writer.in, match.start + PROBE, match.offset, size);
        writer.add(match);
        passed = lane + match.length;
        remaining &= shift_left(ALL_LANES, passed);
    }
    return window + max(passed, WARP);
}

DEVICE_INLINE uint32_t encode_piece(const uint8_t *in, uint32_t size, uint8_t *out,
                                    HashTable &table) {
    // Every lane writes the same preamble.
    Writer writer = {in, out, static_cast<uint32_t>(snappy_put_preamble(out, size) - out)};
    table.clear();
    for (uint32_t window = 0; window < size;) {
        window = choose(probe(in, window + lane_id(), size, table), window, size, writer);
        if (writer.held >= WARP - WARP / SNAPPY_MIN_MATCH)
            writer.flush();
    }
    writer.add({size, 0, 0});
    writer.flush();
    return writer.written;
}

// A warp encodes each piece. Its lanes look up a window of 32 neighbouring positions at once, which
// costs one memory latency where a single thread would pay 32.
__global__ void __launch_bounds__(WARPS *WARP)
    snappy_encode_pieces(Blocks blocks, uint32_t per_block, uint32_t *sizes, uint8_t *buffers,
                         Piece *pieces) {
    __shared__ HashTable tables[WARPS];
    uint32_t unit = warp_in_grid();
    uint32_t index = unit / per_block, number = unit % per_block;
    if (index >= blocks.count)
        return;
    const DeviceBlock &item = blocks.items[index];
    uint32_t count = snappy_piece_count(item.plain_size);
    uint8_t *buffer = buffers + size_t{unit} * PIECE_ROOM;
    uint32_t size = 0;
    if (number < count) {
        uint32_t at = number * SNAPPY_PIECE;
        size = encode_piece(in_global(item.plain) + at,
                            min(item.plain_size - at, uint32_t{SNAPPY_PIECE}), buffer,
                            tables[warp_in_block()]);
    }
    if (lane_id() != 0)
        return;
    sizes[unit] = size;
    pieces += size_t{index} * (per_block + 1);
    pieces[number + 1] = {buffer, size, 0};
    uint32_t table_size = item.codec == CODEC_RAW_SNAPPY ? 0 : count * SNAPPY_SIZE_BYTES;
    if (number == 0)
        pieces[0] = {reinterpret_cast<uint8_t *>(sizes + unit), table_size, 0};
}

struct Scratch {
    uint32_t *sizes;
    uint8_t *buffers;

    Scratch(Arena &arena, size_t pieces)
        : sizes(arena.take<uint32_t>(pieces)), buffers(arena.take<uint8_t>(pieces * PIECE_ROOM)) {
    }
};

} // namespace

// The first piece is the table of sizes.
uint32_t snappy_gpu_pieces(size_t block_size) {
    return 1 + snappy_piece_count(static_cast<uint32_t>(block_size));
}

size_t snappy_gpu_encode_scratch(LaunchLimits limits, const encode_params &) {
    Arena measure;
    Scratch(measure, limits.blocks * snappy_piece_count(static_cast<uint32_t>(limits.block_size)));
    return measure.size();
}

void snappy_gpu_encode(Blocks blocks, const encode_params &, Piece *pieces, void *memory,
                       cudaStream_t stream) {
    uint32_t per_block = snappy_piece_count(blocks.largest);
    Arena arena(memory);
    Scratch scratch(arena, size_t{blocks.count} * per_block);
    snappy_encode_pieces<<<DIVIDE_UP(blocks.count * per_block, WARPS), WARPS * WARP, 0, stream>>>(
        blocks, per_block, scratch.sizes, scratch.buffers, pieces);
}
