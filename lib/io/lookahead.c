// A window on a source. It reads no more of a pipe than is asked for, and little more of a file.
#include "lib/io/lookahead.h"

#include <string.h>

#include "util/portable.h"

enum {
    // One read then covers a trailer, the next header and the start of its payload.
    SHORTEST_READ = 256,
    // Where headers lie this close, reading through the payloads is cheaper than a call for each.
    SHORT_HOP = 2 << 10,
    DENSE_READ = 32 << 10,
};

// The buffer is left untouched, so that it costs nothing for a small file.
void lookahead_open(lookahead *input, source *from) {
    input->from = from;
    input->window_at = input->last_look = from->position;
    input->start = input->end = 0;
}

uint64_t lookahead_position(const lookahead *input) {
    const source *from = input->from;
    return from->position - (from->seekable ? 0 : input->end - input->start);
}

// What the window holds from `distance` ahead.
static view held(const lookahead *input, size_t distance) {
    size_t size = input->end - input->start;
    uint64_t skipped = distance;
    if (input->from->seekable)
        skipped += input->from->position - input->window_at; // huge if that lies before the window
    skipped = MIN(skipped, size);
    return (view){input->buffer + input->start + skipped, size - skipped};
}

static failure move_window(lookahead *input, uint64_t at, size_t size) {
    bool is_dense = at > input->last_look && at - input->last_look <= SHORT_HOP;
    size_t least = is_dense ? DENSE_READ : SHORTEST_READ;
    size_t wanted = at == 0 ? size : MAX(size, least); // the start may be that of any format
    input->window_at = at;
    return source_read_at(input->from, at, input->buffer, wanted, &input->end);
}

static failure extend_window(lookahead *input, size_t size) {
    size_t kept = input->end - input->start, got;
    memmove(input->buffer, input->buffer + input->start, kept);
    failure result = source_read(input->from, input->buffer + kept, size - kept, &got);
    input->start = 0;
    input->end = kept + got;
    return result;
}

failure lookahead_peek(lookahead *input, size_t distance, size_t size, view *seen) {
    uint64_t at = lookahead_position(input) + distance;
    failure result = {0};
    if (held(input, distance).size < size)
        result = input->from->seekable ? move_window(input, at, size)
                                       : extend_window(input, distance + size);
    input->last_look = at;
    *seen = held(input, distance);
    seen->size = MIN(seen->size, size);
    return result;
}

failure lookahead_peek_some(lookahead *input, view *seen) {
    *seen = held(input, 0);
    return seen->size ? (failure){0} : lookahead_peek(input, 0, LOOKAHEAD_REACH, seen);
}

void lookahead_consume(lookahead *input, size_t size) {
    if (input->from->seekable)
        input->from->position += size;
    else
        input->start += size;
}

failure lookahead_take(lookahead *input, uint8_t *buffer, size_t size, size_t *got) {
    view seen = held(input, 0);
    size_t at_hand = MIN(seen.size, size), more;
    if (buffer)
        memcpy(buffer, seen.bytes, at_hand);
    lookahead_consume(input, at_hand);
    failure result = buffer ? source_read(input->from, buffer + at_hand, size - at_hand, &more)
                            : source_skip(input->from, size - at_hand, &more);
    *got = at_hand + more;
    return result;
}

failure lookahead_skip_zeros(lookahead *input, bool *ended) {
    for (;;) {
        view seen;
        failure result = lookahead_peek_some(input, &seen);
        size_t zeros = 0;
        while (zeros < seen.size && seen.bytes[zeros] == 0)
            zeros++;
        lookahead_consume(input, zeros);
        *ended = seen.size == 0;
        if (result.code || *ended || zeros < seen.size)
            return result;
    }
}

view lookahead_leftover(const lookahead *input) {
    return input->from->seekable ? (view){input->buffer, 0} : held(input, 0);
}
