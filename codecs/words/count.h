// Counts keywords in stretches of text, such as batches, and adds those counts up for a stream.
//
// A token may straddle two stretches, or many. So each stretch counts only the tokens that have
// white space on both sides, and describes its edges: the parts of tokens that touch its two ends.
#pragma once

#include "codecs/words/table.h"

// What counting needs to know of a part of a token, however long. All zeros is an empty part.
typedef struct {
    uint16_t size; // of its first word, but at most one more than any keyword's
    bool starts_with_nonletter;
    bool word_ended; // a byte that is no letter follows that word
    uint8_t letters[KEYWORD_SIZE_MAX + 1];
} token_part;

// All zeros are the edges of an empty stretch.
typedef struct {
    bool has_space;
    token_part head; // before the first white space, or the whole stretch
    token_part tail; // after the last
} word_edges;

// Describes the bytes from `start` to `end`, whose first letter is at `letter`, or `end` if none.
SHARED_INLINE void token_part_set(token_part *part, const uint8_t *text, uint32_t start,
                                  uint32_t letter, uint32_t end, bool fold) {
    uint32_t at = letter;
    for (; at < end && at - letter < sizeof part->letters && is_letter(text[at], fold); at++)
        part->letters[at - letter] = text[at];
    part->size = (uint16_t)(at - letter);
    part->starts_with_nonletter = letter > start;
    part->word_ended = at < end;
}

// The result for one stretch.
typedef struct {
    uint32_t *counts; // of the tokens with white space on both sides; the caller's memory
    word_edges edges;
} word_counts;

// The sum of a stream's stretches so far.
typedef struct {
    const word_table *table;
    uint64_t *counts; // the caller's memory
    word_edges edges;
} word_tally;

BEGIN_C_API

// CODEC_READ_SLACK readable bytes follow the text.
void words_count(const word_table *table, const uint8_t *text, uint32_t size, word_counts *result);

// Extends a stretch's edges by the one that follows it, and returns the word that this completes.
word_match word_edges_join(word_edges *stretch, const word_edges *next, const word_table *table);

// A stream starts and ends as if with white space.
word_tally word_tally_start(const word_table *table, uint64_t *counts);
void word_tally_add(word_tally *tally, const word_counts *next);
void word_tally_finish(word_tally *tally);

END_C_API
