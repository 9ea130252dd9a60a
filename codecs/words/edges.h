// What a run of text leaves for its neighbours to finish: the tokens that touch its two ends.
#pragma once

#include "codecs/words/table.h"

// All that matters of a part of a token, however long the part is. Zeros are the empty part.
typedef struct {
    uint16_t size;     // of its first run of letters, but at most one more than any keyword's
    bool starts_apart; // its first byte is no letter
    bool ended;        // a byte that is no letter follows that run
    uint8_t letters[KEYWORD_SIZE_MAX + 1];
} token_part;

// Zeros are the edges of an empty run.
typedef struct {
    bool has_space;
    token_part head; // before the first white space, or the whole run
    token_part tail; // after the last
} word_edges;

// Describes the bytes from `start` to `end`, whose first letter is at `letter`, or `end` if none.
SHARED_INLINE void token_part_set(token_part *part, const uint8_t *text, uint32_t start,
                                  uint32_t letter, uint32_t end, bool fold) {
    uint32_t at = letter;
    for (; at < end && at - letter < sizeof part->letters && is_letter(text[at], fold); at++)
        part->letters[at - letter] = text[at];
    part->size = (uint16_t)(at - letter);
    part->starts_apart = letter > start;
    part->ended = at < end;
}

BEGIN_C_API

// Extends a run by the one that follows it, and returns the word that this completes.
word_match word_edges_join(word_edges *run, const word_edges *next, const word_table *table);

END_C_API
