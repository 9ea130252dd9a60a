// Tells, for both devices, whether a zone of the optimal parse is regular: a table whose records
// are matched from one to the next by a few repeat offsets.
//
// Such data has many parses that each look cheapest at their own prices, and that differ in size by
// up to a half. Any change to the search can lead to another of them, so more effort is as likely
// to lose as to gain. All levels therefore parse a regular zone in the same way.
//
// The test must not depend on the level, so it has a greedy parse of its own, of a few samples.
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

SHARED_INLINE uint32_t sample_match_length(const uint8_t *bytes, uint32_t size, uint32_t at,
                                           uint32_t offset) {
    uint32_t end = at;
    while (offset && end < size && bytes[end] == bytes[end - offset])
        end++;
    return end - at;
}

// The parse takes a new offset only where no repeat offset matches.
SHARED_INLINE sample_counts parse_sample(const uint8_t *bytes, uint32_t size,
                                         regular_scratch *scratch) {
    memset(scratch, 0, sizeof *scratch);
    repeat_offsets repeats = {0, 0, 0};
    sample_counts counts = {0, 0, 0};
    for (uint32_t at = 0, covered = 0; at + 4 <= size; at++) {
        uint32_t hash = load32(bytes + at) * 0x9E3779B1U >> (32 - REGULAR_TABLE_BITS);
        uint32_t candidate = at - scratch->latest[hash];
        scratch->latest[hash] = (uint16_t)at;
        counts.digits += is_decimal_digit(bytes[at]);
        for (uint32_t age = 0; age <= NO_REPEAT && at >= covered; age++) {
            bool is_new = age == NO_REPEAT;
            uint32_t offset = is_new ? candidate : repeat_at(repeats, age);
            uint32_t length = sample_match_length(bytes, size, at, offset);
            if (length < (is_new ? REGULAR_MIN_NEW : REGULAR_MIN_REPEAT))
                continue;
            counts.repeated += !is_new;
            counts.fresh += is_new;
            covered = at + length;
            repeats = repeats_after(repeats, offset);
        }
    }
    return counts;
}

// The samples are spread over the zone, and overlap if it is short.
//
// A regular sample has REGULAR_REPEATS_PER_NEW matches at repeat offsets for each at a new one.
// Among digits, many new offsets match only by chance, so the more digits, the fewer are needed.
SHARED_INLINE bool is_regular_sample(const uint8_t *zone, uint32_t zone_size, uint32_t sample,
                                     regular_scratch *scratch) {
    uint32_t size = MIN(zone_size, (uint32_t)REGULAR_SAMPLE_SIZE);
    uint32_t start = (zone_size - size) * (2 * sample + 1) / (2 * REGULAR_SAMPLES);
    sample_counts counts = parse_sample(zone + start, size, scratch);
    return (counts.repeated + 1) * (counts.digits + size / REGULAR_REPEATS_PER_NEW) >=
           (counts.fresh + 1) * (size - counts.digits);
}
