// The search and parse of codecs/lzss/search.h, step by step and with no thought for speed.
#pragma once

#include "codecs/lzss/search.h"

typedef struct {
    const uint8_t *plain;
    uint32_t size;
    lzss_level level;
    uint32_t *nearest; // each position's nearest candidate
} lzss_model;

// Its memory is from test_alloc().
lzss_model lzss_model_index(const uint8_t *plain, uint32_t size, int level);
// Returns the number of matches in the segment at `start`.
uint32_t lzss_model_parse(const lzss_model *model, uint32_t start, lzss_match *matches);
