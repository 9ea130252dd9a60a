// Lets a reader look at bytes of a source before it consumes them, be that a file or a pipe.
#pragma once

#include "lib/io/source.h"

enum {
    LOOKAHEAD_STEP = 128 << 10, // an efficient amount to ask for when any amount will do
};

// The window is the part of the source that is in the buffer. For a file it is only a cache, and
// the source's position counts what has been consumed. For a pipe it holds what has been read but
// not yet consumed, and the source may be read directly whenever that is nothing.
typedef struct {
    source *from;
    uint8_t *buffer; // it grows to the most that was asked for
    size_t capacity;
    size_t start, end;  // of the window, in `buffer`
    uint64_t window_at; // in a file
    uint64_t last_look;
} lookahead;

// Bytes that are shown. They stay valid until the next call that reads.
typedef struct {
    const uint8_t *bytes;
    size_t size;
} view;

void lookahead_open(lookahead *input, source *from);
// It need not be called if nothing was ever shown.
void lookahead_close(lookahead *input);

// The number of bytes consumed.
uint64_t lookahead_position(const lookahead *input);

// Shows the bytes that start `distance` ahead. It waits for `least` of them, so it shows fewer only
// at the end of the input. It adds more, up to `most`, as far as they are at hand.
failure lookahead_peek_some(lookahead *input, size_t distance, size_t least, size_t most,
                            view *seen);

static inline failure lookahead_peek(lookahead *input, size_t distance, size_t size, view *seen) {
    return lookahead_peek_some(input, distance, size, size, seen);
}

// Makes `*seen`, which starts at the position, longer by at least a byte and to at most `most`.
// Returns false if it cannot. A reader that asks in such steps never waits for bytes that it does
// not need.
bool lookahead_extend(lookahead *input, size_t most, view *seen, failure *result);

// Consumes bytes that were just shown.
void lookahead_consume(lookahead *input, size_t size);

// As source_read(), or as source_skip() if `buffer` is NULL.
failure lookahead_take(lookahead *input, uint8_t *buffer, size_t size, size_t *got);

// As source_read_some().
failure lookahead_take_some(lookahead *input, uint8_t *buffer, size_t size, size_t *got);

// Consumes zeros, up to another byte or the end.
failure lookahead_skip_zeros(lookahead *input, bool *ended);

// The bytes that have been read from a pipe but not consumed.
view lookahead_leftover(const lookahead *input);
