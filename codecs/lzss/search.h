// How the lzss encoder uses the search, on either device. None of it is part of the format.
//
// An offset is coded as that of the nearest earlier sequence that has it, if one is near enough.
// A stream of one repeated symbol is constant, and others follow huffman_pays().
// The bytes past search_parsed_size() go into sections of their own, which have only literals.
#pragma once

#include <assert.h>

#include "codecs/lzss/format.h"
#include "codecs/match/ladder.h"
#include "codecs/match/search.h"

enum {
    LZSS_SECTION_WEIGHT = 36 << 10,
    LZSS_LITERAL_SECTION = ROUND_UP(LZSS_SECTION_WEIGHT, SEGMENT_SIZE),
};

static_assert((int)SEGMENT_SIZE >= (int)LZSS_BYTES_PER_SECTION, "each segment may be a section");

SHARED_INLINE search_params lzss_search(int level) {
    search_params params = {level,
                            LZSS_MIN_MATCH,
                            {LZSS_SECTION_WEIGHT, BLOCK_SIZE_MAX, 0, 0},
                            {LADDER_MAX_OFFSET, 0, 5, 8, 1, 2, REPEATS_TOKEN},
                            true};
    return params;
}
