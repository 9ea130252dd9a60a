// Adds up the counts of consecutive stretches of text, and finds the words that straddle them.
#include "codecs/words/count.h"

// Extends a part of a token by the part that follows it. Only the token's first word matters.
static void append_part(token_part *part, const token_part *next) {
    if (part->word_ended)
        return;
    if (part->size > 0 && next->starts_with_nonletter) {
        part->word_ended = true;
        return;
    }
    size_t taken = MIN(next->size, sizeof part->letters - part->size);
    memcpy(part->letters + part->size, next->letters, taken);
    part->size = (uint16_t)(part->size + taken);
    part->starts_with_nonletter |= next->starts_with_nonletter;
    part->word_ended = next->word_ended;
}

static word_match find_token(const word_table *table, token_part *token) {
    if (token->size == 0 || token->size > table->longest)
        return (word_match){0};
    if (token->size <= SHORT_WORD_MAX)
        return find_short(table, short_key_of(token->letters, token->size, table->fold));
    token->letters[token->size] = ' '; // find_long() reads up to a byte that is no letter
    return find_long(table, token->letters);
}

word_match word_edges_join(word_edges *stretch, const word_edges *next, const word_table *table) {
    word_match completed = {0};
    append_part(stretch->has_space ? &stretch->tail : &stretch->head, &next->head);
    if (next->has_space) {
        if (stretch->has_space)
            completed = find_token(table, &stretch->tail);
        stretch->has_space = true;
        stretch->tail = next->tail;
    }
    return completed;
}

static const word_edges white_space = {.has_space = true};

static void join(word_tally *tally, const word_edges *next) {
    word_match completed = word_edges_join(&tally->edges, next, tally->table);
    tally->counts[completed.cell] += completed.found;
}

word_tally word_tally_start(const word_table *table, uint64_t *counts) {
    return (word_tally){table, memset(counts, 0, table->cell_count * sizeof *counts), white_space};
}

void word_tally_add(word_tally *tally, const word_counts *next) {
    for (uint32_t cell = 0; cell < tally->table->cell_count; cell++)
        tally->counts[cell] += next->counts[cell];
    join(tally, &next->edges);
}

void word_tally_finish(word_tally *tally) {
    join(tally, &white_space);
}
