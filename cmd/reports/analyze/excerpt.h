// Keeps all of a short stream, or evenly spread pieces of one of any length.
#pragma once

#include "lib/private.h"

typedef struct {
    uint8_t *bytes; // followed by CODEC_READ_SLACK more
    size_t size, capacity;
    size_t piece_size; // whole blocks, so that a piece is coded just as in an archive
    uint64_t stream_size;
    uint64_t spacing;         // one piece in so many is kept
    size_t stream_block_size; // the block size that an archive would have
} excerpt;

// Bytes that lay together in the stream.
typedef struct {
    uint8_t *bytes;
    uint32_t size;
} excerpt_block;

// Returns false, with errno set, if memory runs out. One excerpt serves many streams in turn.
bool excerpt_open(excerpt *taken, size_t block_size);
void excerpt_close(excerpt *taken);

// Write the stream to the sink between these two calls.
sink excerpt_start(excerpt *taken);
void excerpt_finish(excerpt *taken);

// Steps from a zeroed `block` to the first, and so on. Returns false after the last.
bool excerpt_next_block(const excerpt *taken, excerpt_block *block);
