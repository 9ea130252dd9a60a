// Gathers the matches of segments into a section's streams.
#pragma once

#include "codecs/lzss/search.h"

enum {
    LZSS_HISTORY = LZSS_RECENT_OFFSETS + 1, // sequences whose offsets can be named
    LZSS_STREAM_ROOM = 64 << 10,
    LZSS_SECTION_MATCHES = LZSS_SECTION_WEIGHT / 3 + LZSS_SEGMENT_MATCHES,
};

typedef struct {
    uint32_t start, end; // the bytes that it holds so far
    uint32_t run;        // literals since its last match
    uint32_t counts[LZSS_STREAMS];
    uint32_t history[LZSS_HISTORY]; // latest first
    field_writer extra;
    uint8_t symbols[LZSS_STREAMS][LZSS_STREAM_ROOM];
    uint8_t extra_bytes[8 * LZSS_SECTION_MATCHES];
} lzss_section;

void lzss_section_start(lzss_section *section, uint32_t start);
// Adds the segment from `start` to `end`, less the bytes that the one before has taken.
void lzss_section_add(lzss_section *section, const uint8_t *plain, uint32_t start, uint32_t end,
                      lzss_match *matches, uint32_t count);
// Returns the end of what it wrote, or NULL if that is past `limit`.
uint8_t *lzss_section_pack(lzss_section *section, uint8_t *entry_bytes, uint8_t *packed,
                           const uint8_t *limit);
