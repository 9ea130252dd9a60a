// Puts failures into words.
#pragma once

#include "lib/formats/parts.h"
#include "util/status.h"

typedef struct {
    char text[256];
} failure_text;

typedef struct {
    failure_text cause;
    const char *remedy; // for a user of the command; or NULL
} explanation;

// The options that could be lowered to save memory. A remedy names no others.
typedef struct {
    bool threads, block_size;
} adjustable_options;

explanation explain(failure what, adjustable_options adjustable);

// The remedy for damage or truncation, if --recover has been tried already.
const char *explain_unrecovered(failure what);

// Says where a chain that parts_are_whole() has refused goes wrong.
explanation explain_gap(const part_chain *whole);

// The cause without the remedy, to put into another sentence.
static inline failure_text message_cause(failure what) {
    return explain(what, (adjustable_options){0}).cause;
}
