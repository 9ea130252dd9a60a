// The finder of the fastest levels: one candidate for each position, from a table.
#pragma once

#include "codecs/lzss/find.h"

enum {
    TABLE_SLOTS = 1 << LZSS_TABLE_BITS
};

_Static_assert((int)SPAN == (int)LZSS_TABLE_LAG, "a span is looked up before it is entered");

static inline void table_clear(finder *find) {
    uint32_t slots[SPAN], entries[SPAN];
    hash_span(find->plain, 0, true, slots, entries, false);
    for (size_t slot = 0; slot < TABLE_SLOTS; slot++)
        find->index[slot] = entries[0];
}

ALWAYS_INLINE void table_index_span(finder *find, uint32_t first, bool look_up) {
    if (UNLIKELY(first % LZSS_REGION == 0))
        table_clear(find);
    size_t span = in_window(first);
    if (look_up) {
#pragma GCC unroll 16
        for (size_t i = 0; i < SPAN; i += 2) {
            uint64_t slots = load64(&find->slots[span + i]);
            find->found[span + i] = find->index[(uint32_t)slots];
            find->found[span + i + 1] = find->index[slots >> 32];
        }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < SPAN; i += 2)
        find->index[find->slots[span + i]] = find->entries[span + i];
}

ALWAYS_INLINE void table_hint_span(finder *find, uint32_t first) {
    size_t span = in_window(first);
    for (size_t i = 0; i < SPAN; i++)
        find->hints[span + i] = tags_agree(find->found[span + i], find->entries[span + i]);
}
