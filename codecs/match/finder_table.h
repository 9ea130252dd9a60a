// The finder of the fastest levels: one candidate for each position, from a table.
#pragma once

#include "codecs/match/finder.h"

// The bytes that the finder's `table` needs for a block of this size.
size_t table_finder_size(search_effort effort, uint32_t plain_size);

void table_finder_start(finder *find, search_effort effort, uint32_t plain_size);

// Makes the candidates and hints ready from `at` to at least a span further.
void table_run_ahead(finder *find, uint32_t at);

// A bit for each position of a span whose candidate may match.
ALWAYS_INLINE uint32_t table_hints(const finder *find, size_t at) {
    return (uint32_t)(load64(find->hints + at / 8 % (FIND_WINDOW / 8)) >> at % 8);
}
