// Writes fl and pafl payloads as man/gcz.5 allows them, and not only as gcz's encoders do.
#pragma once

#include "test/unit/bitpack_columns.h"

typedef struct {
    unsigned width, outlier_width, outlier_count, scaled, mode;
    const uint16_t *positions;
    size_t position_count; // the outlier count, in a valid vector
} written_vector;

// Lays out a vector for each that the block has, valid or not. All that the vectors leave open is
// random. Leaves `plain` and `crc` to the caller.
test_block join_vectors(prng *random, codec_id codec, unsigned value_size, size_t plain_size,
                        const written_vector *vectors);

// A valid vector of `value_count` values, with `width` bits and any outliers that the codec allows.
written_vector generate_vector(prng *random, codec_id codec, unsigned value_size, unsigned width,
                               size_t value_count);

// A valid block, from 100 bytes up, whose payload is smaller than its plain size.
test_block generate_bitpack_block(prng *random, codec_id codec, unsigned value_size,
                                  size_t plain_size);
