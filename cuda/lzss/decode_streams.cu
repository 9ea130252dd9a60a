// Turns every stream of every section back into its symbols.
#include "codecs/entropy/huffman.h"
#include "cuda/lzss/decoder.cuh"

namespace lzss {
namespace {

struct Workspace {
    uint16_t lookup[HUFFMAN_LOOKUP_SIZE]; // the next bits give length << 8 | symbol
    uint16_t codes[HUFFMAN_SYMBOLS];
    uint8_t lengths[HUFFMAN_SYMBOLS];
    prefix_tally tally;
};

// One lane runs the code that the CPU runs. Returns the table's size, or 0 if it is bad.
DEVICE_INLINE uint32_t read_table(const uint8_t *bytes, uint32_t size, Workspace &space) {
    for (uint32_t i = lane_id(); i < HUFFMAN_SYMBOLS; i += WARP)
        space.lengths[i] = 0;
    __syncwarp();
    uint32_t table_size = 0;
    if (lane_id() == 0) {
        table_size = huffman_read_table(bytes, size, space.lengths);
        if (table_size)
            huffman_assign_codes(space.lengths, &space.tally, space.codes);
    }
    __syncwarp();
    return from_lane(table_size, 0);
}

// A lane fills in a long code's few entries alone; the warp shares a short one's many.
DEVICE_INLINE void fill_lookup(Workspace &space) {
    constexpr uint32_t LONG_CODE = HUFFMAN_MAX_LENGTH - 4;
    auto fill = [&](uint32_t symbol, uint32_t thread, uint32_t threads) {
        uint32_t length = space.lengths[symbol];
        for (uint32_t i = space.codes[symbol] + (thread << length); i < HUFFMAN_LOOKUP_SIZE;
             i += threads << length)
            space.lookup[i] = static_cast<uint16_t>(length << 8 | symbol);
    };
    for (uint32_t first = 0; first < HUFFMAN_SYMBOLS; first += WARP) {
        uint32_t length = space.lengths[first + lane_id()];
        if (length >= LONG_CODE)
            fill(first + lane_id(), 0, 1);
        for (uint32_t rest = lanes_where(length && length < LONG_CODE); rest; rest &= rest - 1)
            fill(first + lowest_bit(rest), lane_id(), WARP);
    }
    __syncwarp();
}

// Reads the bits of one part. Past the end it rereads the last word, and position() shows the
// overrun.
struct PartReader {
    const uint32_t *words;
    uint32_t index, last, next;
    uint64_t held;
    uint32_t held_count;

    DEVICE_INLINE PartReader(const uint8_t *payload, uint32_t start, uint32_t end)
        : words(reinterpret_cast<const uint32_t *>(payload)), index(start / 4 + 1), last(end / 4),
          next(words[index]), held(words[start / 4] >> start % 4 * 8),
          held_count(32 - start % 4 * 8) {
    }

    // Afterwards there are enough bits for two symbols.
    DEVICE_INLINE void refill() {
        if (held_count <= 32) {
            held |= uint64_t{next} << held_count;
            held_count += 32;
            next = words[min(++index, last)];
        }
    }

    DEVICE_INLINE uint32_t take(const uint16_t *lookup) {
        uint32_t entry = lookup[held % HUFFMAN_LOOKUP_SIZE];
        held >>= entry >> 8;
        held_count -= entry >> 8;
        return entry & 0xFF;
    }

    DEVICE_INLINE uint32_t position() const {
        return 32 * index - held_count;
    }
};

DEVICE_INLINE void decode_part(PartReader &reader, const uint16_t *lookup, uint8_t *out,
                               const uint8_t *end) {
    auto single = [&] {
        reader.refill();
        *out++ = static_cast<uint8_t>(reader.take(lookup));
    };
    auto pair = [&] {
        reader.refill();
        uint32_t first = reader.take(lookup);
        return first | reader.take(lookup) << 8;
    };
    while (out < end && reinterpret_cast<uintptr_t>(out) % 4)
        single();
    for (; out + 4 <= end; out += 4) {
        uint32_t low = pair();
        *reinterpret_cast<uint32_t *>(out) = low | pair() << 16;
    }
    while (out < end)
        single();
}

// A lane for each part.
DEVICE_INLINE bool decode_huffman(const uint8_t *payload, uint32_t start, uint32_t size,
                                  uint8_t *out, uint32_t count, Workspace &space) {
    prefetch(payload + start + min(4 * lane_id(), size));
    uint32_t table_size = read_table(payload + start, size, space);
    uint32_t part = lane_id(), parts = huffman_part_count(count), end = start + size;
    WarpCursor cursor = {start + table_size + (parts - 1) * HUFFMAN_PART_SIZE_BYTES};
    if (table_size == 0 || cursor.position > end)
        return false;
    const uint8_t *sizes = payload + start + table_size;
    uint32_t part_size = part + 1 < parts ? load16(sizes + part * HUFFMAN_PART_SIZE_BYTES) : 0;
    uint32_t part_start = cursor.take(part_size);
    if (cursor.position > end)
        return false;
    fill_lookup(space);
    if (part >= parts)
        return true;
    uint32_t part_end = part + 1 < parts ? part_start + part_size : end;
    PartReader reader(payload, part_start, part_end);
    decode_part(reader, space.lookup, out + huffman_part_start(count, part),
                out + huffman_part_start(count, part + 1));
    return DIVIDE_UP(reader.position(), 8) == part_end;
}

// A warp for each stream of each section.
__global__ void __launch_bounds__(LZSS_STREAMS *WARP)
    expand_streams(const __grid_constant__ Decoding args, uint32_t sections) {
    __shared__ Workspace spaces[LZSS_STREAMS];
    uint32_t block = blockIdx.x / sections, number = blockIdx.x % sections;
    if (any_lane(!args.is_pending(block)) || number >= args.progress[block].section_count)
        return;
    uint32_t stream = warp_in_block();
    const PlacedSection &section = args.sections(block)[number];
    const uint8_t *payload = in_global(args.blocks.items[block].packed);
    uint32_t start = stream_start(section, stream);
    uint32_t count = section.entry.counts[stream], size = section.entry.sizes[stream];
    uint8_t *out = in_global(args.symbols(block, section, stream));
    switch (stream_form_of(count, size)) {
    case STREAM_RAW:
        copy_bytes(out, payload + start, count, lane_id(), WARP);
        break;
    case STREAM_CONSTANT:
        for (uint32_t i = lane_id(), symbol = payload[start]; i < count; i += WARP)
            out[i] = static_cast<uint8_t>(symbol);
        break;
    case STREAM_HUFFMAN:
        if (!(args.preamble(block).modelled >> stream & 1) &&
            !decode_huffman(payload, start, size, out, count, spaces[stream]))
            args.reject(block);
    }
}

} // namespace

void decode_streams(const Decoding &args, cudaStream_t stream) {
    uint32_t sections = lzss_max_sections(args.blocks.largest);
    expand_streams<<<args.blocks.count * sections, LZSS_STREAMS * WARP, 0, stream>>>(args,
                                                                                     sections);
}

} // namespace lzss
