// Turns an lzss stream into its symbols, decoding several Huffman parts at once.
#include "codecs/lzss/decode.h"

#include "codecs/lzss/huffman.h"

enum {
    WIDE_WAYS = 2 * HUFFMAN_WAYS,
    ROUND_SYMBOLS = 5, // the codes that one load of eight bytes is sure to hold
    ROUND_BITS = ROUND_SYMBOLS * HUFFMAN_MAX_LENGTH,
    ROW_SIZE = HUFFMAN_MAX_PART + 64, // rows a power of two apart would share cache sets
};

// Indexed by the next bits of a part. With two arrays, neither field needs unpacking.
typedef struct {
    _Alignas(64) uint8_t lengths[HUFFMAN_LOOKUP_SIZE];
    uint8_t symbols[HUFFMAN_LOOKUP_SIZE];
} lookup;

typedef struct {
    const uint8_t *bytes;
    uint32_t count, part_count;
    uint32_t bounds[HUFFMAN_MAX_PARTS + 1]; // where each part starts and the last ends, in bits
} coded_stream;

// The entries for codes of up to n bits repeat every 2^n, so the table grows by doubling.
ALWAYS_INLINE void fill_lookup(lookup *table, const uint8_t *lengths) {
    uint8_t by_length[HUFFMAN_MAX_LENGTH + 1][HUFFMAN_SYMBOLS];
    uint32_t counts[HUFFMAN_MAX_LENGTH + 1] = {0};
    for (size_t symbol = 0; symbol < HUFFMAN_SYMBOLS; symbol++)
        if (lengths[symbol])
            by_length[lengths[symbol]][counts[lengths[symbol]]++] = (uint8_t)symbol;
    table->lengths[0] = table->symbols[0] = 0;
    uint32_t code = 0;
#pragma GCC unroll 11
    for (uint32_t length = 1; length <= HUFFMAN_MAX_LENGTH; length++, code *= 2) {
        size_t half = (size_t)1 << (length - 1);
        memcpy(table->lengths + half, table->lengths, half);
        memcpy(table->symbols + half, table->symbols, half);
        for (size_t i = 0; i < counts[length]; i++) {
            uint32_t index = huffman_reverse(code++, length);
            table->lengths[index] = (uint8_t)length;
            table->symbols[index] = by_length[length][i];
        }
    }
}

ALWAYS_INLINE bool find_parts(coded_stream *stream, uint32_t table_size, uint32_t size) {
    const uint8_t *sizes = stream->bytes + table_size;
    size_t last = stream->part_count - 1;
    uint32_t start = table_size + (uint32_t)last * HUFFMAN_PART_SIZE_BYTES;
    for (size_t part = 0; part < last && start <= size; part++) {
        stream->bounds[part] = 8 * start;
        start += load16(sizes + part * HUFFMAN_PART_SIZE_BYTES);
    }
    stream->bounds[last] = 8 * start;
    stream->bounds[last + 1] = 8 * size;
    return start <= size;
}

ALWAYS_INLINE uint64_t peek_bits(const uint8_t *bytes, size_t position) {
    return load64(bytes + position / 8) >> position % 8;
}

// Decodes ROUND_SYMBOLS from each part. A bit set above the codes sinks as they are shifted out,
// which saves adding up their lengths.
ALWAYS_INLINE void decode_round(const lookup *table, const uint8_t *bytes, size_t *positions,
                                uint8_t *column, size_t ways) {
#pragma GCC unroll 8
    for (size_t way = 0; way < ways; way++) {
        uint64_t bits = peek_bits(bytes, positions[way]) | UINT64_C(1) << 63;
#pragma GCC unroll 5
        for (size_t i = 0; i < ROUND_SYMBOLS; i++) {
            size_t index = bits % HUFFMAN_LOOKUP_SIZE;
            bits >>= table->lengths[index];
            column[way * ROW_SIZE + i] = table->symbols[index];
        }
        positions[way] += (size_t)__builtin_clzll(bits);
    }
}

// How many rounds can go unchecked, though a corrupt part may run on into the slack. It is 0 only
// once a part has passed the stream's end.
ALWAYS_INLINE size_t safe_rounds(const coded_stream *stream, const size_t *positions, size_t ways) {
    size_t furthest = 0, end = stream->bounds[stream->part_count];
    for (size_t way = 0; way < ways; way++)
        furthest = MAX(furthest, positions[way]);
    return furthest > end ? 0 : (end - furthest) / ROUND_BITS + CODEC_READ_SLACK / 8;
}

// Decodes a part's last few symbols, and checks that it ends with them.
ALWAYS_INLINE bool finish_part(const lookup *table, const uint8_t *bytes, size_t position,
                               size_t end, uint8_t *symbols, size_t count) {
    for (size_t i = 0; i < count && position <= end; i++) {
        size_t index = peek_bits(bytes, position) % HUFFMAN_LOOKUP_SIZE;
        symbols[i] = table->symbols[index];
        position += table->lengths[index];
    }
    return ROUND_UP(position, 8) == end;
}

// The parts go first to rows a fixed distance apart, so that one register addresses them all.
ALWAYS_INLINE bool decode_parts(const lookup *table, const coded_stream *stream, uint32_t first,
                                size_t ways, uint8_t *symbols) {
    _Alignas(64) uint8_t rows[WIDE_WAYS * ROW_SIZE];
    size_t positions[WIDE_WAYS], starts[WIDE_WAYS + 1];
    for (uint32_t way = 0; way < ways; way++)
        positions[way] = stream->bounds[first + way];
    for (uint32_t way = 0; way <= ways; way++)
        starts[way] = huffman_part_start(stream->count, first + way);

    size_t done = 0, shortest = starts[ways] - starts[ways - 1];
    while (shortest - done >= ROUND_SYMBOLS) {
        size_t rounds = safe_rounds(stream, positions, ways);
        if (rounds == 0)
            return false;
        for (rounds = MIN(rounds, (shortest - done) / ROUND_SYMBOLS); rounds > 0; rounds--) {
            decode_round(table, stream->bytes, positions, rows + done, ways);
            done += ROUND_SYMBOLS;
        }
    }
    for (size_t way = 0; way < ways; way++) {
        uint8_t *part = symbols + starts[way];
        memcpy(part, rows + way * ROW_SIZE, done);
        if (!finish_part(table, stream->bytes, positions[way], stream->bounds[first + way + 1],
                         part + done, starts[way + 1] - starts[way] - done))
            return false;
    }
    return true;
}

ALWAYS_INLINE bool decode_huffman(const uint8_t *bytes, uint32_t size, uint32_t count,
                                  uint8_t *symbols) {
    uint8_t lengths[HUFFMAN_SYMBOLS] = {0};
    uint32_t table_size = huffman_read_table(bytes, size, lengths);
    coded_stream stream = {.bytes = bytes, .count = count, .part_count = huffman_part_count(count)};
    if (table_size == 0 || !find_parts(&stream, table_size, size))
        return false;
    lookup table;
    fill_lookup(&table, lengths);
    uint32_t part = 0;
    for (; part + WIDE_WAYS <= stream.part_count; part += WIDE_WAYS)
        if (!decode_parts(&table, &stream, part, WIDE_WAYS, symbols))
            return false;
    return part == stream.part_count || decode_parts(&table, &stream, part, HUFFMAN_WAYS, symbols);
}

#ifdef __x86_64__
TARGET_AVX2 static bool decode_huffman_avx2(const uint8_t *bytes, uint32_t size, uint32_t count,
                                            uint8_t *symbols) {
    return decode_huffman(bytes, size, count, symbols);
}
#endif

const uint8_t *lzss_decode_stream(const uint8_t *bytes, uint32_t size, uint32_t count,
                                  uint8_t *room) {
    stream_form form = stream_form_of(count, size);
    if (form == STREAM_RAW)
        return bytes;
    if (form == STREAM_CONSTANT)
        return memset(room, bytes[0], count);
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2)
        return decode_huffman_avx2(bytes, size, count, room) ? room : NULL;
#endif
    return decode_huffman(bytes, size, count, room) ? room : NULL;
}
