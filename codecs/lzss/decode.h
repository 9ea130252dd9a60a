// The stages of the lzss decoder on the CPU. A section's streams are decoded into symbols, those
// are read into lists of checked sequences, and each list is then copied out as plain bytes.
#pragma once

#include "codecs/codec.h"
#include "codecs/lzss/format.h"
#include "util/cpu.h"

enum {
    LZSS_STREAM_ROOM = ROUND_UP(LZSS_MAX_SYMBOLS + CODEC_READ_SLACK, 64),
    LZSS_LIST_MAX = 512,
    LZSS_OFFSETS_KEPT = 16, // from one list to the next; no repeat offset reaches so far back
    LZSS_LOOKAHEAD = 24,    // a match is prefetched this many sequences before it is copied
};

// Bytes yet to be taken.
typedef struct {
    const uint8_t *next, *end;
} lzss_cursor;

// Memory to prefetch: the rest of the payload, and the section's part of the output.
typedef struct {
    lzss_cursor packed, plain;
} lzss_upcoming;

// The reader's state within a section. CODEC_READ_SLACK bytes can be read after each of its
// streams, and after its extra bits.
typedef struct {
    lzss_entry entry;
    const uint8_t *bytes; // where the section starts in the payload
    lzss_cursor streams[LZSS_STREAMS];
    const uint8_t *extra;
    size_t extra_taken, extra_count;          // in bits
    uint32_t position, end;                   // in the block
    uint32_t past_offsets[LZSS_OFFSETS_KEPT]; // the latest offset is last
} lzss_section;

ALWAYS_INLINE size_t lzss_symbols_left(const lzss_section *section, lzss_stream stream) {
    return (size_t)(section->streams[stream].end - section->streams[stream].next);
}

// Sequences that are known to stay within their literals, their section and the block's start.
typedef struct {
    _Alignas(64) uint32_t runs[LZSS_LIST_MAX];
    uint32_t lengths[LZSS_LIST_MAX];
    // Where in the block each match is copied from.
    uint32_t sources[LZSS_LIST_MAX + LZSS_LOOKAHEAD];
    const uint8_t *literals;
    uint32_t count, literal_count;
    uint32_t start, end; // in the block
} lzss_sequences;

// The sections of a payload that are yet to be opened.
typedef struct {
    lzss_cursor entries, sections;
    uint32_t position, plain_size;
} lzss_directory;

// These three return false if they find the payload corrupt.
bool lzss_open_directory(lzss_directory *directory, const uint8_t *packed, size_t packed_size,
                         size_t plain_size);
bool lzss_open_section(lzss_directory *directory, lzss_section *section);
// Appends the literals that follow the last sequence.
bool lzss_close_section(const lzss_section *section, uint8_t *plain);

static inline bool lzss_has_sections(const lzss_directory *directory) {
    return directory->entries.next < directory->entries.end;
}

// Whether the sections that were opened fill both the payload and the block.
static inline bool lzss_took_everything(const lzss_directory *directory) {
    return directory->sections.next == directory->sections.end &&
           directory->position == directory->plain_size;
}

static inline lzss_upcoming lzss_upcoming_of(const lzss_directory *directory,
                                             const lzss_section *section, const uint8_t *plain) {
    return (lzss_upcoming){.packed = {section->extra, directory->sections.end},
                           .plain = {plain + section->position, plain + section->end}};
}

// Points a section's `streams` at its symbols. Raw streams stay where they are, and the others are
// decoded into `rooms`, one for each stream. `modelled` is for lzans, and has a bit for each stream
// that it decodes there itself, unless that is raw or constant. Returns false if one is corrupt.
bool lzss_decode_streams(lzss_section *section, uint32_t modelled,
                         uint8_t (*rooms)[LZSS_STREAM_ROOM], lzss_upcoming upcoming);

// Reads as many sequences as are left, or as fit into the list. Returns false if one is corrupt.
bool lzss_read_sequences(lzss_section *section, lzss_sequences *list);

// The fast path of lzss_read_sequences(), for AVX2 and AVX-512. It fills the list from index
// `first`, a SIMD vector at a time, and returns the index where it stopped. It stops when too few
// sequences are left, or before a vector with a rare or corrupt one. `offsets` receives the
// offsets, and has the earlier ones before it.
size_t lzss_take_vectors_avx2(lzss_section *section, lzss_sequences *list, uint32_t *offsets,
                              size_t first);
size_t lzss_take_vectors_avx512(lzss_section *section, lzss_sequences *list, uint32_t *offsets,
                                size_t first);

// It may overwrite bytes after the list's end, but none from `plain_size` on.
void lzss_copy_sequences(const lzss_sequences *list, uint8_t *plain, size_t plain_size);
