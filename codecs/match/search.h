// The search for matches, defined once so that both devices find the same ones. None of it is part
// of a format. Positions count from the start of the block.
//
// Candidates. A candidate is an earlier position whose first bytes have the same hash. Only
// positions below search_end_of() are indexed or searched.
//   - With `depth` 0, a hash table gives one candidate. The block is cut into periods of
//     SEARCH_PERIOD bytes. The candidate is the latest even position with the same
//     search_table_index() that lies in the same period, and before the aligned SEARCH_TABLE_LAG
//     bytes that hold the position. If there is none, it is search_table_default(). So no
//     offset is greater than SEARCH_PERIOD, unless the effort `has_distant`: then some positions
//     get a candidate from codecs/match/distant.h instead.
//   - Otherwise the candidates are the latest `depth` positions in the same search_bucket().
//
// Options. An option is a match that could start at a position. First come those at the repeat
// offsets, which are the segment's latest `repeats` distinct offsets, latest first. Then come those
// at the candidates, nearest first. An option's length is counted up to `horizon`, and up to the
// segment's reach. It is dropped if it is shorter than `min_repeat` or `min_candidate`, or if its
// gain is not above 0. The best option is the first with the highest gain. Segments of
// numbers have an effort and gains of their own, which codecs/match/numeric.h defines.
//
// The parse. Each segment of SEGMENT_SIZE bytes is parsed alone, so that a GPU can parse thousands
// at once. It starts with no repeat offsets. Its matches start at its own positions, and its reach
// lets them end up to SEGMENT_OVERLAP bytes past it.
//   1. Look at `group` positions from the cursor. If none has an option, move the cursor by
//      search_stride() of its distance from the previous match's end, or from the segment's start.
//   2. From the first that has one, move on by k while, for the least k from 1 to `lazy`, the
//      position k ahead is in the segment and its best gain exceeds this one's by more than k.
//   3. Extend that match forwards, up to the reach. Extend it backwards, but not past the end of
//      the match before the previous one, or the segment's start, or where its source would
//      precede position 0. If it now starts inside or before the previous match, it replaces that
//      one if it starts before that one's start + SEARCH_SWALLOW; otherwise it is cut to start at
//      that one's end.
//   4. Its offset becomes the latest, and the cursor goes to its end.
//
// Seams. A seam is where two segments meet. A segment's bytes begin at the end of the last match of
// the segment before, if that reaches into it. segment_cut_at_seam() fits its matches to that.
//
// Sections. A section is the bytes of some whole segments, which a writer codes with one set of
// entropy tables. It takes segments as long as section_has_room(), unless the optimal parse finds
// that the data has changed.
#pragma once

#include "codecs/codec.h"
#include "codecs/match/prices.h"

enum {
    SEGMENT_SIZE = 16 << 10,
    SEGMENT_OVERLAP = 4 << 10,
    SEGMENT_MAX_MATCHES = SEGMENT_SIZE / 2, // no format has matches of one byte

    SEARCH_SWALLOW = 3,

    SEARCH_TABLE_BITS = 14,
    SEARCH_TABLE_LAG = 32,
    SEARCH_PERIOD = 1 << 20,

    SEARCH_BUCKET_BITS = 16,
    SEARCH_HASHED_BYTES = 5,

    SEARCH_LITERAL_BITS = 5,       // what a literal is assumed to cost
    SEARCH_STEPS = LEVEL_FAST_MAX, // of effort; the steps above are those of optimal.h
};

typedef struct {
    uint32_t depth, repeats, lazy, group, horizon, min_repeat, min_candidate;
    bool has_distant;
} search_effort;

// A candidate from a bucket must match all the hashed bytes. So a finder may skip those whose hash
// differs in other bits, and may try entries of other buckets, without changing the result.
SHARED_INLINE search_effort search_effort_of(int step) {
    const search_effort steps[SEARCH_STEPS] = {
        {0, 1, 0, 32, 32, 4, 4, false},
        {0, 2, 1, 32, 32, 4, 4, false},
        {0, 2, 2, 32, 64, 2, 4, true},
        {2, 2, 1, 4, 64, 2, SEARCH_HASHED_BYTES, false},
        {4, 2, 2, 4, 128, 2, SEARCH_HASHED_BYTES, false},
        {8, 2, 2, 4, 256, 2, SEARCH_HASHED_BYTES, false},
        {16, 2, 2, 4, 256, 2, SEARCH_HASHED_BYTES, false},
        {64, 2, 2, 4, 256, 2, SEARCH_HASHED_BYTES, false},
        {128, 2, 2, 4, 256, 2, SEARCH_HASHED_BYTES, false},
    };
    // The chooser of filters estimates the optimal parse by the deepest lazy search.
    return steps[MIN(step, (int)SEARCH_STEPS) - 1];
}

// Eight bytes can be loaded at any position below this.
SHARED_INLINE uint32_t search_end_of(uint32_t plain_size) {
    return plain_size < 8 ? 0 : plain_size - 7;
}

// Both hashes take the eight bytes at a position. They multiply in 32 bits, which GPUs and vector
// units do fastest. This one depends on the first six bytes.
SHARED_INLINE uint32_t search_table_index(uint64_t bytes) {
    return ((uint32_t)bytes * 0x9E3779B1U + (uint32_t)(bytes >> 16) * 0x85EBCA77U) >>
           (32 - SEARCH_TABLE_BITS);
}

// `first` is where the period starts.
SHARED_INLINE uint32_t search_table_default(uint32_t first) {
    return first > 0 ? first - 1 : 0;
}

SHARED_INLINE uint32_t search_hash(uint64_t bytes) {
    return (uint32_t)bytes * 0x9E3779B1U + (uint32_t)(bytes >> 8) * 0x85EBCA77U;
}

SHARED_INLINE uint32_t search_bucket(uint32_t hash) {
    return hash >> (32 - SEARCH_BUCKET_BITS);
}

// An entry of a bucket is a position above a tag. The tag is a further byte of the hash, which
// rules out most false candidates without a look at their bytes.
SHARED_INLINE uint32_t search_entry(uint32_t hash, uint32_t position) {
    return position << 8 | (hash >> (24 - SEARCH_BUCKET_BITS) & 0xFF);
}

// A match's gain is an estimate of the bits that it saves over literals.
SHARED_INLINE int search_candidate_gain(uint32_t length, uint32_t offset) {
    return (int)(SEARCH_LITERAL_BITS * length) - (int)floor_log2(offset) - 9;
}

// The latest repeat offset has the age 0.
SHARED_INLINE int search_repeat_gain(uint32_t length, uint32_t age) {
    return (int)(SEARCH_LITERAL_BITS * length) - (int)(3 * age) - 4;
}

// The longer nothing has matched, the fewer positions are tried.
SHARED_INLINE uint32_t search_stride(uint32_t group, uint32_t distance) {
    return group * (1 + distance / 128);
}

// A GPU loads and stores it in one instruction.
typedef struct __attribute__((aligned(8))) {
    uint16_t start, end; // from the segment's first position
    uint32_t offset;
} segment_match;

// Returns false if too little of the match lies after the seam. Otherwise cuts off what lies
// before.
SHARED_INLINE bool segment_cut_at_seam(segment_match *match, uint32_t seam, uint32_t min_length) {
    match->start = (uint16_t)MAX((uint32_t)match->start, seam);
    return match->end >= seam + min_length;
}

// As the limit of a weight, it makes each block a single section.
#define SECTION_ENDLESS UINT32_MAX

typedef struct {
    uint32_t weight;     // a section is full once its weight has reached this
    uint32_t plain_size; // which it exceeds only while it is light
    uint32_t light_weight, light_plain_size;
} section_limits;

// The weight stands for the coded size, which is not known yet.
SHARED_INLINE uint32_t section_weight(uint32_t literals, uint32_t matches) {
    return literals + 3 * matches;
}

// Whether a section of this weight takes another segment, which would bring it to `plain_size`.
SHARED_INLINE bool section_has_room(section_limits limits, uint32_t weight, uint32_t plain_size) {
    uint32_t most = weight < limits.light_weight ? limits.light_plain_size : limits.plain_size;
    return weight < limits.weight && plain_size <= most;
}

// What a writer asks of the search.
typedef struct {
    int step;            // for search_effort_of()
    uint32_t min_length; // of a match in its format: 2 or 3
    section_limits sections;
    cost_model costs;
    bool detects_tables; // whether it looks for segments of numbers, and for regular zones
} search_params;

SHARED_INLINE bool search_is_optimal(int step) {
    return step > SEARCH_STEPS;
}

// The search takes whole segments of a block's history as the start of the block, and indexes them
// without parsing them. All positions then count from there. On the CPU only the optimal parse
// does.
SHARED_INLINE uint32_t search_history(uint32_t history_size) {
    return history_size / SEGMENT_SIZE * SEGMENT_SIZE;
}

// The bytes of a block that are parsed, if its last `literal_tail` are to stay literals. The parser
// takes them for the whole block.
SHARED_INLINE uint32_t search_parsed_size(uint32_t plain_size, uint32_t literal_tail) {
    return MIN(ROUND_UP(plain_size - literal_tail, SEGMENT_SIZE), plain_size);
}

SHARED_INLINE search_effort search_effort_for(search_params params) {
    search_effort effort = search_effort_of(params.step);
    effort.min_repeat = MAX(effort.min_repeat, params.min_length);
    return effort;
}
