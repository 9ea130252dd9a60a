// How the zstd encoder uses the search, on either device.
//
// Each section becomes one zstd block. Within it, a match is joined to the one before if it follows
// at once and has the same offset. A section of one repeated byte is an RLE block, unless it comes
// first, because the zstd command before 1.4.4 refuses such a start. A section that would not
// shrink is a raw block, and an incompressible block is cut into raw blocks of the greatest size.
#pragma once

#include "codecs/match/search.h"
#include "codecs/zstd/format.h"

enum {
    ZSTD_SECTION_WEIGHT = 64 << 10, // less gains 0.05%, and makes decoding slower
    ZSTD_SECTION_LITERALS = ZSTD_SECTION_WEIGHT + SEGMENT_SIZE,
    ZSTD_SECTION_MATCHES = (ZSTD_SECTION_WEIGHT + SEGMENT_SIZE) / ZSTD_MIN_MATCH + 1,
};

// zstd -3 finds repeats from megabytes back, which the hash table of step 3 cannot.
SHARED_INLINE search_params zstd_search(int level) {
    search_params params = {
        level == 3 ? 4 : level, ZSTD_MIN_MATCH, {ZSTD_SECTION_WEIGHT, ZSTD_BLOCK_MAX}};
    return params;
}
