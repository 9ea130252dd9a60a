// The blocks of a zstd frame, as RFC 8878 defines them, for an encoder on either device.
//
// A compressed block has its literals first, and then its sequences. A sequence is a run of those
// literals and a match. Each of its three fields is coded as a symbol and extra bits.
#pragma once

#include "codecs/match/repeats.h"

enum {
    ZSTD_BLOCK_MAX = 128 << 10, // of plain bytes
    ZSTD_BLOCK_HEADER_SIZE = 3,
    ZSTD_MIN_MATCH = 3,
};

typedef enum {
    ZSTD_BLOCK_RAW,
    ZSTD_BLOCK_RLE,
    ZSTD_BLOCK_COMPRESSED,
} zstd_block_type;

// `size` counts the plain bytes of an RLE block, and otherwise the bytes that follow the header.
SHARED_INLINE void zstd_write_block_header(uint8_t *header, zstd_block_type type, uint32_t size) {
    uint32_t bits = size << 3 | (uint32_t)type << 1;
    store16(header, (uint16_t)bits);
    header[2] = (uint8_t)(bits >> 16);
}

// The fields of a sequence, in the order in which a block gives their tables.
typedef enum {
    ZSTD_RUN,
    ZSTD_OFFSET,
    ZSTD_LENGTH,
    ZSTD_FIELDS,
} zstd_field;

typedef struct {
    uint32_t symbol, extra_count;
} zstd_code;

// In both codes below, the extra bits are the low bits of the value. The first constant holds their
// number for each eight values, and the second holds what is added to the rest of the value.
SHARED_INLINE zstd_code zstd_run_code(uint32_t run) {
    uint32_t extra = run < 64 ? 0x44332100U >> (run / 8 * 4) & 15 : floor_log2(run);
    uint32_t base = run < 64 ? (uint8_t)(0x15120E0800U >> (8 * extra)) : extra + 18;
    zstd_code code = {base + (run >> extra), extra};
    return code;
}

// It takes a match's length less ZSTD_MIN_MATCH.
SHARED_INLINE zstd_code zstd_length_code(uint32_t length) {
    uint32_t extra = length < 128 ? (uint32_t)(0x5555444433210000U >> (length / 8 * 4)) & 15
                                  : floor_log2(length);
    uint32_t base = length < 128 ? (uint8_t)(0x2724201A1000U >> (8 * extra)) : extra + 35;
    zstd_code code = {base + (length >> extra), extra};
    return code;
}

// What a sequence stores for its offset. After no literals, the values that name the repeat offsets
// shift by one. The latest offset then has no such value, so such a match must have been joined to
// the match before.
SHARED_INLINE uint32_t zstd_offset_value(repeat_offsets repeats, uint32_t offset, uint32_t run) {
    uint32_t age = repeat_age(repeats, offset);
    return age == NO_REPEAT ? offset + REPEAT_COUNT : age + (run > 0);
}

typedef struct {
    uint64_t extra; // the bits of the run, the length and the offset, lowest first
    uint8_t extra_count;
    uint8_t symbols[ZSTD_FIELDS];
} zstd_sequence;

SHARED_INLINE zstd_sequence zstd_code_sequence(uint32_t run, uint32_t length,
                                               uint32_t offset_value) {
    zstd_code run_code = zstd_run_code(run),
              length_code = zstd_length_code(length - ZSTD_MIN_MATCH);
    uint32_t offset_bits = floor_log2(offset_value);
    uint32_t before_offset = run_code.extra_count + length_code.extra_count;
    zstd_sequence coded = {
        low_bits(run, run_code.extra_count) |
            low_bits(length - ZSTD_MIN_MATCH, length_code.extra_count) << run_code.extra_count |
            (uint64_t)low_bits(offset_value, offset_bits) << before_offset,
        (uint8_t)(before_offset + offset_bits),
        {(uint8_t)run_code.symbol, (uint8_t)offset_bits, (uint8_t)length_code.symbol},
    };
    return coded;
}
