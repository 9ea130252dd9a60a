// What the lzss encoder does, defined once so that both devices write the same bytes. None of it
// is part of the format. Positions count from the start of the block.
//
// Candidates. Only positions below lzss_search_end() are indexed or searched.
//   - With `depth` 0, a table: the block is cut into regions of LZSS_REGION bytes, and a position's
//     one candidate is the latest even position with its lzss_table_slot() that lies in its region
//     and before its aligned window of LZSS_TABLE_LAG bytes; failing that, position 0.
//   - Otherwise rows: its candidates are the latest `depth` earlier positions with its lzss_row().
//
// Options. At a position, in this order: the segment's latest `recents` distinct offsets that
// reach no further back than position 0, latest first; then the candidates before the position,
// nearest first. An option's length is counted up to `horizon` and up to the segment's reach. It is
// dropped if that is below `min_recent` or `min_candidate`, or if its gain is not above 0. The
// best option is the first with the highest gain.
//
// The parse. Each segment of LZSS_SEGMENT bytes is parsed alone, with no recent offsets at first.
// Matches are sought at its own positions, and may reach LZSS_OVERLAP bytes past it.
//   1. Look at `group` positions from the cursor. If none has an option, move the cursor by
//      lzss_stride() of its distance from the previous match's end, or from the segment's start.
//   2. From the first that has one, move on by k while, for the least k from 1 to `lazy`, the
//      position k ahead is in the segment and its best gain exceeds this one's by more than k.
//   3. Extend that match forwards, up to the reach. Extend it backwards, but not past the end of
//      the match before the previous one, or the segment's start, or where its source would
//      precede position 0. If it now starts inside or before the previous match, it replaces that
//      one if it starts before that one's start + LZSS_SWALLOW; otherwise it is cut to start at
//      that one's end.
//   4. Its offset becomes the latest, and the cursor goes to its end.
//
// Seams. A segment's bytes begin at the end of the last match of the segment before, if that
// reaches into it. Its matches are cut to begin there too, and dropped if then too short.
//
// Sections. A section is the bytes of whole segments. It ends once lzss_weight() of its literals
// and matches is LZSS_SECTION_WEIGHT or more, and at the end of the block.
//
// Symbols. An offset is coded as that of the nearest earlier sequence that has it, if one is near
// enough. A stream of one repeated symbol is constant; others follow huffman_pays().
#pragma once

#include "codecs/codec.h"
#include "codecs/lzss/format.h"

enum {
    LZSS_SEGMENT = LZSS_BYTES_PER_SECTION,
    LZSS_OVERLAP = 4 << 10,
    LZSS_SEGMENT_MATCHES = LZSS_SEGMENT / LZSS_MIN_MATCH,
    LZSS_SWALLOW = 3,
    LZSS_SECTION_WEIGHT = 36 << 10,

    LZSS_TABLE_BITS = 14,
    LZSS_TABLE_LAG = 32,
    LZSS_REGION = 1 << 20,

    LZSS_ROW_BITS = 16,
    LZSS_ROW_PREFIX = 5, // bytes hashed

    LZSS_LITERAL_BITS = 5, // what a literal is taken to cost
};

typedef struct {
    uint32_t depth, recents, lazy, group, horizon, min_recent, min_candidate;
} lzss_level;

// A candidate from a row is no shorter than the hashed prefix, so a filter on more bits of the hash
// changes nothing, nor does a stray entry from another row.
SHARED_INLINE lzss_level lzss_level_of(int level) {
    const lzss_level levels[LEVEL_MAX] = {
        {0, 1, 0, 32, 32, 4, 4},
        {0, 2, 1, 32, 32, 4, 4},
        {0, 2, 2, 32, 64, 2, 4},
        {2, 2, 1, 4, 64, 2, LZSS_ROW_PREFIX},
        {4, 2, 2, 4, 128, 2, LZSS_ROW_PREFIX},
        {8, 2, 2, 4, 256, 2, LZSS_ROW_PREFIX},
        {16, 2, 2, 4, 256, 2, LZSS_ROW_PREFIX},
        {64, 2, 2, 4, 256, 2, LZSS_ROW_PREFIX},
        {128, 2, 2, 4, 256, 2, LZSS_ROW_PREFIX},
    };
    return levels[level - 1];
}

// A match within its segment.
typedef struct {
    uint16_t start, end; // from the segment's first position
    uint32_t offset;
} lzss_match;

// Eight bytes can be loaded at any position below this.
SHARED_INLINE uint32_t lzss_search_end(uint32_t plain_size) {
    return plain_size < 8 ? 0 : plain_size - 7;
}

// Both hashes take the eight bytes at a position, and multiply in 32 bits, as GPUs and vector
// units do best. This one is of the first six.
SHARED_INLINE uint32_t lzss_table_slot(uint64_t bytes) {
    return ((uint32_t)bytes * 0x9E3779B1U + (uint32_t)(bytes >> 16) * 0x85EBCA77U) >>
           (32 - LZSS_TABLE_BITS);
}

SHARED_INLINE uint32_t lzss_row_hash(uint64_t bytes) {
    return (uint32_t)bytes * 0x9E3779B1U + (uint32_t)(bytes >> 8) * 0x85EBCA77U;
}

SHARED_INLINE uint32_t lzss_row(uint32_t hash) {
    return hash >> (32 - LZSS_ROW_BITS);
}

// What a row holds: a position, and in the low byte more of its hash.
SHARED_INLINE uint32_t lzss_row_entry(uint32_t hash, uint32_t position) {
    return position << 8 | (hash >> (24 - LZSS_ROW_BITS) & 0xFF);
}

// Gains are bits saved.
SHARED_INLINE int lzss_candidate_gain(uint32_t length, uint32_t offset) {
    return (int)(LZSS_LITERAL_BITS * length) - (int)floor_log2(offset) - 9;
}

SHARED_INLINE int lzss_recent_gain(uint32_t length, uint32_t age) {
    return (int)(LZSS_LITERAL_BITS * length) - (int)(3 * age) - 4;
}

// The longer nothing has matched, the fewer positions are tried.
SHARED_INLINE uint32_t lzss_stride(uint32_t group, uint32_t distance) {
    return group * (1 + distance / 128);
}

SHARED_INLINE uint32_t lzss_weight(uint32_t literals, uint32_t matches) {
    return literals + 3 * matches;
}

// Noise is stored without a search. A block is noise if a sample of its bytes is flat, and its
// anchors do not repeat. Anchors depend on the bytes and not on the position, so a repeat is seen
// at any distance.
enum {
    LZSS_NOISE_MIN_SIZE = 64 << 10,
    // The sample is the first LZSS_SAMPLE_RUN bytes of each whole LZSS_SAMPLE_STRIDE.
    LZSS_SAMPLE_RUN = 32,
    LZSS_SAMPLE_STRIDE = 17 * LZSS_SAMPLE_RUN,
    LZSS_ANCHOR_BITS = 20,
};

// `squares` is the sum of the squares of the byte values' counts in the sample.
SHARED_INLINE bool lzss_sample_is_flat(uint32_t plain_size, uint64_t squares) {
    uint64_t count = (uint64_t)(plain_size / LZSS_SAMPLE_STRIDE) * LZSS_SAMPLE_RUN;
    uint64_t even = count * count / 256;
    return plain_size >= LZSS_NOISE_MIN_SIZE && squares <= even + even / 256 + count + count / 2;
}

// An anchor is a searched position whose first two bytes are equal.
SHARED_INLINE uint32_t lzss_anchor_slot(uint64_t bytes) {
    return (uint32_t)(bytes * 0x9E3779B185EBCA87U >> (64 - LZSS_ANCHOR_BITS));
}

// `repeats` is the number of anchors less that of their distinct slots.
SHARED_INLINE bool lzss_anchors_are_unique(uint32_t plain_size, uint32_t anchors,
                                           uint32_t repeats) {
    uint64_t by_chance = (uint64_t)anchors * anchors >> (LZSS_ANCHOR_BITS + 1);
    return anchors >= plain_size / 512 && anchors <= plain_size / 128 &&
           repeats <= by_chance + anchors / 512 + 1;
}
