// The search and parse of codecs/match/search.h, step by step and with no thought for speed.
#pragma once

#include "codecs/match/numeric.h"

typedef struct {
    const uint8_t *plain;
    uint32_t size;
    search_effort effort, shallow_effort;
    bool detects_tables;
    uint32_t *nearest; // each position's nearest candidate
} match_model;

// Its memory is from test_alloc().
match_model match_model_index(const uint8_t *plain, uint32_t size, search_params params);
// Returns the number of matches in the segment at `start`.
uint32_t match_model_parse(const match_model *model, uint32_t start, segment_match *matches);
