// The parser on the CPU: gives a writer the finished matches of a block, a segment at a time.
#pragma once

#include "codecs/match/search.h"

typedef struct {
    uint32_t origin;     // the position from which its matches count
    uint32_t begin, end; // its bytes, which follow those of the segment before
    const segment_match *matches;
    uint32_t count;
} parsed_segment;

typedef struct {
    search_params params;
    uint32_t plain_size; // with the history
    void *scratch;
    uint32_t next_origin, next_begin;
    encode_monitor *monitor; // the writer sets it, to have each segment reported
    bool is_abandoned;       // the monitor wants no result, so the rest is left as literals
} match_parser;

// `size` counts the history too.
size_t match_parser_scratch(search_params params, size_t size);

// `plain` starts with a search_history(). The scratch is aligned to 64, and may hold any values.
match_parser match_parser_start(const uint8_t *plain, uint32_t history_size, uint32_t plain_size,
                                search_params params, void *scratch);

// Returns false once the block has no more bytes. The matches last until the next call.
bool match_parser_next(match_parser *parser, parsed_segment *next);

// Whether the segment that was just given starts another section. The arguments are those of
// section_has_room(). A writer asks once for each segment.
bool match_parser_starts_section(match_parser *parser, uint32_t weight, uint32_t plain_size);

// Returns the end of the copy. It moves whole steps, so it reads and overwrites up to 32 bytes
// more.
ALWAYS_INLINE uint8_t *copy_literals(uint8_t *to, const uint8_t *from, size_t count) {
    enum {
        STEP = 32
    };
    memcpy(to, from, STEP);
    for (size_t done = STEP; UNLIKELY(done < count); done += STEP)
        memcpy(to + done, from + done, STEP);
    return to + count;
}
