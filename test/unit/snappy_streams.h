// Snappy blocks that gcz's encoders did not write, and libsnappy's verdict on any block.
#pragma once

#include "codecs/snappy/format.h"
#include "test/unit/engine.h"
#include "test/unit/samples.h"

// Writes a valid stream, and the bytes that it holds, from random elements in all their forms.
// Returns the stream's size, which is at most snappy_generated_bound(plain_size).
size_t snappy_generate_raw(prng *random, uint8_t *plain, size_t plain_size, uint8_t *packed);
size_t snappy_generated_bound(size_t plain_size);

// These make whole blocks, in memory from test_alloc().
test_block snappy_generate_block(prng *random, size_t plain_size);
test_block libsnappy_encode_block(sample_kind kind, prng *random, size_t plain_size);
// `plain` may be NULL for a stream that is not valid.
test_block snappy_wrap_stream(const char *label, const void *stream, size_t stream_size,
                              const void *plain, size_t plain_size);

// Returns the plain bytes, or NULL if the table of sizes or any piece is wrong.
uint8_t *libsnappy_decode_block(const test_block *block);
