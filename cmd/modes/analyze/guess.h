// Guesses from its bytes what kind of data a stream holds.
#pragma once

#include "cmd/modes/analyze/excerpt.h"
#include "codecs/codec.h"

typedef enum {
    KIND_EMPTY,
    KIND_TEXT,
    KIND_NUMBERS,
    KIND_INCOMPRESSIBLE,
    KIND_BINARY, // none of the others
} data_kind;

// Anything but numbers is described as one column of unsigned bytes.
typedef struct {
    data_kind kind;
    const char *type; // as --type names it
    bool is_signed;   // of integers
    uint32_t value_size, columns;
    uint32_t prefix; // values start at this offset, modulo their size
} content_guess;

// The guess that fits most of the excerpt. Returns false, with errno set, if memory runs out.
bool guess_content(const excerpt *taken, content_guess *guess);

// Overrides the guess with what the user gave: `type` unless it is NULL, and the columns of
// `params`.
void guess_defer_to_user(const excerpt *taken, const char *type, encode_params params,
                         content_guess *guess);
