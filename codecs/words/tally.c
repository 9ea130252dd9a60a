// Adds up the runs of a stream, with the words that lie across them.
#include "codecs/words/count.h"

static const word_edges white_space = {.has_space = true};

static void join(word_tally *tally, const word_edges *next, const word_table *table) {
    word_match completed = word_edges_join(&tally->edges, next, table);
    tally->counts[completed.slot] += completed.found;
}

void word_tally_start(word_tally *tally, const word_table *table) {
    memset(tally->counts, 0, table->slot_count * sizeof *tally->counts);
    tally->edges = white_space;
}

void word_tally_add(word_tally *tally, const word_counts *next, const word_table *table) {
    for (uint32_t slot = 0; slot < table->slot_count; slot++)
        tally->counts[slot] += next->counts[slot];
    join(tally, &next->edges, table);
}

void word_tally_finish(word_tally *tally, const word_table *table) {
    join(tally, &white_space, table);
}
