// Gathers the matches of segments into a section's streams.
#pragma once

#include "codecs/lzss/encode_symbols.h"
#include "codecs/match/parse.h"

enum {
    LZSS_SECTION_MATCHES = LZSS_SECTION_WEIGHT / 3 + SEGMENT_MAX_MATCHES,
    LZSS_STREAM_ROOM = LZSS_SECTION_WEIGHT + SEGMENT_SIZE + CODEC_READ_SLACK,
};

typedef struct {
    uint32_t start, end; // the bytes that it holds so far
    uint32_t match_end;  // of its last match, or else its start
    lzss_symbol_writer writer;
    lzss_sequences list;
    uint8_t symbols[LZSS_STREAMS][LZSS_STREAM_ROOM];
    uint8_t extra[sizeof(uint64_t) * LZSS_SECTION_MATCHES];
} lzss_section;

void lzss_section_start(lzss_section *section, uint32_t start);
void lzss_section_add(lzss_section *section, const uint8_t *plain, const parsed_segment *segment);
uint32_t lzss_section_weight(const lzss_section *section);
// Writes the section and its directory entry. Returns the end of the section, or NULL if that is
// past `limit`. It may write past `limit` by as much as one stream takes.
uint8_t *lzss_section_pack(const lzss_section *section, uint8_t *entry_bytes, uint8_t *packed,
                           const uint8_t *limit);
