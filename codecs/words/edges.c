// Joins the edges of neighbouring runs of text.
#include "codecs/words/edges.h"

static void append_part(token_part *part, const token_part *next) {
    if (part->ended)
        return;
    if (part->size > 0 && next->starts_apart) {
        part->ended = true;
        return;
    }
    size_t taken = MIN(next->size, sizeof part->letters - part->size);
    memcpy(part->letters + part->size, next->letters, taken);
    part->size = (uint16_t)(part->size + taken);
    part->starts_apart |= next->starts_apart;
    part->ended = next->ended;
}

static word_match find_token(const word_table *table, token_part *token) {
    if (token->size == 0 || token->size > table->longest)
        return (word_match){0};
    if (token->size <= SHORT_WORD_MAX)
        return find_short(table, short_key_of(token->letters, token->size, table->fold));
    token->letters[token->size] = ' ';
    return find_long(table, token->letters);
}

word_match word_edges_join(word_edges *run, const word_edges *next, const word_table *table) {
    word_match completed = {0};
    append_part(run->has_space ? &run->tail : &run->head, &next->head);
    if (next->has_space) {
        if (run->has_space)
            completed = find_token(table, &run->tail);
        run->has_space = true;
        run->tail = next->tail;
    }
    return completed;
}
