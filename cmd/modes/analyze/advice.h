// Finds each codec's ratio on an excerpt, and the options that get it.
#pragma once

#include "cmd/modes/analyze/guess.h"
#include "codecs/codec.h"

enum {
    ADVICE_OPTIONS_MAX = 5,
};

typedef struct {
    const char *codec;
    double ratio; // of the whole archive
    char options[ADVICE_OPTIONS_MAX][32];
    size_t option_count;
} advice;

typedef struct {
    advice items[1 + CODEC_COUNT]; // for auto, and then for each codec that users may choose
    size_t count;
} advice_list;

// Returns false, with errno set, if memory runs out.
bool advise(const excerpt *taken, const content_guess *content, int level, advice_list *list);
