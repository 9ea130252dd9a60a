// A stream of byte symbols: its three forms, and its Huffman code. Both devices run this code, so
// they build the same tables and refuse the same ones.
#pragma once

#include <stdbool.h>

#include "util/bits.h"

enum {
    HUFFMAN_SYMBOLS = 256,
    HUFFMAN_MAX_LENGTH = 11,
    HUFFMAN_LOOKUP_SIZE = 1 << HUFFMAN_MAX_LENGTH,

    HUFFMAN_WAYS = 4, // parts come in fours, for a CPU to interleave
    HUFFMAN_MAX_PART = 2048,
    HUFFMAN_MAX_PARTS = 32,
    HUFFMAN_PART_SIZE_BYTES = 2,

    // The table is a number for each used symbol, or for each gap between them.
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

SHARED_INLINE uint32_t huffman_key(uint32_t frequency, uint32_t symbol) {
    return frequency << 8 | symbol;
}

// Counts the leaves at each depth of a Huffman tree, the too deep ones at the limit. `weights`
// ascend; the tree is built in their place, as Moffat and Katajainen showed.
SHARED_INLINE void huffman_count_depths(uint32_t *weights, uint32_t used, uint32_t *at_depth) {
    uint32_t leaf = 0, node = 0;
    for (uint32_t next = 0; next + 1 < used; next++) {
        uint32_t sum = 0;
        for (int child = 0; child < 2; child++) {
            if (leaf < used && (node == next || weights[leaf] <= weights[node])) {
                sum += weights[leaf++];
            } else {
                sum += weights[node];
                weights[node++] = next; // now its parent
            }
        }
        weights[next] = sum;
    }
    weights[used - 2] = 0;
    at_depth[1] = 2;
    for (uint32_t i = used - 2; i-- > 0;) {
        uint32_t depth = weights[i] = weights[weights[i]] + 1;
        at_depth[MIN(depth, (uint32_t)HUFFMAN_MAX_LENGTH)]--;
        at_depth[MIN(depth + 1, (uint32_t)HUFFMAN_MAX_LENGTH)] += 2;
    }
}

// Makes room for the leaves that were raised, by pushing the deepest others down.
SHARED_INLINE void huffman_limit_depths(uint32_t *at_depth) {
    uint32_t filled = 0;
    for (uint32_t depth = 1; depth <= HUFFMAN_MAX_LENGTH; depth++)
        filled += at_depth[depth] << (HUFFMAN_MAX_LENGTH - depth);
    for (; filled > HUFFMAN_LOOKUP_SIZE; filled--) {
        uint32_t depth = HUFFMAN_MAX_LENGTH - 1;
        while (at_depth[depth] == 0)
            depth--;
        at_depth[depth]--;
        at_depth[depth + 1] += 2;
        at_depth[HUFFMAN_MAX_LENGTH]--;
    }
}

// `keys` are those of the used symbols, at least two, in ascending order; `spare` has room for as
// many. Sets those symbols' lengths, and returns the bits that all their codes will take.
SHARED_INLINE uint32_t huffman_choose_lengths(const uint32_t *keys, uint32_t used, uint32_t *spare,
                                              uint8_t *lengths) {
    uint32_t at_depth[HUFFMAN_MAX_LENGTH + 1] = {0};
    for (uint32_t i = 0; i < used; i++)
        spare[i] = keys[i] >> 8;
    huffman_count_depths(spare, used, at_depth);
    huffman_limit_depths(at_depth);
    uint32_t bits = 0;
    for (uint32_t length = HUFFMAN_MAX_LENGTH; length > 0; length--) {
        for (uint32_t i = 0; i < at_depth[length]; i++, keys++) {
            lengths[*keys & 0xFF] = (uint8_t)length;
            bits += (*keys >> 8) * length;
        }
    }
    return bits;
}

SHARED_INLINE uint32_t huffman_reverse(uint32_t code, uint32_t length) {
#ifdef __CUDA_ARCH__
    return __brev(code) >> (32 - length);
#else
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0F0F) << 4 | (code >> 4 & 0x0F0F);
    return ((code & 0xFF) << 8 | code >> 8) >> (16 - length);
#endif
}

// The canonical code of each used symbol, with its first bit lowest.
SHARED_INLINE void huffman_assign_codes(const uint8_t *lengths, uint16_t *codes) {
    uint32_t next[HUFFMAN_MAX_LENGTH + 2] = {0};
    for (uint32_t symbol = 0; symbol < HUFFMAN_SYMBOLS; symbol++)
        if (lengths[symbol])
            next[lengths[symbol] + 1]++;
    for (uint32_t length = 2; length <= HUFFMAN_MAX_LENGTH; length++)
        next[length] = 2 * (next[length] + next[length - 1]);
    for (uint32_t symbol = 0; symbol < HUFFMAN_SYMBOLS; symbol++)
        if (lengths[symbol])
            codes[symbol] = (uint16_t)huffman_reverse(next[lengths[symbol]]++, lengths[symbol]);
}

// So many zeros, a one, and a field.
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

// A run too long for any table counts as HUFFMAN_MAX_LENGTH.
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
