// Seeded valid lzss blocks, and the reference decoder's verdict on any block.
#pragma once

#include "test/unit/lzss_writer.h"

typedef enum {
    LITERALS_RANDOM,
    LITERALS_SAME,
    LITERALS_FEW,
    LITERALS_SKEWED,
    LITERALS_BURSTS, // mostly one value, so that the others' long codes come back to back
    LITERAL_STYLES,
} literal_style;

void add_literals(block_writer *writer, literal_style style, size_t count);

// Adds just `size` bytes to the open section in a random style, or as many as its streams hold.
void add_random_sequences(block_writer *writer, size_t size);

// A block of about `size` bytes, at least 64, whose payload is smaller than that.
test_block generate_block(block_writer *writer, size_t size);

// Sets `result`, `plain` and `crc` to what the reference makes of the payload, and gives its
// reason.
const char *judge_by_reference(test_block *block);

// Checks that the reference decodes each block to its `plain`, and that an archive could hold it.
void check_with_reference(const test_block *blocks, size_t count);
