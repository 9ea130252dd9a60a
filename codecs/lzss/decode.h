// The stages of the lzss decoder: streams become symbols, symbols become batches of checked
// sequences, and those become plain bytes.
#pragma once

#include "codecs/codec.h"
#include "codecs/lzss/format.h"
#include "util/cpu.h"

enum {
    LZSS_STREAM_ROOM = ROUND_UP(LZSS_MAX_SYMBOLS + CODEC_READ_SLACK, 64),
    LZSS_BATCH = 512,
    LZSS_HISTORY = 16, // offsets kept between batches; more than a symbol can reach
    LZSS_LOOKAHEAD = 16,
};

// Bytes yet to be taken. CODEC_READ_SLACK more can be read after them.
typedef struct {
    const uint8_t *next, *end;
} lzss_span;

// A section, part of the way through its sequences.
typedef struct {
    lzss_span streams[LZSS_STREAMS];
    const uint8_t *extra;
    size_t extra_taken, extra_count; // in bits
    uint32_t position, end;          // in the block
    uint32_t history[LZSS_HISTORY];  // the latest offset is last
} lzss_section;

ALWAYS_INLINE size_t lzss_symbols_left(const lzss_section *section, lzss_stream stream) {
    return (size_t)(section->streams[stream].end - section->streams[stream].next);
}

// Sequences that are known to stay within their literals, their section and the block's start.
typedef struct {
    _Alignas(64) uint32_t runs[LZSS_BATCH];
    uint32_t lengths[LZSS_BATCH];
    uint32_t sources[LZSS_BATCH + LZSS_LOOKAHEAD]; // where in the block each match is copied from
    const uint8_t *literals;
    uint32_t count;
    uint32_t start, end; // in the block
} lzss_batch;

// Returns the symbols, which lie in `bytes` or in the LZSS_STREAM_ROOM bytes of `room`, or NULL if
// the stream is corrupt. `size` and `count` are those of a sound entry.
const uint8_t *lzss_decode_stream(const uint8_t *bytes, uint32_t size, uint32_t count,
                                  uint8_t *room);

// Takes as many sequences as the section has left or the batch holds. Fails if one is corrupt.
bool lzss_take_batch(lzss_section *section, lzss_batch *batch);

// The quick part of lzss_take_batch(), for each tier that has one. It fills the batch from sequence
// `first` on, a vector at a time, and returns where it stopped: when too few are left, or
// at a vector with one that is rare or wrong. `offsets` are the batch's, and the history is before.
size_t lzss_take_vectors_avx2(lzss_section *section, lzss_batch *batch, uint32_t *offsets,
                              size_t first);
size_t lzss_take_vectors_avx512(lzss_section *section, lzss_batch *batch, uint32_t *offsets,
                                size_t first);

// May also change bytes that follow the batch's, but none from `plain_size` on.
void lzss_copy_batch(const lzss_batch *batch, uint8_t *plain, size_t plain_size);
