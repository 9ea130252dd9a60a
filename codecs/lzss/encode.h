// The stages of the lzss encoder on the CPU. codecs/lzss/search.h defines what they do.
#pragma once

#include "codecs/lzss/search.h"

enum {
    LZSS_NOISE_SCRATCH = (1 << LZSS_ANCHOR_BITS) / 8,
    LZSS_STREAM_SLACK = 1 << 10, // past a stream's count, that packing it may overwrite
};

bool lzss_is_noise(const uint8_t *plain, uint32_t plain_size, void *scratch);

// Finds the matches of a block's segments, which it must be given in order.
typedef struct lzss_parser lzss_parser;

size_t lzss_parser_size(uint32_t plain_size, int level);
lzss_parser *lzss_parser_start(void *memory, const uint8_t *plain, uint32_t plain_size, int level);
// Returns the number of matches.
uint32_t lzss_parse_segment(lzss_parser *parser, uint32_t start, lzss_match *matches);

// Writes a stream in the best of its three forms, and returns its size.
uint32_t lzss_pack_stream(const uint8_t *symbols, uint32_t count, uint8_t *packed);
