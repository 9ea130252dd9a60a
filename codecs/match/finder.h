// What the finders of candidates on the CPU share.
//
// Candidates do not depend on the parse, so a finder runs a little ahead of it, a span at a time,
// in loops with no branch to mispredict. It leaves what it found in a small circular window.
#pragma once

#include "codecs/match/spans.h"

typedef enum {
    FIND_TABLE,
    FIND_BUCKETS, // short buckets, whose entries move up for a new one
    FIND_RINGS,   // long buckets, whose oldest entry is overwritten
    FIND_CHAINS,  // linked lists, for a block too small to pay for clearing the buckets
} finder_kind;

// The search is compiled once for each set of these values.
typedef struct {
    search_effort effort; // but its `depth` is always that of the buckets
    finder_kind kind;
    bool wide;    // the CPU has AVX2
    bool numeric; // the segment is mostly digits; see codecs/match/numeric.h
    bool shallow; // the segment is in its shallow start
} search_plan;

enum {
    FIND_WINDOW = 512,
    FIND_AHEAD = 256, // positions that are looked up in their buckets in one go
    FIND_LANES = 8,   // candidates whose tags are compared at once, and the most in a short bucket
    BUCKET_COUNT = 1 << SEARCH_BUCKET_BITS,
};

typedef struct {
    const uint8_t *plain;
    uint32_t search_end;
    // Positions below this are in the table. With buckets, the next span is hashed already.
    uint32_t indexed;

    // Only the hash table's finder has these.
    cpu_tier tier;
    uint32_t distant_end; // no position from here on has a distant candidate

    // These have an item for each position in the window.
    _Alignas(64) uint32_t indexes[FIND_WINDOW]; // of its bucket, or its place in the hash table
    uint32_t entries[FIND_WINDOW];
    uint32_t found[FIND_WINDOW * FIND_LANES];
    // A tag is the byte of hash in a search_entry(). These masks have a bit for each entry found
    // that has the position's tag. The hash table finds one entry, so there a position has a bit
    // and not a byte. The first span is repeated at the end, so that a load never has to wrap.
    uint8_t hints[FIND_WINDOW + SPAN];

    segment_match matches[SEGMENT_MAX_MATCHES]; // of the latest segment
    _Alignas(64) uint32_t table[];
} finder;

ALWAYS_INLINE size_t in_window(uint32_t position) {
    return position % FIND_WINDOW;
}

ALWAYS_INLINE void finder_hash(finder *find, uint32_t first, search_plan plan) {
    // Hashes past the end are used only for prefetching, so any span will do there.
    hash_span(find->plain, MIN(first, find->search_end), find->indexes + in_window(first),
              find->entries + in_window(first), plan.wide);
}
