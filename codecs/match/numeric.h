// How the search of codecs/match/search.h changes in a numeric segment, which is one that consists
// largely of decimal numbers. Both devices use it.
//
// In a table of numbers, a few offsets that step from line to line match most bytes, and cost next
// to nothing. Among many candidates there is also nearly always one that is a digit or two longer
// by chance. It saves less than it seems to, since the repeat offsets would have matched most of
// its bytes, and it pushes one of them out. With the usual gains, a deeper search takes more of
// these and makes a larger file.
//
// So here a short candidate pays for each of its predicted bytes. A byte of a match is predicted if
// one repeat offset also matches it and the two bytes before it in the match. Literals are cheaper
// too, and all steps have the same `lazy`, so that they settle on the same offsets.
#pragma once

#include "codecs/match/search.h"

enum {
    // A segment is numeric if so many of its samples are two digits in a row. Tables of single
    // digits fall short, and should: there the repeat offsets match by chance.
    NUMERIC_SAMPLES = 128,
    NUMERIC_MIN_HITS = 22,
    NUMERIC_SAMPLE_STRIDE = 127, // a prime, so that the samples fall in all columns

    NUMERIC_LITERAL_BITS = 4,
    NUMERIC_LAZY = 2,

    NUMERIC_SHORT_LENGTH = 28, // a longer match is no accident
    NUMERIC_NEAR_BITS = 6,     // an offset of so many bits reaches only the latest lines
    NUMERIC_SHALLOW_DEPTH = 2, // the candidates that every step with buckets sees
    NUMERIC_DEEP_BITS = 6,     // any other counts as this much farther
};

// `first` and `end` bound the segment's positions, of which there is at least one.
SHARED_INLINE bool numeric_sample_hits(const uint8_t *plain, uint32_t first, uint32_t end,
                                       uint32_t sample) {
    uint32_t at = first + sample * NUMERIC_SAMPLE_STRIDE * (end - first) / SEGMENT_SIZE;
    return MAX((uint32_t)plain[at] - '0', (uint32_t)plain[at + 1] - '0') < 10;
}

// Takes a bit for each byte from a position on, which is set if a repeat offset matches that byte.
// Returns a bit for each byte that the offset predicts.
SHARED_INLINE uint32_t numeric_predicted(uint32_t equal) {
    return equal & equal << 1 & equal << 2;
}

// `order` is the candidate's place among those of its position, from 0. With no predicted bytes,
// this is the most that a candidate of this length and offset can gain.
SHARED_INLINE int numeric_candidate_gain(uint32_t length, uint32_t offset, uint32_t order,
                                         uint32_t predicted) {
    uint32_t bits = floor_log2(offset);
    uint32_t farness = MAX(bits, (uint32_t)NUMERIC_NEAR_BITS) - NUMERIC_NEAR_BITS +
                       (order < NUMERIC_SHALLOW_DEPTH ? 0 : NUMERIC_DEEP_BITS);
    uint32_t charged =
        set_bit_count(low_bits(predicted, length <= NUMERIC_SHORT_LENGTH ? length : 0));
    return (int)(NUMERIC_LITERAL_BITS * length) - (int)(bits + 7 + charged * farness * 3 / 4);
}

SHARED_INLINE int numeric_repeat_gain(uint32_t length, uint32_t age) {
    return (int)(NUMERIC_LITERAL_BITS * length) + search_repeat_gain(0, age);
}
