// A window on a source. It reads no more of a pipe than is asked for, and little more of a file.
#include "lib/io/lookahead.h"

#include <stdlib.h>
#include <string.h>

#include "util/portable.h"

enum {
    // One read then covers a trailer, the next header and the start of its payload.
    SHORTEST_READ = 256,
    // Where headers lie this close, reading through the payloads is cheaper than a call for each.
    SHORT_HOP = 2 << 10,
    DENSE_READ = 32 << 10,
};

void lookahead_open(lookahead *input, source *from) {
    *input = (lookahead){.from = from, .window_at = from->position, .last_look = from->position};
}

void lookahead_close(lookahead *input) {
    free(input->buffer);
}

uint64_t lookahead_position(const lookahead *input) {
    const source *from = input->from;
    return from->position - (from->seekable ? 0 : input->end - input->start);
}

// What the window holds from `distance` ahead. A source in memory is its own window.
static view held(const lookahead *input, size_t distance) {
    const source *from = input->from;
    view window = {from->memory, from->size};
    uint64_t skipped = from->position + distance;
    if (!from->memory) {
        window = (view){input->buffer ? input->buffer + input->start : (const uint8_t *)"",
                        input->end - input->start};
        // This wraps around to a huge number if the place lies before the window.
        skipped = from->seekable ? skipped - input->window_at : distance;
    }
    skipped = MIN(skipped, window.size);
    return (view){window.bytes + skipped, window.size - skipped};
}

static failure reserve(lookahead *input, size_t size) {
    if (size <= input->capacity)
        return (failure){0};
    size_t capacity = size + size / 4;
    uint8_t *buffer = realloc(input->buffer, capacity);
    if (!buffer)
        return NO_RESOURCES;
    input->buffer = buffer;
    input->capacity = capacity;
    return (failure){0};
}

static failure move_window(lookahead *input, uint64_t at, size_t size) {
    bool is_dense = at > input->last_look && at - input->last_look <= SHORT_HOP;
    size_t least = is_dense ? DENSE_READ : SHORTEST_READ;
    size_t wanted = at == 0 ? size : MAX(size, least); // the start may be that of any format
    input->window_at = at;
    input->end = 0;
    TRY(reserve(input, wanted));
    return source_read_at(input->from, at, input->buffer, wanted, &input->end);
}

static failure extend_window(lookahead *input, size_t least, size_t most) {
    if (input->start > 0) {
        input->end -= input->start;
        memmove(input->buffer, input->buffer + input->start, input->end);
        input->start = 0;
    }
    failure result = reserve(input, most);
    for (size_t got = 1; !result.code && got > 0 && input->end < least; input->end += got)
        result = source_read_some(input->from, input->buffer + input->end, most - input->end, &got);
    return result;
}

failure lookahead_peek_some(lookahead *input, size_t distance, size_t least, size_t most,
                            view *seen) {
    uint64_t at = lookahead_position(input) + distance;
    failure result = {0};
    if (!input->from->memory && held(input, distance).size < least)
        result = input->from->seekable ? move_window(input, at, most)
                                       : extend_window(input, distance + least, distance + most);
    input->last_look = at;
    *seen = held(input, distance);
    seen->size = MIN(seen->size, most);
    return result;
}

bool lookahead_extend(lookahead *input, size_t most, view *seen, failure *result) {
    size_t had = seen->size;
    size_t least = input->from->seekable ? most : MIN(had + 1, most);
    *result = lookahead_peek_some(input, 0, least, most, seen);
    return !result->code && seen->size > had;
}

void lookahead_consume(lookahead *input, size_t size) {
    if (input->from->seekable)
        input->from->position += size;
    else
        input->start += size;
}

static size_t take_held(lookahead *input, uint8_t *buffer, size_t size) {
    view seen = held(input, 0);
    size = MIN(seen.size, size);
    if (buffer)
        memcpy(buffer, seen.bytes, size);
    lookahead_consume(input, size);
    return size;
}

failure lookahead_take(lookahead *input, uint8_t *buffer, size_t size, size_t *got) {
    size_t at_hand = take_held(input, buffer, size), more;
    failure result = buffer ? source_read(input->from, buffer + at_hand, size - at_hand, &more)
                            : source_skip(input->from, size - at_hand, &more);
    *got = at_hand + more;
    return result;
}

failure lookahead_take_some(lookahead *input, uint8_t *buffer, size_t size, size_t *got) {
    *got = take_held(input, buffer, size);
    return *got > 0 ? (failure){0} : source_read_some(input->from, buffer, size, got);
}

failure lookahead_skip_zeros(lookahead *input, bool *ended) {
    for (;;) {
        view seen;
        failure result = lookahead_peek_some(input, 0, 1, LOOKAHEAD_STEP, &seen);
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
    view window = held(input, 0);
    return (view){window.bytes, input->from->seekable ? 0 : window.size};
}
