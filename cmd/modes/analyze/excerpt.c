// Keeps pieces of a stream. When there is no room for the next, every other one is dropped.
#include "cmd/modes/analyze/excerpt.h"

#include <stdlib.h>
#include <string.h>

#include "codecs/codec.h"

// Long enough for lzss to come within a few percent of its ratio on whole blocks.
#define PIECE_SIZE MIB(2)
#define CAPACITY (16 * PIECE_SIZE)

bool excerpt_open(excerpt *taken) {
    *taken = (excerpt){.bytes = malloc(CAPACITY + CODEC_READ_SLACK)};
    return taken->bytes != NULL;
}

void excerpt_close(excerpt *taken) {
    free(taken->bytes);
}

static void drop_every_other_piece(excerpt *taken) {
    for (size_t at = PIECE_SIZE; at < CAPACITY / 2; at += PIECE_SIZE)
        memcpy(taken->bytes + at, taken->bytes + 2 * at, PIECE_SIZE);
    taken->size = CAPACITY / 2;
    taken->spacing *= 2;
}

static void consume(const sink *to, const uint8_t *bytes, size_t size) {
    excerpt *taken = to->memory;
    for (size_t done = 0, part; done < size; done += part, taken->stream_size += part) {
        part = MIN(size - done, PIECE_SIZE - taken->stream_size % PIECE_SIZE);
        if (taken->stream_size / PIECE_SIZE % taken->spacing != 0)
            continue;
        if (taken->size == CAPACITY)
            drop_every_other_piece(taken);
        memcpy(taken->bytes + taken->size, bytes + done, part);
        taken->size += part;
    }
}

sink excerpt_start(excerpt *taken, size_t block_size) {
    *taken = (excerpt){.bytes = taken->bytes, .spacing = 1, .stream_block_size = block_size};
    return sink_from_consumer(consume, taken);
}

void excerpt_finish(excerpt *taken) {
    memset(taken->bytes + taken->size, 0, CODEC_READ_SLACK);
}

bool excerpt_next_block(const excerpt *taken, excerpt_block *block) {
    size_t at = block->bytes ? (size_t)(block->bytes - taken->bytes) + block->size : 0;
    size_t size = MIN(taken->size - at, taken->stream_block_size);
    if (taken->spacing > 1)
        size = MIN(size, PIECE_SIZE - at % PIECE_SIZE);
    *block = (excerpt_block){taken->bytes + at, (uint32_t)size};
    return size > 0;
}
