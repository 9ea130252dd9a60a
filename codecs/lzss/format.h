// The layout of an lzss block, for both devices. gcz(5) is the specification.
//
// A sequence is a run of literals and then a match. Each has a one-byte token, which holds a short
// run and a short length itself. Longer ones, and offsets, take a symbol from a stream of their
// own, and perhaps some extra bits.
//
// A payload is a count, a directory entry for each section, and the sections. A section is five
// streams of byte symbols (codecs/entropy/huffman.h) and then its sequences' extra bits.
#pragma once

#include <stdbool.h>

#include "util/bits.h"
#include "util/bytes.h"

typedef enum {
    LZSS_LITERALS,
    LZSS_TOKENS,  // one for each sequence
    LZSS_RUNS,    // one for each token whose run of literals is long
    LZSS_LENGTHS, // one for each token whose match is long
    LZSS_OFFSETS, // one for each token whose offset changes
    LZSS_STREAMS,
} lzss_stream;

enum {
    LZSS_COUNT_SIZE = 2,
    LZSS_ENTRY_SIZE = 8 + 4 * LZSS_STREAMS,
    LZSS_BYTES_PER_SECTION = 16 << 10, // a block has at most one section for so many bytes
    LZSS_MAX_SYMBOLS = 0xFFFF,         // in one stream
    LZSS_MIN_MATCH = 2,

    LZSS_LONG_RUN = 3,    // the token's low two bits
    LZSS_LONG_MATCH = 31, // its next five, which count from LZSS_MIN_MATCH
    LZSS_NEW_OFFSET = 0x80,

    LZSS_PLAIN_LENGTHS = 64, // symbols that stand for themselves
    LZSS_LENGTH_SYMBOLS = 208,

    LZSS_REPEAT_OFFSETS = 8, // symbol k is the offset of the sequence k + 2 back
    LZSS_OFFSET_SYMBOLS = 184,
    LZSS_FIRST_OFFSET = 1, // the repeat offsets of a section start as this
};

typedef struct {
    uint32_t plain_size;
    uint32_t extra_size;
    uint32_t counts[LZSS_STREAMS], sizes[LZSS_STREAMS];
} lzss_entry;

SHARED_INLINE uint32_t lzss_max_sections(uint32_t plain_size) {
    return DIVIDE_UP(plain_size, LZSS_BYTES_PER_SECTION);
}

SHARED_INLINE lzss_entry lzss_read_entry(const uint8_t *bytes) {
    lzss_entry entry;
    entry.plain_size = load32(bytes);
    entry.extra_size = load32(bytes + 4);
    for (size_t i = 0; i < LZSS_STREAMS; i++) {
        entry.counts[i] = load16(bytes + 8 + 4 * i);
        entry.sizes[i] = load16(bytes + 10 + 4 * i);
    }
    return entry;
}

SHARED_INLINE void lzss_write_entry(uint8_t *bytes, const lzss_entry *entry) {
    store32(bytes, entry->plain_size);
    store32(bytes + 4, entry->extra_size);
    for (size_t i = 0; i < LZSS_STREAMS; i++) {
        store16(bytes + 8 + 4 * i, (uint16_t)entry->counts[i]);
        store16(bytes + 10 + 4 * i, (uint16_t)entry->sizes[i]);
    }
}

// Checks what the entry alone can show. That bounds the memory that the section needs.
SHARED_INLINE bool lzss_entry_is_valid(const lzss_entry *entry) {
    uint32_t sequences = entry->counts[LZSS_TOKENS];
    bool valid = entry->plain_size > 0 &&
                 entry->counts[LZSS_LITERALS] + LZSS_MIN_MATCH * sequences <= entry->plain_size;
    for (size_t i = 0; i < LZSS_STREAMS; i++)
        valid = valid && entry->sizes[i] <= entry->counts[i] &&
                (entry->sizes[i] > 0 || entry->counts[i] == 0) &&
                (i == LZSS_LITERALS || entry->counts[i] <= sequences);
    return valid;
}

// Where a stream starts in its section. Stream LZSS_STREAMS is the extra bits.
SHARED_INLINE uint32_t lzss_stream_at(const lzss_entry *entry, uint32_t stream) {
    uint32_t at = 0;
    for (uint32_t i = 0; i < stream; i++)
        at += entry->sizes[i];
    return at;
}

SHARED_INLINE uint64_t lzss_section_size(const lzss_entry *entry) {
    uint64_t size = entry->extra_size;
    for (size_t i = 0; i < LZSS_STREAMS; i++)
        size += entry->sizes[i];
    return size;
}

SHARED_INLINE uint32_t lzss_token(uint32_t run, uint32_t length, bool new_offset) {
    return MIN(run, (uint32_t)LZSS_LONG_RUN) |
           MIN(length - LZSS_MIN_MATCH, (uint32_t)LZSS_LONG_MATCH) << 2 |
           (uint32_t)(new_offset ? LZSS_NEW_OFFSET : 0);
}

SHARED_INLINE uint32_t lzss_token_run(uint32_t token) {
    return token & LZSS_LONG_RUN;
}

// The length of the match, less LZSS_MIN_MATCH.
SHARED_INLINE uint32_t lzss_token_match(uint32_t token) {
    return token >> 2 & LZSS_LONG_MATCH;
}

// A number as a symbol and extra bits.
typedef struct {
    uint32_t symbol, extra, extra_count;
} lzss_number;

// Splits the part of a run or length that its token cannot hold. Each power of two has eight
// symbols.
SHARED_INLINE lzss_number lzss_split_length(uint32_t value) {
    lzss_number number = {value, 0, 0};
    if (value >= LZSS_PLAIN_LENGTHS) {
        number.extra_count = floor_log2(value) - 3;
        number.symbol = 32 + 8 * number.extra_count + (value >> number.extra_count);
        number.extra = low_bits(value, number.extra_count);
    }
    return number;
}

SHARED_INLINE uint32_t lzss_length_extra_count(uint32_t symbol) {
    return symbol < LZSS_PLAIN_LENGTHS ? 0 : symbol / 8 - 5;
}

SHARED_INLINE uint32_t lzss_join_length(uint32_t symbol, uint32_t extra) {
    return symbol < LZSS_PLAIN_LENGTHS
               ? symbol
               : (8 + symbol % 8) << lzss_length_extra_count(symbol) | extra;
}

// The symbol keeps an offset's two lowest bits, which in binary data are mostly zero.
SHARED_INLINE lzss_number lzss_split_offset(uint32_t offset) {
    uint32_t upper = offset / 4 + 2;
    uint32_t count = floor_log2(upper) - 1;
    lzss_number number = {8 * count + 4 * (upper >> count) + offset % 4, low_bits(upper, count),
                          count};
    return number;
}

SHARED_INLINE uint32_t lzss_offset_extra_count(uint32_t symbol) {
    return symbol < LZSS_REPEAT_OFFSETS ? 0 : symbol / 8 - 1;
}

SHARED_INLINE uint32_t lzss_join_offset(uint32_t symbol, uint32_t extra) {
    uint32_t upper = (2 + symbol / 4 % 2) << lzss_offset_extra_count(symbol) | extra;
    return (upper - 2) * 4 + symbol % 4;
}
