// What the finders of candidates share.
//
// Candidates do not depend on the parse, so a finder runs a little ahead of it, a span at a time,
// in loops with no branch to mispredict. It leaves what it found in a small circular window.
#pragma once

#include "codecs/lzss/find_bytes.h"

typedef enum {
    FIND_TABLE,
    FIND_ROWS,   // short rows, shifted to make room
    FIND_RINGS,  // long rows, overwritten in turn
    FIND_CHAINS, // the rows of a block too small to repay a large table
} finder_kind;

// Constants, for which the search is compiled.
typedef struct {
    lzss_level level;
    finder_kind kind;
    bool wide;
} search_plan;

enum {
    FIND_WINDOW = 512,
    FIND_AHEAD = 256, // positions that are looked up in one go
    FIND_LANES = 8,   // candidates that are sifted in one go, and the most in a short row
    FIND_ROW_COUNT = 1 << LZSS_ROW_BITS,
};

typedef struct {
    const uint8_t *plain;
    uint32_t search_end;
    uint32_t indexed; // positions below this are in the index; its own span is hashed already

    // By position in the window.
    _Alignas(64) uint32_t slots[FIND_WINDOW];
    uint32_t entries[FIND_WINDOW];
    uint32_t found[FIND_WINDOW * FIND_LANES];
    // A bit for each entry found that has the position's tag. The first span is repeated at the
    // end.
    uint8_t hints[FIND_WINDOW + SPAN];

    _Alignas(64) uint32_t index[];
} finder;

ALWAYS_INLINE size_t in_window(uint32_t position) {
    return position % FIND_WINDOW;
}

ALWAYS_INLINE void finder_hash(finder *find, uint32_t first, search_plan plan) {
    // Past the end any span will do, since only prefetches see it.
    hash_span(find->plain, MIN(first, find->search_end), plan.kind == FIND_TABLE,
              find->slots + in_window(first), find->entries + in_window(first), plan.wide);
}
