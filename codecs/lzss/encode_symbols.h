// Turns sequences into symbols and extra bits.
#pragma once

#include "codecs/entropy/bit_writer.h"
#include "codecs/lzss/search.h"

enum {
    LZSS_PAST_OFFSETS = LZSS_REPEAT_OFFSETS + 1, // sequences whose offsets can be named
    LZSS_SEQUENCES_AT_ONCE = 512,                // a multiple of any vector's lanes
    LZSS_LONG_LENGTH = LZSS_MIN_MATCH + LZSS_LONG_MATCH,
};

typedef struct {
    uint32_t runs[LZSS_SEQUENCES_AT_ONCE], lengths[LZSS_SEQUENCES_AT_ONCE];
    // The first LZSS_PAST_OFFSETS are those of the sequences before this list.
    uint32_t offsets[LZSS_PAST_OFFSETS + LZSS_SEQUENCES_AT_ONCE];
} lzss_sequences;

// Where each stream's next symbol goes. Up to 16 bytes past it may be overwritten.
typedef struct {
    uint8_t *next[LZSS_STREAMS];
    bit_writer extra;
} lzss_symbol_writer;

void lzss_write_symbols(lzss_symbol_writer *writer, const lzss_sequences *list, uint32_t count);

// The same for each CPU tier.
void lzss_write_vectors_avx2(lzss_symbol_writer *writer, const lzss_sequences *list,
                             uint32_t count);
void lzss_write_vectors_avx512(lzss_symbol_writer *writer, const lzss_sequences *list,
                               uint32_t count);
