// How the zstd encoder uses the search, on either device.
//
// A section becomes one zstd block. Only a light section, one whose weight is below
// ZSTD_LIGHT_WEIGHT, may outgrow that and become several. They take segments while those fit, and
// share the section's tables. Each block starts with no repeat offsets, so that blocks can be
// encoded side by side. Within it, a match is joined to the one before if it follows at once and
// has the same offset.
//
// A block of one repeated byte is an RLE block, unless it comes first, because the zstd command
// before 1.4.4 refuses such a start. A block that would not shrink is a raw block. Only a section's
// last can be one, as the others are light, so no block misses the tables that another has sent.
// Incompressible input is cut into raw blocks of the greatest size.
#pragma once

#include "codecs/match/search.h"
#include "codecs/zstd/blocks.h"
#include "codecs/zstd/format.h"

enum {
    ZSTD_SECTION_WEIGHT = 112 << 10, // half as much gains 0.03%, and makes decoding slower
    ZSTD_LIGHT_WEIGHT = 32 << 10,
    ZSTD_LIGHT_SIZE = 1 << 20,
    ZSTD_SECTION_BLOCKS = ZSTD_LIGHT_SIZE / (ZSTD_BLOCK_MAX - SEGMENT_SIZE - SEGMENT_OVERLAP) + 1,
    ZSTD_SECTION_LITERALS = ZSTD_SECTION_WEIGHT + SEGMENT_SIZE + SEGMENT_OVERLAP,
    ZSTD_SECTION_MATCHES = ZSTD_SECTION_LITERALS / ZSTD_MIN_MATCH + 1,
};

// zstd -3 finds short repeats from megabytes back, where step 3 finds only long ones.
SHARED_INLINE search_params zstd_search(int level) {
    search_params params = {
        level == 3 ? 4 : level,
        ZSTD_MIN_MATCH,
        {ZSTD_SECTION_WEIGHT, ZSTD_BLOCK_MAX, ZSTD_LIGHT_WEIGHT, ZSTD_LIGHT_SIZE},
        {ZSTD_PLAIN_LIMIT, 0, 5, REPEAT_COUNT, 0, 0, REPEATS_ZSTD},
        level > 3};
    return params;
}

// The greatest offset of a level. A reader is faster with a window that fits into its cache.
SHARED_INLINE uint32_t zstd_window(int level) {
    bool has_table = search_effort_of(zstd_search(level).step).depth == 0;
    return has_table ? (uint32_t)SEARCH_PERIOD : (uint32_t)ZSTD_PLAIN_LIMIT;
}

// The test for incompressible data sees only the block itself. At the slow levels, bytes that it
// calls incompressible may still repeat the history, or have frequencies uneven enough for a
// Huffman code to gain.
SHARED_INLINE bool zstd_tests_for_incompressible(const encode_params *params) {
    return !is_slow_level(params->level);
}
