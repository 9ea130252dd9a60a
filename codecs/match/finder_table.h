// The finder of the fastest levels: one candidate for each position, from a table.
#pragma once

#include "codecs/match/finder.h"

enum {
    TABLE_SIZE = 1 << SEARCH_TABLE_BITS
};

_Static_assert((int)SPAN == (int)SEARCH_TABLE_LAG, "a span is looked up before it is entered");

static inline void table_clear(finder *find, uint32_t first) {
    uint32_t indexes[SPAN], entries[SPAN];
    hash_span(find->plain, search_table_default(first), true, indexes, entries, false);
    for (size_t index = 0; index < TABLE_SIZE; index++)
        find->table[index] = entries[0];
}

ALWAYS_INLINE void table_index_span(finder *find, uint32_t first, bool look_up) {
    if (UNLIKELY(first % SEARCH_PERIOD == 0))
        table_clear(find, first);
    size_t span = in_window(first);
    if (look_up) {
#pragma GCC unroll 16
        for (size_t i = 0; i < SPAN; i += 2) {
            uint64_t indexes = load64(&find->indexes[span + i]);
            find->found[span + i] = find->table[(uint32_t)indexes];
            find->found[span + i + 1] = find->table[indexes >> 32];
        }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < SPAN; i += 2)
        find->table[find->indexes[span + i]] = find->entries[span + i];
}

ALWAYS_INLINE void table_hint_span(finder *find, uint32_t first) {
    size_t span = in_window(first);
    for (size_t i = 0; i < SPAN; i++)
        find->hints[span + i] = tags_agree(find->found[span + i], find->entries[span + i]);
}
