// How the search of codecs/match/search.h changes when its matches are for DEFLATE.
#pragma once

#include "codecs/deflate/codes.h"
#include "codecs/match/search.h"

enum {
    DEFLATE_BUCKET_BITS = 14,
};

// A whole stream has a single section. DEFLATE has a single code for literals and lengths, so its
// prices take a further pass to settle, which the highest level gives them.
SHARED_INLINE search_params deflate_search(int level, bool is_whole) {
    uint32_t weight = (search_is_optimal(level) ? 64 : 24) << 10;
    search_params params = {level + (level == LEVEL_MAX),
                            DEFLATE_MIN_MATCH,
                            {is_whole ? SECTION_ENDLESS : weight, BLOCK_SIZE_MAX, 0, 0},
                            {DEFLATE_WINDOW, DEFLATE_MAX_MATCH, 3, UINT32_MAX, 1, 0, REPEATS_NONE},
                            false};
    return params;
}

// A repeat offset costs as much as any other, but it finds matches shorter than the hashed bytes.
SHARED_INLINE search_effort deflate_effort_of(int level) {
    const uint32_t depths[SEARCH_STEPS] = {0, 0, 2, 4, 8, 16, 32, 64, 128};
    uint32_t depth = depths[level - 1];
    search_effort chosen = search_effort_of(depth ? SEARCH_STEPS : 2 * level - 1);
    chosen.depth = depth;
    chosen.has_distant = false;
    chosen.min_repeat = DEFLATE_MIN_MATCH;
    chosen.min_candidate = SEARCH_HASHED_BYTES;
    return chosen;
}

SHARED_INLINE int deflate_gain(uint32_t length, uint32_t offset) {
    return (int)(SEARCH_LITERAL_BITS * length) - (int)floor_log2(offset) - 5;
}

// The more byte values a block uses, the more a literal costs, and the shorter are the matches
// that save bits.
SHARED_INLINE uint32_t deflate_hashed_bytes(uint32_t byte_values) {
    return byte_values > 128 ? 3 : byte_values > 48 ? 4 : 5;
}
