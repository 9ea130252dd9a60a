// The optimal parse on the CPU, for codecs/match/parse.c. It works a zone at a time.
#pragma once

#include "codecs/match/parse.h"

typedef struct optimal_parser optimal_parser;

// `size` counts the history too.
size_t optimal_parser_size(int step, uint32_t size);
void optimal_parser_start(optimal_parser *parser, const uint8_t *plain, uint32_t history_size,
                          uint32_t plain_size, search_params params);

// Gives the matches of a segment before they are cut at the seam. Segments are asked for in order.
segment_match *optimal_parser_matches(optimal_parser *parser, uint32_t origin, uint32_t *count);

// Says whether the segment at `origin` differs enough from the section so far to start another,
// which it does anyway if that `is_full`. It is asked once for each segment.
bool optimal_parser_starts_section(optimal_parser *parser, uint32_t origin, bool is_full);
