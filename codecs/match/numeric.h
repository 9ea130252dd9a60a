// How the search of codecs/match/search.h changes in tables of decimal numbers, for both devices.
//
// In a table of numbers, a few offsets that step from line to line match most bytes, and cost next
// to nothing. Among many candidates there is also nearly always one that is a digit or two longer
// by chance. It saves less than it seems to, since the repeat offsets would have matched most of
// its bytes, and it pushes one of them out. With the usual gains, a deeper search takes more of
// these and makes a larger file.
//
// So a segment with many digits has a shallow start: every step parses it as SHALLOW_STEP does,
// until its matches at new offsets outnumber those at repeat offsets by SHALLOW_LEAD. A regular
// table never gets that far, and so has the same matches at every step.
//
// In a numeric segment, which has many numbers of several digits, a short candidate also pays for
// each of its predicted bytes. A byte of a match is predicted if one repeat offset also matches it
// and the two bytes before it in the match. Literals are cheaper too, and `lazy` is always the
// same.
#pragma once

#include "codecs/match/search.h"

enum {
    NUMERIC_SAMPLES = 128,
    NUMERIC_SAMPLE_STRIDE = 127, // a prime, so that the samples fall in all columns
    // A segment is numeric if so many of its samples are two digits in a row. Tables of single
    // digits fall short, and should: there the repeat offsets match by chance.
    NUMERIC_MIN_PAIRS = 22,

    TABLE_BYTES_PER_DIGIT = 8, // text with fewer digits is not taken for a table of numbers

    SHALLOW_STEP = 4, // the first with hash buckets
    SHALLOW_LEAD = 16,

    NUMERIC_LITERAL_BITS = 4,
    NUMERIC_LAZY = 2,

    NUMERIC_SHORT_LENGTH = 28, // a longer match is no accident
    NUMERIC_NEAR_BITS = 6,     // an offset of so many bits reaches only the latest lines
    NUMERIC_SHALLOW_DEPTH = 2, // the candidates of SHALLOW_STEP
    NUMERIC_DEEP_BITS = 6,     // any other counts as this much farther
    NUMERIC_DEPTH_MAX = 16,    // later candidates lose as often as they gain, and are dropped
};

SHARED_INLINE bool is_decimal_digit(uint8_t byte) {
    return (uint32_t)byte - '0' < 10;
}

// `first` and `end` bound the segment's positions, of which there is at least one.
SHARED_INLINE uint32_t numeric_sample_at(uint32_t first, uint32_t end, uint32_t sample) {
    return first + sample * NUMERIC_SAMPLE_STRIDE * (end - first) / SEGMENT_SIZE;
}

// What the samples of a segment show.
typedef struct {
    uint32_t digits, pairs;
} digit_counts;

SHARED_INLINE bool is_numeric(digit_counts counts) {
    return counts.pairs >= NUMERIC_MIN_PAIRS;
}

SHARED_INLINE bool starts_shallow(digit_counts counts) {
    return is_numeric(counts) || counts.digits >= NUMERIC_SAMPLES / TABLE_BYTES_PER_DIGIT;
}

SHARED_INLINE search_effort shallow_effort_for(uint32_t min_length) {
    search_effort effort = search_effort_of(SHALLOW_STEP);
    effort.min_repeat = MAX(effort.min_repeat, min_length);
    return effort;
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
    if (order >= NUMERIC_DEPTH_MAX)
        return 0;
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
