// Lets a reader look at bytes of a source before it consumes them, be that a file or a pipe.
#pragma once

#include "lib/io/source.h"

enum {
    LOOKAHEAD_REACH = 128 << 10,
};

// For a file the window is a cache, and the source's position counts what is consumed. For a pipe
// it holds what has been read and is not yet consumed. Whenever it holds none of that, the source
// may be used directly.
typedef struct {
    source *from;
    uint64_t window_at; // in the source
    size_t start, end;  // of the window, in `buffer`
    uint64_t last_look;
    uint8_t buffer[LOOKAHEAD_REACH];
} lookahead;

// It lasts until the next call that reads.
typedef struct {
    const uint8_t *bytes;
    size_t size;
} view;

void lookahead_open(lookahead *input, source *from);

// The bytes consumed.
uint64_t lookahead_position(const lookahead *input);

// Shows `size` bytes from `distance` ahead, fewer only at the end. Both add up to at most
// LOOKAHEAD_REACH.
failure lookahead_peek(lookahead *input, size_t distance, size_t size, view *seen);

// Shows the next bytes, as many as comes cheap; none only at the end.
failure lookahead_peek_some(lookahead *input, view *seen);

// Consumes bytes that were just shown.
void lookahead_consume(lookahead *input, size_t size);

// As source_read(), or as source_skip() if `buffer` is NULL.
failure lookahead_take(lookahead *input, uint8_t *buffer, size_t size, size_t *got);

// Consumes zeros, up to another byte or the end.
failure lookahead_skip_zeros(lookahead *input, bool *ended);

// Hands the source back, with the bytes that a pipe has already given up.
view lookahead_leftover(const lookahead *input);
