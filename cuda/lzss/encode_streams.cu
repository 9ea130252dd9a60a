// Builds each stream's Huffman code, and packs its symbols.
#include "codecs/entropy/huffman.h"
#include "cuda/entropy/prefix_code.cuh"
#include "cuda/lzss/encoder.cuh"

namespace lzss {
namespace {

struct Workspace {
    uint32_t frequencies[HUFFMAN_SYMBOLS]; // later each symbol's code << 8 | length
    uint32_t keys[HUFFMAN_SYMBOLS], sorted[HUFFMAN_SYMBOLS];
    prefix_tally tally;
    uint16_t codes[HUFFMAN_SYMBOLS];
    uint8_t lengths[HUFFMAN_SYMBOLS];
    uint8_t table[HUFFMAN_MAX_TABLE];
};

// One lane runs the code that the CPU runs. Returns the table's size, or 0 if coding does not pay.
DEVICE_INLINE uint32_t build_code(Workspace &space, uint32_t used, uint32_t count) {
    uint32_t table_size = 0;
    if (lane_id() == 0) {
        uint32_t bits =
            huffman_choose_lengths(space.sorted, used, space.keys, &space.tally, space.lengths);
        table_size = huffman_write_table(space.lengths, space.table);
        if (huffman_pays(count, table_size, bits))
            huffman_assign_codes(space.lengths, &space.tally, space.codes);
        else
            table_size = 0;
    }
    __syncwarp();
    return from_lane(table_size, 0);
}

template <typename Visit>
DEVICE_INLINE void for_each_symbol(const uint4 *symbols, uint32_t from, uint32_t to, Visit visit) {
    uint4 next = symbols[from / 16];
    for (uint32_t at = from / 16 * 16; at < to; at += 16) {
        uint4 vector = next;
        next = symbols[at / 16 + 1];
        for_each_byte(vector, from - min(from, at), to - at, visit);
    }
}

// Stores whole aligned words. At either end of its part it stores bytes, because those words are
// shared with other lanes' parts.
struct PartWriter {
    uint8_t *out;
    uint32_t start, at;
    uint64_t pending = 0;
    uint32_t pending_count;

    DEVICE_INLINE PartWriter(uint8_t *out, uint32_t start)
        : out(out), start(start), at(start / 4 * 4), pending_count(start % 4 * 8) {
    }

    DEVICE_INLINE void put(uint32_t code, uint32_t length) {
        pending |= uint64_t{code} << pending_count;
        pending_count += length;
    }

    DEVICE_INLINE void store_bytes(uint32_t count) const {
#pragma unroll 1
        for (uint32_t i = start - min(start, at); i < count; i++)
            out[at + i] = static_cast<uint8_t>(pending >> 8 * i);
    }

    DEVICE_INLINE void pass_on_word() {
        if (pending_count < 32)
            return;
        if (at >= start)
            *reinterpret_cast<uint32_t *>(out + at) = static_cast<uint32_t>(pending);
        else
            store_bytes(4);
        at += 4;
        pending >>= 32;
        pending_count -= 32;
    }
};

// A lane for each part. Returns the stream's size.
DEVICE_INLINE uint32_t pack_parts(const uint4 *symbols, uint32_t count, Workspace &space,
                                  uint32_t table_size, uint8_t *out) {
    uint32_t *entries = space.frequencies;
    for (uint32_t i = lane_id(); i < HUFFMAN_SYMBOLS; i += WARP)
        entries[i] = space.lengths[i] ? uint32_t{space.codes[i]} << 8 | space.lengths[i] : 0;
    for (uint32_t i = lane_id(); i < table_size; i += WARP)
        out[i] = space.table[i];
    __syncwarp();

    uint32_t part = lane_id(), parts = huffman_part_count(count);
    uint32_t from = huffman_part_start(count, part), to = huffman_part_start(count, part + 1);
    uint32_t bits = 0;
    for_each_symbol(symbols, from, to,
                    [&](uint32_t symbol, uint32_t) { bits += space.lengths[symbol]; });
    uint32_t size = DIVIDE_UP(bits, 8);
    if (part + 1 < parts)
        store16(out + table_size + part * HUFFMAN_PART_SIZE_BYTES, static_cast<uint16_t>(size));

    WarpCursor room = {table_size + (parts - 1) * HUFFMAN_PART_SIZE_BYTES};
    PartWriter writer(out, room.take(size));
    for_each_symbol(symbols, from, to, [&](uint32_t symbol, uint32_t place) {
        writer.put(entries[symbol] >> 8, entries[symbol] & 0xFF);
        if (place % 2)
            writer.pass_on_word();
    });
    writer.store_bytes(DIVIDE_UP(writer.pending_count, 8));
    return room.position;
}

// A warp for each stream of each section.
__global__ void __launch_bounds__(LZSS_STREAMS *WARP) encode_streams(Encoding encoding) {
    __shared__ Workspace spaces[LZSS_STREAMS];
    uint32_t block = blockIdx.x / encoding.segments, number = blockIdx.x % encoding.segments;
    if (number >= encoding.states[block].section_count)
        return;
    uint32_t stream = warp_in_block();
    Workspace &space = spaces[stream];
    lzss_entry &entry = encoding.entry(block, number);
    const Section &section = encoding.sections_of(block)[number];
    const uint4 *symbols =
        reinterpret_cast<const uint4 *>(encoding.symbols(block, section, stream));
    uint32_t count = entry.counts[stream];
    for (uint32_t i = lane_id(); i < HUFFMAN_SYMBOLS; i += WARP)
        space.frequencies[i] = space.lengths[i] = 0;
    __syncwarp();
    count_bytes(symbols, count, space.frequencies, lane_id(), WARP);
    __syncwarp();
    uint32_t used = sort_used_symbols(space.frequencies, HUFFMAN_SYMBOLS, space.keys, space.sorted);
    uint32_t size = used;
    if (used > 1) {
        uint32_t table_size = build_code(space, used, count);
        size = table_size ? pack_parts(symbols, count, space, table_size,
                                       encoding.coded(block, number, stream))
                          : count;
    }
    if (lane_id() == 0)
        entry.sizes[stream] = size;
}

} // namespace

void code_streams(const Encoding &encoding, cudaStream_t stream) {
    encode_streams<<<encoding.blocks.count * encoding.segments, LZSS_STREAMS * WARP, 0, stream>>>(
        encoding);
}

} // namespace lzss
