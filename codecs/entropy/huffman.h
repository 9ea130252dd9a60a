// gcz's own coding of a stream of byte symbols: raw, constant, or with a Huffman code. A coded
// stream is cut into parts that decode side by side. Both devices run this code, so they build the
// same tables and refuse the same ones.
#pragma once

#include <stdbool.h>

#include "codecs/entropy/prefix_code.h"

enum {
    HUFFMAN_SYMBOLS = 256,
    HUFFMAN_MAX_LENGTH = 11,
    HUFFMAN_LOOKUP_SIZE = 1 << HUFFMAN_MAX_LENGTH,

    HUFFMAN_WAYS = 4, // parts come in groups of this many, which a CPU decodes side by side
    HUFFMAN_MAX_PART = 2048,
    HUFFMAN_MAX_PARTS = 32,
    HUFFMAN_PART_SIZE_BYTES = 2,

    // The table of code lengths is a list of numbers: one for each used symbol, and one for each
    // gap between those.
    HUFFMAN_FIRST_LENGTH = 7,
    HUFFMAN_GAP = 1,
    HUFFMAN_MAX_TABLE = 512, // bytes that huffman_write_table() may write
};

typedef enum {
    STREAM_RAW,
    STREAM_CONSTANT,
    STREAM_HUFFMAN,
} stream_form;

SHARED_INLINE stream_form stream_form_of(uint32_t count, uint32_t size) {
    return size == count ? STREAM_RAW : size == 1 ? STREAM_CONSTANT : STREAM_HUFFMAN;
}

SHARED_INLINE uint32_t huffman_part_count(uint32_t count) {
    return HUFFMAN_WAYS * DIVIDE_UP(count, HUFFMAN_WAYS * HUFFMAN_MAX_PART);
}

// The first symbol of a part; that of the part after the last is `count`.
SHARED_INLINE uint32_t huffman_part_start(uint32_t count, uint32_t part) {
    return MIN(part * DIVIDE_UP(count, huffman_part_count(count)), count);
}

// An encoder keeps a stream raw unless this holds. Each part is taken to waste a whole byte, so the
// answer is known before any bit is packed.
SHARED_INLINE bool huffman_pays(uint32_t count, uint32_t table_size, uint32_t code_bits) {
    uint32_t parts = huffman_part_count(count) * (HUFFMAN_PART_SIZE_BYTES + 1);
    return table_size + parts + code_bits / 8 + count / 128 < count;
}

SHARED_INLINE uint32_t huffman_choose_lengths(const uint32_t *keys, uint32_t used, uint32_t *spare,
                                              prefix_tally *tally, uint8_t *lengths) {
    return prefix_choose_lengths(keys, used, HUFFMAN_MAX_LENGTH, spare, tally, lengths);
}

SHARED_INLINE void huffman_assign_codes(const uint8_t *lengths, prefix_tally *tally,
                                        uint16_t *codes) {
    prefix_assign_codes(lengths, HUFFMAN_SYMBOLS, HUFFMAN_MAX_LENGTH, tally, codes);
}

// A number in the table is some zero bits, a one bit, and a field of `width` bits.
SHARED_INLINE void huffman_put_number(field_writer *writer, uint32_t zeros, uint32_t field,
                                      uint32_t width) {
    field_put(writer, (2 * field + 1) << zeros, zeros + 1 + width);
}

// Returns the table's size.
SHARED_INLINE uint32_t huffman_write_table(const uint8_t *lengths, uint8_t *table) {
    field_writer writer = field_writer_to(table);
    uint32_t previous = HUFFMAN_FIRST_LENGTH, gap = 0;
    for (uint32_t symbol = 0; symbol < HUFFMAN_SYMBOLS; symbol++) {
        uint32_t length = lengths[symbol];
        if (length == 0) {
            gap++;
            continue;
        }
        if (gap > 0) {
            uint32_t width = floor_log2(gap);
            huffman_put_number(&writer, 0, HUFFMAN_GAP, 1);
            huffman_put_number(&writer, width, low_bits(gap, width), width);
        }
        bool shorter = length < previous;
        huffman_put_number(&writer, shorter ? previous - length : length - previous, shorter, 1);
        previous = length;
        gap = 0;
    }
    return field_finish(&writer);
}

// Reads the zeros and the one that open a number. It stops at HUFFMAN_MAX_LENGTH zeros, which no
// valid table has.
SHARED_INLINE uint32_t huffman_take_zeros(field_reader *reader) {
    uint32_t bits = field_peek(reader) | 1U << HUFFMAN_MAX_LENGTH;
    uint32_t zeros = floor_log2(bits & (0 - bits));
    reader->position += zeros + 1;
    return zeros;
}

SHARED_INLINE uint32_t huffman_take_field(field_reader *reader, uint32_t width) {
    uint32_t field = low_bits(field_peek(reader), width);
    reader->position += width;
    return field;
}

// Sets the lengths of the used symbols; the others must be 0 already. Returns the table's size, or
// 0 unless it lies within `size` bytes and makes a complete code.
SHARED_INLINE uint32_t huffman_read_table(const uint8_t *bytes, uint32_t size, uint8_t *lengths) {
    field_reader reader = {bytes, size, 0};
    uint32_t length = HUFFMAN_FIRST_LENGTH, filled = 0;
    for (uint32_t symbol = 0; symbol < HUFFMAN_SYMBOLS && filled < HUFFMAN_LOOKUP_SIZE;) {
        uint32_t change = huffman_take_zeros(&reader);
        uint32_t shorter = huffman_take_field(&reader, 1);
        if (change == 0 && shorter == HUFFMAN_GAP) {
            uint32_t width = huffman_take_zeros(&reader);
            symbol += 1U << width | huffman_take_field(&reader, width);
            continue;
        }
        length = shorter ? length - change : length + change;
        if (length == 0 || length > HUFFMAN_MAX_LENGTH)
            return 0;
        lengths[symbol++] = (uint8_t)length;
        filled += (uint32_t)HUFFMAN_LOOKUP_SIZE >> length;
    }
    uint32_t table_size = DIVIDE_UP(reader.position, 8);
    return filled == HUFFMAN_LOOKUP_SIZE && table_size <= size ? table_size : 0;
}

// On the CPU, writes a stream in the smallest of its three forms, and returns its size. It may read
// CODEC_READ_SLACK bytes past the symbols, and overwrite HUFFMAN_MAX_TABLE bytes past that size.
uint32_t huffman_pack_stream(const uint8_t *symbols, uint32_t count, uint8_t *packed);
