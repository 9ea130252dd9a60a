// The stages of the lzss decoder: streams become symbols, symbols become batches of checked
// sequences, and those become plain bytes.
#pragma once

#include "codecs/codec.h"
#include "codecs/lzss/format.h"
#include "util/cpu.h"

enum {
    LZSS_STREAM_ROOM = ROUND_UP(LZSS_MAX_SYMBOLS + CODEC_READ_SLACK, 64),
    LZSS_BATCH = 512,
    LZSS_HISTORY = 16,   // offsets kept between batches; more than a symbol can reach
    LZSS_LOOKAHEAD = 24, // sequences by which the fetch of a match leads its copy
};

// Bytes yet to be taken.
typedef struct {
    const uint8_t *next, *end;
} lzss_span;

// Memory that will soon be wanted: the rest of the payload, and the section's place in the block.
typedef struct {
    lzss_span packed, plain;
} lzss_upcoming;

// A section, part of the way through its sequences. CODEC_READ_SLACK bytes can be read after each
// of its streams, and after its extra bits.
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
    uint32_t count, literal_count;
    uint32_t start, end; // in the block
} lzss_batch;

// Points `streams` at the symbols of a section with a sound entry, or fails if a stream is corrupt.
// Raw streams stay in `bytes`, and the others go to `rooms`.
bool lzss_decode_streams(const lzss_entry *entry, const uint8_t *bytes,
                         uint8_t (*rooms)[LZSS_STREAM_ROOM], lzss_span *streams,
                         lzss_upcoming upcoming);

// Takes as many sequences as the section has left or the batch holds. Fails if one is corrupt.
bool lzss_take_batch(lzss_section *section, lzss_batch *batch);

// The quick part of lzss_take_batch(), for each tier that has one. It fills the batch from sequence
// `first` on, a vector at a time, and returns where it stopped: when too few are left, or at a
// vector with one that is rare or wrong. `offsets` are the batch's, and follow the history.
size_t lzss_take_vectors_avx2(lzss_section *section, lzss_batch *batch, uint32_t *offsets,
                              size_t first);
size_t lzss_take_vectors_avx512(lzss_section *section, lzss_batch *batch, uint32_t *offsets,
                                size_t first);

// May also change bytes that follow the batch's, but none from `plain_size` on.
void lzss_copy_batch(const lzss_batch *batch, uint8_t *plain, size_t plain_size);
