// Keeps pieces of a stream. When there is no room for the next, every other one is dropped.
#include "cmd/reports/analyze/excerpt.h"

#include <stdlib.h>
#include <string.h>

#include "lib/private.h"

#define PIECE_SIZE_MIN MIB(2)
#define CAPACITY_MAX MIB(64)
#define PIECES_MAX 16

_Static_assert(2 * (size_t)BLOCK_SIZE_MAX <= CAPACITY_MAX, "there is room for two pieces");

bool excerpt_open(excerpt *taken, size_t block_size) {
    size_t piece_size = ROUND_UP(ROUND_UP(PIECE_SIZE_MIN, block_size), 8); // values stay aligned
    size_t capacity = MIN(CAPACITY_MAX / piece_size / 2 * 2, PIECES_MAX) * piece_size;
    *taken = (excerpt){.bytes = malloc(capacity + CODEC_READ_SLACK),
                       .capacity = capacity,
                       .piece_size = piece_size,
                       .stream_block_size = block_size};
    return taken->bytes != NULL;
}

void excerpt_close(excerpt *taken) {
    free(taken->bytes);
}

static void drop_every_other_piece(excerpt *taken) {
    for (size_t at = taken->piece_size; at < taken->capacity / 2; at += taken->piece_size)
        memcpy(taken->bytes + at, taken->bytes + 2 * at, taken->piece_size);
    taken->size = taken->capacity / 2;
    taken->spacing *= 2;
}

static void consume(const sink *to, const uint8_t *bytes, size_t size) {
    excerpt *taken = to->memory;
    for (size_t done = 0, part; done < size; done += part, taken->stream_size += part) {
        part = MIN(size - done, taken->piece_size - taken->stream_size % taken->piece_size);
        if (taken->stream_size / taken->piece_size % taken->spacing != 0)
            continue;
        if (taken->size == taken->capacity)
            drop_every_other_piece(taken);
        memcpy(taken->bytes + taken->size, bytes + done, part);
        taken->size += part;
    }
}

sink excerpt_start(excerpt *taken) {
    taken->size = taken->stream_size = 0;
    taken->spacing = 1;
    return sink_from_consumer(consume, taken);
}

void excerpt_finish(excerpt *taken) {
    memset(taken->bytes + taken->size, 0, CODEC_READ_SLACK);
}

bool excerpt_next_block(const excerpt *taken, excerpt_block *block) {
    size_t at = block->bytes ? (size_t)(block->bytes - taken->bytes) + block->size : 0;
    size_t size = MIN(taken->size - at, taken->stream_block_size);
    if (taken->spacing > 1)
        size = MIN(size, taken->piece_size - at % taken->piece_size);
    *block = (excerpt_block){taken->bytes + at, (uint32_t)size};
    return size > 0;
}
