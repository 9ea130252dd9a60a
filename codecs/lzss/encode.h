// The stages of the lzss encoder on the CPU. codecs/lzss/search.h defines what they do.
#pragma once

#include "codecs/lzss/search.h"

enum {
    LZSS_NOISE_SCRATCH = (1 << LZSS_ANCHOR_BITS) / 8,
};

bool lzss_is_noise(const uint8_t *plain, uint32_t plain_size, void *scratch);

// Finds the matches of a block's segments, which it must be given in order.
typedef struct {
    const uint8_t *plain;
    uint32_t plain_size;
    int level;
    void *memory; // lzss_parser_size() bytes, aligned to 64
} lzss_parser;

size_t lzss_parser_size(int level);
void lzss_parser_start(const lzss_parser *parser);
// Returns the number of matches.
uint32_t lzss_parse_segment(const lzss_parser *parser, uint32_t start, lzss_match *matches);

// Writes a stream in the best of its three forms, and returns its size. It reads past the
// symbols as a codec may, and overwrites no more than HUFFMAN_MAX_TABLE bytes past that size.
uint32_t lzss_pack_stream(const uint8_t *symbols, uint32_t count, uint8_t *packed);
