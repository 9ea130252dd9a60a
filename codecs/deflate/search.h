// How the search of codecs/lzss/search.h changes when its matches are for DEFLATE.
#pragma once

#include "codecs/deflate/codes.h"
#include "codecs/lzss/search.h"

enum {
    DEFLATE_ROW_BITS = 14,
};

// A recent offset costs as much as any other, but it finds matches shorter than the hashed prefix.
SHARED_INLINE lzss_level deflate_level_of(int level) {
    const uint32_t depths[LEVEL_MAX] = {0, 0, 2, 4, 8, 16, 32, 64, 128};
    lzss_level chosen = lzss_level_of(depths[level - 1] ? LEVEL_MAX : 2 * level - 1);
    chosen.depth = depths[level - 1];
    chosen.min_recent = DEFLATE_MIN_MATCH;
    chosen.min_candidate = LZSS_ROW_PREFIX;
    return chosen;
}

SHARED_INLINE int deflate_gain(uint32_t length, uint32_t offset) {
    return (int)(LZSS_LITERAL_BITS * length) - (int)floor_log2(offset) - 5;
}

// The more byte values a block uses, the dearer its literals, and the shorter the matches that pay.
SHARED_INLINE uint32_t deflate_prefix(uint32_t byte_values) {
    return byte_values > 128 ? 3 : byte_values > 48 ? 4 : 5;
}
