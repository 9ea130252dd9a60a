// What the files of this folder share. A function that returns false has printed a message.
#pragma once

#include "cmd/options/options.h"

typedef struct {
    const char *name; // of the long option, or NULL
    char letter;      // of the short one, or 0
    // An option with a value has a parser, or is passed to gcz_set(). The value is the user's,
    // unless the option implies one.
    const char *passed_as;
    bool (*parse)(options *parsed, const char *value);
    const char *implied;
    const char *if_omitted; // if set, the user may leave the value out
    // Any other option may set a field of `options`, or change the verbosity. One that is passed
    // on may also keep its value in a field.
    size_t field_offset, field_size;
    int setting, verbosity;
} option_row;

enum {
    OPTION_ROWS_MAX = 64
};

// table.c
extern const option_row option_rows[OPTION_ROWS_MAX];

// conflicts.c
bool options_suit_mode(const options *parsed);
