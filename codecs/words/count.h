// Counts keywords on the CPU: in one run of text, and over the runs of a stream.
#pragma once

#include "codecs/words/edges.h"

// The outcome for one run.
typedef struct {
    uint32_t *counts; // of the tokens with white space on both sides; the caller's memory
    word_edges edges;
} word_counts;

// The sum of a stream's runs so far.
typedef struct {
    uint64_t *counts; // the caller's memory
    word_edges edges;
} word_tally;

BEGIN_C_API

// CODEC_READ_SLACK readable bytes follow the text.
void words_count(const word_table *table, const uint8_t *text, uint32_t size, word_counts *result);

// A stream starts and ends as if with white space.
void word_tally_start(word_tally *tally, const word_table *table);
void word_tally_add(word_tally *tally, const word_counts *next, const word_table *table);
void word_tally_finish(word_tally *tally, const word_table *table);

END_C_API
