// Counts keywords on an engine, and in the plainest way for comparison.
#pragma once

#include "codecs/words/list.h"
#include "test/unit/engine.h"

// The list lasts until the next call.
const word_list *parse_keywords(const void *text, size_t size, bool fold);

// Counts are in the list's order, in memory from test_alloc().
uint64_t *count_naively(const word_list *list, const uint8_t *text, size_t size);

// The blocks are one stream, dealt out to batches at random. One without `packed` arrives plain.
// Returns NULL if any block is damaged, and leaves each block's status in its `result`.
uint64_t *count_on_engine(const engine *on, const word_list *list, test_block *blocks,
                          size_t count);
