// Finds each codec's ratio on an excerpt, and the options that get it.
#pragma once

#include "cmd/modes/analyze/guess.h"
#include "codecs/codec.h"

enum {
    ADVICE_COUNT = CODEC_FILTERED, // auto, in the place of CODEC_STORED, and each codec
    ADVICE_OPTIONS_MAX = 5,
};

typedef struct {
    const char *codec;
    double ratio; // of the whole archive
    char options[ADVICE_OPTIONS_MAX][32];
    size_t option_count;
} advice;

// Returns false, with errno set, if memory runs out.
bool advise(const excerpt *taken, const content_guess *content, int level,
            advice codec_advice[ADVICE_COUNT]);
