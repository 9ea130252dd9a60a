// Turns sequences into symbols and extra bits.
#pragma once

#include "codecs/entropy/bit_writer.h"
#include "codecs/lzss/search.h"

enum {
    LZSS_HISTORY = LZSS_REPEAT_OFFSETS + 1, // sequences whose offsets can be named
    LZSS_SEQUENCE_BATCH = 512,              // a multiple of any vector's lanes
};

typedef struct {
    uint32_t runs[LZSS_SEQUENCE_BATCH], lengths[LZSS_SEQUENCE_BATCH];
    uint32_t offsets[LZSS_HISTORY + LZSS_SEQUENCE_BATCH]; // after those of the sequences before
} lzss_sequences;

// Where each stream's next symbol goes. Up to 16 bytes past it may be overwritten.
typedef struct {
    uint8_t *next[LZSS_STREAMS];
    bit_writer extra;
} lzss_symbol_writer;

void lzss_write_symbols(lzss_symbol_writer *writer, const lzss_sequences *batch, uint32_t count);
