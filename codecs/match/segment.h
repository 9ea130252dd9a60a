// A segment while the CPU parses it, and the steps that both of its parsing loops take.
#pragma once

#include "codecs/match/finder.h"

enum {
    MAX_REPEATS = 2
};

typedef struct {
    finder *find;
    uint32_t start, end; // of the positions to search
    uint32_t reach;
    uint32_t repeats[MAX_REPEATS];  // 0 where there is none yet
    uint32_t anchor;                // the previous match's end
    uint32_t previous_start, floor; // its start, and the end of the one before
    segment_match *next;
} segment;

// A bit for each position of a span where `min_length` bytes may match at a repeat offset.
ALWAYS_INLINE uint32_t repeat_hints(const uint8_t *bytes, size_t offset, uint32_t min_length,
                                    bool wide) {
    // Shifting a signed mask assumes that the bytes past the span are equal if the last one is.
    int32_t equal = (int32_t)equal_bytes(bytes, bytes - offset, wide);
    equal &= equal >> 1;
    return (uint32_t)(min_length < 4 ? equal : equal & equal >> 2);
}

ALWAYS_INLINE uint32_t extend_backwards(const uint8_t *plain, uint32_t at, uint32_t offset,
                                        uint32_t floor) {
    for (; LIKELY(at - offset >= 8); at -= 8) {
        uint64_t change = load64(plain + at - 8) ^ load64(plain + at - offset - 8);
        if (LIKELY(change)) {
            at -= (uint32_t)__builtin_clzll(change) / 8;
            return MAX(at, floor);
        }
        if (at <= floor + 8)
            return floor;
    }
    while (at > MAX(floor, offset) && plain[at - 1] == plain[at - offset - 1])
        at--;
    return at;
}

// Inside a long match with a short offset, each position's bytes come again one offset later. Its
// entry would be pushed out of its bucket before any search could see it, so only the last
// positions need indexing. `end` is that of the match.
ALWAYS_INLINE void skip_indexing(const segment *part, uint32_t end, uint32_t offset,
                                 search_plan plan) {
    finder *find = part->find;
    uint64_t kept = (uint64_t)MAX(plan.effort.depth, 2) * offset + (uint64_t)2 * SPAN;
    end = MIN(end, part->end);
    if (find->indexed + kept + SPAN > end)
        return;
    find->indexed = (end - (uint32_t)kept) / SPAN * SPAN;
    if (plan.kind != FIND_TABLE)
        finder_hash(find, find->indexed, plan);
}
