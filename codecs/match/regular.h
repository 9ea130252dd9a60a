// Tells, for both devices, whether a zone of the optimal parse is regular: a table whose records
// are matched from one to the next by a few repeat offsets.
//
// Such data has many parses that each look cheapest at their own prices, and that differ in size by
// up to a half. Any change to the search can lead to another of them, so more effort is as likely
// to lose as to gain. All levels therefore parse a regular zone in the same way.
//
// The test must not depend on the level, so it has a greedy parse of its own, of a few samples.
// A position's candidate is the latest earlier one with its hash, or else the sample's first. The
// parse takes it only where no repeat offset matches. Each device has its own loop over positions.
#pragma once

#include "codecs/match/numeric.h"

enum {
    REGULAR_SAMPLES = 4,
    REGULAR_MIN_SAMPLES = 2, // that must be regular for their zone to be
    REGULAR_SAMPLE_SIZE = 2048,
    REGULAR_TABLE_BITS = 10,

    REGULAR_MIN_REPEAT = 3, // the length of a match at a repeat offset
    REGULAR_MIN_NEW = 5,    // and at a new one
    REGULAR_REPEATS_PER_NEW = 8,
};

typedef struct {
    uint16_t latest[1 << REGULAR_TABLE_BITS]; // the position of each hash
} regular_scratch;

typedef struct {
    uint32_t repeated, fresh; // matches at repeat offsets, and at new ones
    uint32_t digits;
} sample_counts;

typedef struct {
    const uint8_t *bytes;
    uint32_t size;
} zone_sample;

typedef struct {
    uint32_t offset; // 0 if there is no match
    bool is_new;
} sample_match;

// The samples are spread over the zone, and overlap if it is short.
SHARED_INLINE zone_sample sample_of_zone(const uint8_t *zone, uint32_t zone_size, uint32_t number) {
    uint32_t size = MIN(zone_size, (uint32_t)REGULAR_SAMPLE_SIZE);
    zone_sample sample = {zone + (zone_size - size) * (2 * number + 1) / (2 * REGULAR_SAMPLES),
                          size};
    return sample;
}

// Only the positions that have four bytes for this are parsed.
SHARED_INLINE uint32_t sample_hash(zone_sample sample, uint32_t at) {
    return load32(sample.bytes + at) * 0x9E3779B1U >> (32 - REGULAR_TABLE_BITS);
}

// Where the match from `at` ends, if that is before `end`.
SHARED_INLINE uint32_t sample_match_end(zone_sample sample, uint32_t at, uint32_t offset,
                                        uint32_t end) {
    while (offset && at < MIN(end, sample.size) && sample.bytes[at] == sample.bytes[at - offset])
        at++;
    return at;
}

SHARED_INLINE sample_match sample_match_at(zone_sample sample, uint32_t at, repeat_offsets repeats,
                                           uint32_t candidate) {
    sample_match match = {0, false};
    for (uint32_t age = 0; age <= NO_REPEAT && !match.offset; age++) {
        match.is_new = age == NO_REPEAT;
        uint32_t offset = match.is_new ? at - candidate : repeat_at(repeats, age);
        uint32_t end = at + (match.is_new ? REGULAR_MIN_NEW : REGULAR_MIN_REPEAT);
        match.offset = sample_match_end(sample, at, offset, end) == end ? offset : 0;
    }
    return match;
}

// A regular sample has REGULAR_REPEATS_PER_NEW matches at repeat offsets for each at a new one.
// Among digits, many new offsets match only by chance, so the more digits, the fewer are needed.
SHARED_INLINE bool is_regular_sample(sample_counts counts, uint32_t size) {
    return (counts.repeated + 1) * (counts.digits + size / REGULAR_REPEATS_PER_NEW) >=
           (counts.fresh + 1) * (size - counts.digits);
}

BEGIN_C_API

bool is_regular_zone(const uint8_t *zone, uint32_t size);

END_C_API
